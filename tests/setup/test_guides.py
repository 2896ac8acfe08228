"""The three guides' shell blocks, run as they are written but with a scripted seat."""

import re
import subprocess
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
FIRST_FIT = """
def pack(sizes, capacity):
    bins = []
    for size in sorted(sizes, reverse=True):
        if not (fitting := [each for each in bins if sum(each) + size <= capacity]):
            bins.append([size])
        else:
            fitting[0].append(size)
    return bins
"""


def follow(project, guide, folder, file, text):
    """Follow a guide with a seat that writes `text` to `file`, and return what was printed."""
    script = "".join(re.findall(r"```sh\n(.*?)```", (DOCS / guide).read_text(), re.DOTALL))
    script, replaced = re.subn(r"(?m)^SEAT=.*\n", "", script)
    assert replaced == 1
    (project.home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@localhost\n")
    seat = f"command:printf '%s' '{text}' > {file}"
    options = {"cwd": project.folder, "env": project.env | {"SEAT": seat}, "stdin": subprocess.DEVNULL}
    done = subprocess.run(["sh", "-ec", script], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr

    project.root = project.cwd = project.folder / folder
    status = project.status()
    assert status["verdict"] == "improved"
    assert project.git("show", f"{status['branch']}:{file}").strip() == text.strip()
    assert project.read(file) == text
    return done.stdout


def test_the_guide_to_faster_code_ends_in_a_gain_on_the_hidden_benchmark(project):
    faster = "def distinct(words):\n    return list(dict.fromkeys(words))\n"
    printed = follow(project, "faster-code.md", "words", "words.py", faster)
    assert "one workload that the search never used" in printed
    message = project.git("log", "-1", "--format=%B", project.status()["branch"])
    assert "Command: python3 bench.py 3500" in message and "RAMET_CASE" not in message
    assert "bench.py" in project.prompt("c0") and "bench.py 3500" not in project.prompt("c0")


def test_the_guide_to_better_algorithms_ends_in_a_gain(project):
    follow(project, "better-algorithms.md", "bins", "packing.py", FIRST_FIT)
    assert "The emptiest bins hold" in project.prompt("c0")


def test_the_guide_to_better_prompts_ends_in_a_gain(project):
    follow(project, "better-prompts.md", "router", "prompt.txt", "late: delivery\nbroken: returns\n")
    assert "got billing, expected" in project.prompt("c0")
