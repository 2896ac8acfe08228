"""The shipped examples, copied out and used as their READMEs say."""

import json
import re
import shutil
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import pytest
import tomlkit

import ramet
from ramet.config.model import CaseSource
from ramet.evaluation.cases import split_cases
from support.model_server import ModelServer
from support.project import needs

EXAMPLES = Path(__file__).parents[1] / "examples"
HELPER = Path(ramet.__file__).parent / "workspace/runtime/helper"
OLLAMA = "http://localhost:11434/v1"


def copy(project, name, change=lambda config: None):
    shutil.copytree(EXAMPLES / name, project.root, dirs_exist_ok=True)
    config = tomlkit.parse(project.read("ramet.toml"))
    change(config)
    project.commit({"ramet.toml": tomlkit.dumps(config).encode()})


def doctor(project):
    report = project.ramet("doctor", "--json").json
    assert report["ok"]
    return report


def shorten(config, **settings):
    config["seats"][0].update(settings)
    config["budget"]["proposals"] = 1
    config["proof"] = {"trim_runs": 0} | ({"repeats": 2} if "cases" in config else {"pairs": 7})


def evaluate(project):
    """Run an example's evaluator on the working tree. Gives its result, or what it objects to."""
    result = project.notes / "result"
    env = project.env | {"PYTHONPATH": str(HELPER), "RAMET_RESULT": str(result), "RAMET_SEED": "1"}
    done = subprocess.run([sys.executable, "-B", "evaluate.py"], cwd=project.root, env=env, capture_output=True)
    assert result.exists() == (done.returncode == 0)
    return json.loads(result.read_text()) if result.exists() else done.stderr.decode()


def test_tune_improves_circle_packing(project):
    copy(project, "circle-packing", lambda config: shorten(config, trials=20))
    report = doctor(project)
    assert (report["baseline"], report["warnings"]) == ({"radii": pytest.approx(2.08)}, [])
    result = project.run()
    assert (result["verdict"], result["spent"]["usd"]) == ("improved", 0)
    project.ramet("apply")
    assert evaluate(project)["radii"] == result["objectives"]["radii"]["value"] > 2.08


@pytest.mark.parametrize(
    ("packing", "words"),
    [
        ("[(float('nan'), float('nan'), 0.2)] * 26", "finite numbers"),
        ("row[1:] + [(0.5, 0.5, float('inf'))]", "finite numbers"),
        ("row, 2.635", "list of 26 circles"),
        ("row[1:] + [(0.5, 0.5, -0.1)]", "no positive radius"),
        ("row[1:] + [(0.5, 0.75, 0.25 + 1e-16)]", "leaves the square"),
        ("row[2:] + [(0.25, 0.5, 0.25), (0.75 - 1e-16, 0.5, 0.25)]", "24 and 25 overlap"),
    ],
)
def test_the_packing_evaluator_believes_only_finite_circles_that_fit(project, packing, words):
    shutil.copy(EXAMPLES / "circle-packing/evaluate.py", project.root)
    row = "row = [((n + 0.5) / 32, 1 / 64, 1 / 64) for n in range(26)]"
    project.write({"packing.py": f"{row}\ndef pack(count):\n    return {packing}\n"})
    assert words in evaluate(project)


def test_the_filter_has_two_objectives_and_cannot_keep_its_keys_aside(project):
    copy(project, "two-objectives")
    report = doctor(project)
    assert report["baseline"] == {"false_positives": pytest.approx(0.22, abs=0.02), "bits_per_key": 4}
    hoarder = "kept = set()\ndef build(keys): kept.update(keys); return b''\n"
    project.write({"keyfilter.py": hoarder + "def query(table, keys): return [key in kept for key in keys]\n"})
    assert "misses 1000 of the keys" in evaluate(project)


@needs("make")
@needs("cc")
def test_the_compiled_example_builds_and_notices_a_wrong_product(project):
    copy(project, "compiled", lambda config: config["evaluator"].update(command="./bench 128"))
    assert doctor(project)["files"]["editable"] == ["matmul.c"]
    project.commit({"matmul.c": project.read("matmul.c").replace("k = depth;", "k = depth + 1;")})
    assert "the product is wrong" in project.refused("doctor")


ROWS = [json.loads(line) for line in (EXAMPLES / "prompt/messages.jsonl").read_text().splitlines()]


class Router(BaseHTTPRequestHandler):
    """Stands in for the model that routes: it is right about a message if the prompt names its team."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        prompt, message = (turn["content"] for turn in body["messages"])
        team = next(row["team"] for row in ROWS if row["message"] == message)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": team if team in prompt else "?"}}]}).encode())

    def log_message(self, *_):
        """Keep the tests' output clean."""


@pytest.fixture
def router():
    with HTTPServer(("127.0.0.1", 0), Router) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()


def name_the_teams_seen(request):
    teams = set(re.findall(r"(?:Right answer|Team): (\w+)", request.turns[0]))
    return "````\n" + "".join(f"Team: {team}\n" for team in sorted(teams)) + "````"


def test_gepa_improves_the_prompt_from_train_cases_alone(project, router):
    def point_at_the_servers(config):
        shorten(config, evaluations=60)
        config["evaluator"]["command"] = config["evaluator"]["command"].replace(OLLAMA, router)
        config["seats"][1].update(base_url=server.url(), price={"input": 0.0, "output": 1000.0})
        assert OLLAMA not in tomlkit.dumps(config)

    with ModelServer(name_the_teams_seen) as server:
        copy(project, "prompt", point_at_the_servers)
        assert (doctor(project)["baseline"], server.requests) == ({"correct": 0}, [])
        result = project.run()
    assert result["verdict"] == "improved" and result["objectives"]["correct"]["value"] > 0.5
    assert result["spent"]["usd"] == pytest.approx(0.1 * len(server.requests))
    train = split_cases([row["id"] for row in ROWS], CaseSource(), "").train
    shown = {row["id"] for row in ROWS for request in server.requests if row["message"] in request.turns[0]}
    assert shown and shown <= set(train)
