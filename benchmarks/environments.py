"""The tools that Ramet is compared with, each installed from PyPI into an environment of its own."""

import fcntl
import subprocess
import sys
from pathlib import Path

RELEASES = {"helix": "helix-evo==0.2.1", "openevolve": "openevolve==0.4.1", "gepa": "gepa==0.1.4"}
FOLDER = Path(__file__).resolve().parents[1] / ".tools" / "bench"


def environment(name: str) -> Path:
    """The `bin` folder of a peer's environment, which is made on first use."""
    release, root = RELEASES[name], FOLDER / name
    stamp = root / ".installed"  # written last, so that an interrupted install starts over
    FOLDER.mkdir(parents=True, exist_ok=True)
    with (FOLDER / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists() or stamp.read_text() != release:
            print(f"Installing {release}", file=sys.stderr)
            _uv("venv", "--clear", "--python", sys.executable, root)
            # Without bytecode, a peer's first timed run would pay for compiling itself.
            _uv("pip", "install", "--compile-bytecode", "--python", root / "bin" / "python", release)
            stamp.write_text(release)
    return root / "bin"


def _uv(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *arguments], check=True, stdout=sys.stderr)
