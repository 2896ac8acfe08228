"""The git repository that Ramet and helix work on."""

import random
import subprocess
from pathlib import Path

from benchmarks.speed.work import Work

SCRIPTS = Path(__file__).parent / "scripts"
BASELINE = "SCORE, PROPOSAL = 1000000, -1\n"
SYSTEM_PATH = "/usr/bin:/bin"
IDENTITY = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "Benchmark"), ("EMAIL", "benchmark@localhost"))
}
FILES_PER_FOLDER = 100
FILE_BYTES = 10_000


def check_out(work: Work, templates: Path, target: Path, extra_files: dict[str, str]) -> None:
    """Make a clean repository of the work's size, with a tool's config committed."""
    _git(templates, "clone", "--quiet", str(template(work, templates)), str(target))
    _git(target, "remote", "remove", "origin")
    for name, text in extra_files.items():
        (target / name).write_text(text)
    _git(target, "add", *extra_files)
    _git(target, "commit", "--quiet", "--message", "Configure")


def template(work: Work, templates: Path) -> Path:
    """A bare, packed repository, made once for each size."""
    bare = templates / f"{work.files}.git"
    if not bare.exists():
        templates.mkdir(exist_ok=True)
        _git(templates, "init", "--quiet", "--bare", "--initial-branch", "main", bare.name)
        files = {script.name: script.read_text() for script in SCRIPTS.glob("*.sh")} | {"src/value.py": BASELINE}
        for number in range(1, work.files):
            files[f"src/part{number // FILES_PER_FOLDER}/module{number}.py"] = _module(number)
        stream = "commit refs/heads/main\ncommitter Benchmark <benchmark@localhost> 0 +0000\ndata 5\nBegin\n"
        stream += "".join(f"M 100644 inline {name}\ndata {len(text)}\n{text}\n" for name, text in files.items())
        _git(bare, "fast-import", "--quiet", stdin=stream)
    return bare


def _module(number: int) -> str:
    """Python that differs from file to file, and compresses about as well as real code."""
    draws, text = random.Random(number), ""
    while len(text) < FILE_BYTES:
        name, factor = f"step_{draws.getrandbits(32):08x}", draws.getrandbits(32)
        text += f"def {name}(values):\n    return [value * {factor} for value in values if value]\n\n\n"
    return text


def _git(folder: Path, *arguments: str, stdin: str = "") -> None:
    variables = {"PATH": SYSTEM_PATH, "HOME": str(folder), **IDENTITY}
    subprocess.run(["git", *arguments], cwd=folder, env=variables, input=stdin, text=True, check=True)
