"""What every Executor must do. To check a new one, add its name to the `executor` fixture."""

import json
import signal

import pytest

from support.model_server import ModelServer, Say
from support.project import SUM_EVALUATOR, wait_for
from support.ray_cluster import Cluster, needs_ray, reach


@pytest.fixture(scope="module")
def running_cluster():
    with Cluster() as cluster:
        yield cluster


@pytest.fixture(params=["threads", pytest.param("ray", marks=[needs_ray, pytest.mark.xdist_group("ray")])])
def executor(request):
    return request.param


@pytest.fixture
def cluster(executor, request):
    """None if the executor needs no cluster."""
    return request.getfixturevalue("running_cluster").with_far_node() if executor == "ray" else None


@pytest.fixture
def project(project, cluster):
    return cluster.project() if cluster else project


def test_a_seat_gets_trials_and_evidence_but_no_private_text_and_the_run_keeps_the_logs(executor, project):
    seat = """
        echo $((RAMET_TICKET + 2)) > src/a.txt
        prompt=$(cat)
        $(echo "$prompt" | grep -o 'sh /[^ `]*self-check.sh') >> "$NOTES/self-check"
        cat $(echo "$prompt" | grep -o '/[^ `]*index.md') >> "$NOTES/evidence"
        echo a line of the transcript"""
    files = {"eval.sh": f"echo a line of the log\n{SUM_EVALUATOR}".encode(), "secret/answer": "the hidden answer\n"}
    check = "! grep -q 3 src/* || { cat secret/answer; echo three is wrong; false; }"
    tables = {"evaluator": {"check": check}, "scope": {"private": ["secret/"]}, "budget": {"proposals": 2}}
    project.simple(reach(project) | {"command": seat}, files, search={"executor": executor}, **tables)

    assert project.run()["objectives"]["score"]["value"] == 2
    assert project.outcomes() == {"c0": "accepted", "c1": "rejected-check"}
    told = "\n".join(project.noted("self-check"))
    assert "PASSED" in told and "three is wrong" in told and "the hidden answer" not in told
    assert any("`c0/`" in line for line in project.noted("evidence"))
    shown = project.show("c0")
    assert "a line of the transcript" in shown["transcript"]
    logs = [row["log"] for row in shown["measurements"]]
    assert logs and all("a line of the log" in (project.root / log).read_text() for log in logs)


def test_behaviour_is_compared_with_the_baseline_and_then_with_a_released_change(executor, project):
    seat = "echo $((RAMET_TICKET + 2)) > src/a.txt; echo $((RAMET_TICKET / 2)) > src/said"
    files = {"eval.sh": f"cat src/said\n{SUM_EVALUATOR}".encode(), "src/said": "hello\n"}
    project.simple(seat, files, search={"executor": executor}, behaviour={"keep": True})
    project.run("--no-proof")
    assert project.outcomes() == {"c0": "rejected-behaviour"}

    project.ramet("release", "c0")
    project.resume("--proposals", 3)

    assert project.outcomes() == {"c0": "accepted", "c1": "accepted", "c2": "rejected-behaviour"}


def test_a_lost_coordinator_resumes_without_repeating_a_call(executor, project):
    seat = f"""
        echo $RAMET_TICKET >> "$NOTES/calls"
        if [ $RAMET_TICKET = 1 ] && [ ! -e "$NOTES/again" ]; then touch "$NOTES/midway"; sleep 600; fi
        echo $((RAMET_TICKET + 2)) > src/a.txt
        echo '{json.dumps({"cost_usd": 0.25})}'"""
    tables = {"search": {"executor": executor}, "budget": {"proposals": 3}}
    project.simple(reach(project) | {"command": seat, "max_usd": 0.5}, **tables)

    run = project.spawn("run")
    wait_for(lambda: (project.notes / "midway").exists() or run.poll() is not None, 180)
    run.send_signal(signal.SIGKILL)
    run.wait()
    (project.notes / "again").touch()
    result = project.resume()

    assert (result["verdict"], result["objectives"]["score"]["value"]) == ("improved", 4)
    assert project.noted("calls") == ["0", "1", "1", "2"]
    assert (result["spent"]["proposals"], result["spent"]["usd"]) == (3, 3 * 0.25 + 0.5)


def test_a_reply_that_was_paid_for_before_ctrl_c_is_used_again(executor, project, cluster):
    edit = "<<<<<<< SEARCH src/a.txt\n{}\n=======\n5\n>>>>>>> REPLACE\n"
    listener = cluster.namespace.listener() if cluster else None
    with ModelServer(edit.format(7), Say("", ending="stall"), edit.format(1), listener=listener) as server:
        seat = {"kind": "model", "model": "scripted", "base_url": server.url()}
        project.simple(seat, search={"executor": executor})
        run = project.spawn("run")
        server.wait_for(2)
        run.send_signal(signal.SIGINT)
        project.finish(run, 130)
        assert not cluster or not (cluster.files_on("near") or cluster.files_on("far"))

        assert project.resume()["verdict"] == "improved"
    assert [len(request.turns) for request in server.requests] == [1, 3, 3]


def test_dimensions_share_the_runs_workers(executor, project):
    seat = 'case $(cat) in *"Raise a."*) echo 3 > src/a.txt ;; *"Raise b."*) echo 5 > src/b.txt ;; esac'
    parts = [{"name": name, "goal": f"Raise {name}.", "edit": [f"src/{name}.txt"]} for name in "ab"]
    files = {f"src/{name}.txt": "1\n" for name in "abc"}
    project.simple(seat, files, dimensions=parts, search={"executor": executor, "workers": 2}, budget={"proposals": 2})

    result = project.run()

    assert (result["verdict"], result["objectives"]["score"]["value"]) == ("improved", 9)


def test_under_noise_the_winners_of_dimensions_are_stacked(executor, project):
    seat = 'case $(cat) in *"Raise a."*) echo 30 > src/a.txt ;; *"Raise b."*) echo 50 > src/b.txt ;; esac'
    parts = [{"name": name, "goal": f"Raise {name}.", "edit": [f"src/{name}.txt"]} for name in "ab"]
    files = {f"src/{name}.txt": "10\n" for name in "abc"}
    noise = 'echo "0.$((RAMET_SEED % 10))" > src/noise.txt; sh eval.sh'
    tables = {"search": {"executor": executor, "workers": 2}, "budget": {"proposals": 2}}
    project.simple(seat, files, evaluator={"command": noise, "files": ["eval.sh"]}, dimensions=parts, **tables)

    result = project.run()

    assert (result["verdict"], result["objectives"]["score"]["gain"]) == ("improved", pytest.approx(60))
    assert [change["state"] for change in result["changes"]] == ["kept", "kept"]
