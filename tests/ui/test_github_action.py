"""The steps of action.yml, run here against a bare repository and a stand-in for `gh`."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from support.project import needs_sandbox, saying

ACTION = yaml.safe_load((Path(__file__).parents[2] / "action.yml").read_text())
TOKEN = "token-for-the-test"
BRANCH = "a$(touch${IFS}pwned);b"
GH = """\
#!/bin/sh
printf '%s\\n' "$GH_TOKEN" "$@" > "$NOTES/gh-$2"
case $2 in
list) cat "$NOTES/open" ;;
create) cat > "$NOTES/body"; echo https://github.test/o/r/pull/7 ;;
esac
"""


class Job:
    """A job on a runner, with a shallow checkout of one ref of the project."""

    def __init__(self, project, ref, event, payload=None):
        self.project = project
        self.folder = project.folder / f"job{len(list(project.folder.glob('job*')))}"
        self.origin = self.folder / "origin.git"
        self.checkout = self.folder / "checkout"
        project.git("clone", "-q", "--mirror", str(project.root), str(self.origin))
        project.git("clone", "-q", "--depth=1", f"--branch={ref}", self.origin.as_uri(), str(self.checkout))
        programs = self.folder / "ramet/bin"
        for name, script in {"python": f'#!/bin/sh\nexec {sys.executable} "$@"\n', "../../tools/gh": GH}.items():
            file = (programs / name).resolve()
            file.parent.mkdir(parents=True)
            file.write_text(script)
            file.chmod(0o755)
        (self.folder / "event.json").write_text(json.dumps(payload or {}))
        self.summary = self.folder / "summary.md"
        self.env = project.env | {
            "PATH": f"{self.folder}/tools:{project.env['PATH']}",
            "RUNNER_TEMP": str(self.folder),
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": str(self.folder / "event.json"),
            "GITHUB_OUTPUT": str(self.folder / "output"),
            "GITHUB_STEP_SUMMARY": str(self.summary),
            "GITHUB_SERVER_URL": "https://github.test",
            "GITHUB_REPOSITORY": "o/r",
        }

    def run(self, **inputs):
        """Run the steps that follow the install, up to the first that fails. Returns its exit status, or 0."""
        defaults = {name: entry.get("default", "") for name, entry in ACTION["inputs"].items()}
        self.values = {f"inputs.{name}": value for name, value in (defaults | {"token": TOKEN} | inputs).items()}
        self.log = ""
        for step in ACTION["runs"]["steps"][2:]:
            if "if" in step and not self.evaluate(step["if"]):
                continue
            output = Path(self.env["GITHUB_OUTPUT"])
            output.write_text("")
            env = self.env | {name: self.evaluate(value) for name, value in step["env"].items()}
            done = subprocess.run(["bash", "-ec", step["run"]], cwd=self.checkout, env=env, capture_output=True)
            first, *lines, last = done.stdout.decode().splitlines()
            assert (last, done.stderr) == (f"::{first.removeprefix('::stop-commands::')}::", b"")
            self.log += "\n".join(lines)
            for name, _, value in (line.partition("=") for line in output.read_text().splitlines()):
                self.values[f"steps.{step['id']}.outputs.{name}"] = value
            if done.returncode:
                return done.returncode
        return 0

    def evaluate(self, expression):
        negated, name = re.fullmatch(r"\$\{\{ (!?)(\S+) \}\}", expression).groups()
        return not self.values.get(name) if negated else self.values.get(name, "")

    def output(self, name):
        return self.evaluate(ACTION["outputs"][name]["value"])


def test_no_script_holds_an_expression_and_the_step_that_runs_seats_has_no_token():
    steps = {step["id"]: step for step in ACTION["runs"]["steps"]}
    assert not [id for id, step in steps.items() if "${{" in step.get("run", "")]
    assert [id for id, step in steps.items() if "token" in json.dumps(step)] == ["prepare", "publish"]


def test_the_install_step_names_extras_only_if_there_are_some(tmp_path):
    """Pip takes `PATH[]` for a file of that name."""
    pip = tmp_path / "ramet/bin/pip"
    pip.parent.mkdir(parents=True)
    pip.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    pip.chmod(0o755)
    env = {"PYTHON": "true", "RUNNER_TEMP": str(tmp_path), "GITHUB_ACTION_PATH": "/the action"}
    command = [shutil.which("bash"), "-ec", ACTION["runs"]["steps"][1]["run"]]
    for extras, wanted in {"": "/the action", "tune,gepa": "/the action[tune,gepa]"}.items():
        assert subprocess.check_output(command, env=env | {"INPUT_EXTRAS": extras}, text=True).endswith(f"\n{wanted}\n")


def test_the_gate_judges_only_the_pull_requests_own_change(project):
    project.simple(files={"src/a.txt": "10\n"})
    forked = project.git("rev-parse", "main")
    project.git("switch", "-qc", BRANCH)
    project.commit({"src/a.txt": "8\n"})
    project.git("switch", "-q", "main")
    project.commit({"src/b.txt": "5\n"})
    project.git("switch", "-qc", "merged")
    project.git("merge", "-q", BRANCH)
    payload = {"pull_request": {"base": {"sha": forked}, "head": {"sha": project.git("rev-parse", BRANCH)}}}

    job = Job(project, "merged", "pull_request", payload)
    assert (job.run(), job.output("verdict")) == (4, "worse"), job.log
    assert "| score | 15 | 13 |" in job.summary.read_text()

    payload["pull_request"]["base"]["sha"] = project.git("rev-parse", "main")
    job = Job(project, BRANCH, "pull_request", payload)
    assert (job.run(tolerance="25%"), job.output("verdict")) == (0, "same"), job.log
    assert "| score | 10 | 8 |" in job.summary.read_text() and not list(project.folder.rglob("pwned"))
    assert job.run(mode="gates") == 2 and "Set it to gate or search" in job.log


@needs_sandbox
def test_a_search_opens_one_pull_request_and_keeps_the_token_and_the_runner_from_its_seat(project):
    summary = "::add-mask::x $(touch pwned)\n::error::y\nverdict=z"
    project.simple(saying(summary, "env > $NOTES/seen; echo 2 > src/a.txt"), sandbox={"mode": "off"})
    project.git("branch", "-m", BRANCH)
    job = Job(project, BRANCH, "schedule")
    (project.notes / "open").write_text('[{"number": 3, "headRefName": "ramet/pr-1", "isCrossRepository": true}]')
    project.git("config", "http.https://github.test/.extraheader", "AUTHORIZATION: basic x", cwd=job.checkout)
    assert job.run(mode="search") == 2 and "persist-credentials: false" in job.log
    project.git("config", "--remove-section", "http.https://github.test/", cwd=job.checkout)

    assert (job.run(mode="search", minutes="30"), job.output("verdict")) == (0, "improved"), job.log
    assert job.output("pull-request") == "https://github.test/o/r/pull/7" and "of 30 min" in job.log
    token, _, _, base, head, title, *_ = project.noted("gh-create")
    assert (token, base, title) == (TOKEN, f"--base={BRANCH}", "--title=Raise the score.")
    assert project.git("show", f"{head.removeprefix('--head=')}:src/a.txt", cwd=job.origin) == "2"
    body = (project.notes / "body").read_text()
    assert body == job.summary.read_text() and "Repeat the proof" in body and "Warning" not in body
    assert not re.search(f"{TOKEN}|GITHUB_", (project.notes / "seen").read_text())
    assert not list(project.folder.rglob("pwned"))

    (project.notes / "open").write_text('[{"number": 7, "headRefName": "ramet/pr-1", "isCrossRepository": false}]')
    assert (job.run(mode="search"), job.output("verdict")) == (0, "")
    assert "#7 is still open" in job.summary.read_text()
