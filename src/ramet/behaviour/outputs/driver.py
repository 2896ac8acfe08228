"""A script that runs in the sandbox: it runs one shell command once for each trial in a plan, and saves the output.

Starting a sandbox costs more than many commands do, and `sh` has no portable time limit. It needs only the standard
library, since it may run on any Python 3.8 or newer.
"""

from __future__ import annotations

import hashlib
import json
import math
import os
import re
import select
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

_MEGABYTE = 1 << 20
_MOST_READ = 64 * _MEGABYTE
_MOST_SAVED = 20 * _MEGABYTE
_LONGEST_TEXT = 2 * _MEGABYTE
_LONGEST_BINARY = 8 * _MEGABYTE
_LINES_AT_EACH_END = 500
_BYTES_AT_EACH_END = _MEGABYTE // 4
_MOST_FILES = 1000
_MOST_PAUSES = 5
_AMPLE_PAUSE = 0.6
_DECIMAL = re.compile(rb"(?<![\w.])\d+\.\d+(?:[eE][-+]?\d+)?")
_NOT_SEARCHED = {".git", ".venv", "node_modules", "__pycache__"}


class Store:
    """Saves each distinct output once, in a file named by its digest."""

    def __init__(self, exchange: Path) -> None:
        self._exchange = exchange
        self._room = _MOST_SAVED
        # These differ between two workspaces, but not between two runs in one of them.
        folders = {str(exchange): "$RAMET_EXCHANGE", str(Path.cwd()): "$PWD"}
        for name in ("TMPDIR", "RAMET_ARTIFACTS", "RAMET_RESULT"):
            if os.environ.get(name, "/tmp") != "/tmp":
                folders[os.environ[name]] = "$" + name
        self._folders = sorted(folders.items(), key=lambda item: -len(item[0]))

    def save(self, content: bytes) -> str | None:
        """Return the name of the saved file, or None if the content is too large."""
        if len(content) > _MOST_READ:
            return None
        if b"\0" not in content:
            for folder, name in self._folders:
                content = content.replace(os.fsencode(folder), name.encode())
            if len(content) > _LONGEST_TEXT:
                content = _abridged(content)
        elif len(content) > _LONGEST_BINARY:
            if content.startswith(b"\x93NUMPY"):  # a digest cannot allow for rounding
                return None
            content = f"[{len(content)} bytes with the digest {_digest(content)}]\n".encode()
        path = self._exchange / _digest(content)
        if not path.exists():
            if len(content) > self._room:
                return None
            self._room -= len(content)
            path.write_bytes(content)
        return path.name


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]


def _abridged(text: bytes) -> bytes:
    """Replace the middle of a text by one line: a digest, and the decimals' sum so that rounding is still allowed."""
    first = text[:_BYTES_AT_EACH_END].splitlines(keepends=True)[:-1]
    last = text[-_BYTES_AT_EACH_END:].splitlines(keepends=True)[1:]
    head = b"".join(first[:_LINES_AT_EACH_END])
    tail = b"".join(last[-_LINES_AT_EACH_END:])
    middle = text[len(head) : len(text) - len(tail)]
    total = math.fsum(float(match[0]) for match in _DECIMAL.finditer(middle))
    digest = _digest(_DECIMAL.sub(b".", middle))
    return head + f"[more text, with the digest {digest} and decimals that add up to {total!r}]\n".encode() + tail


def _stall(process: subprocess.Popen[bytes], usual_seconds: float, ended: threading.Event) -> None:
    """Stop the command now and then, so that whatever it reads from a clock comes out differently."""
    running = usual_seconds / _MOST_PAUSES
    paused = max(running, min(2 * usual_seconds, _AMPLE_PAUSE))
    with suppress(OSError):
        for _ in range(_MOST_PAUSES):
            if ended.wait(running):
                return
            os.killpg(process.pid, signal.SIGSTOP)
            time.sleep(paused)
            os.killpg(process.pid, signal.SIGCONT)


def _read(process: subprocess.Popen[bytes], deadline: float) -> bytes:
    """Read standard output until the command ends, though a daemon may still hold the pipe."""
    assert process.stdout
    output = bytearray()
    while time.monotonic() < deadline:
        has_ended = process.poll() is not None
        if select.select([process.stdout], [], [], 0 if has_ended else 0.05)[0]:
            chunk = os.read(process.stdout.fileno(), _MEGABYTE)
            if not chunk:
                break
            if len(output) <= _MOST_READ:
                output += chunk
        elif has_ended:
            break
    return bytes(output)


def _run(command: str, variables: dict[str, str], plan: dict[str, Any]) -> tuple[int | None, bytes]:
    """Return the exit status, which is None after a timeout, and standard output."""
    deadline = time.monotonic() + plan["timeout"]
    ended = threading.Event()
    status = None
    with subprocess.Popen(
        ["/bin/sh", "-c", command],
        env={**os.environ, **variables},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        if plan["stall"]:
            threading.Thread(target=_stall, args=(process, plan["stall"], ended), daemon=True).start()
        output = _read(process, deadline)
        with suppress(subprocess.TimeoutExpired):
            status = process.wait(max(0.0, deadline - time.monotonic()))
        ended.set()
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    return status, output


def _matching_files(patterns: list[tuple[bool, str]]) -> list[Path]:
    """The project's regular files for which the last pattern that matches is one that includes."""
    if not patterns:
        return []
    found = []
    for parent, folders, names in os.walk("."):
        folders[:] = set(folders) - _NOT_SEARCHED
        for name in names:
            path = Path(parent, name)
            verdicts = [includes for includes, regex in patterns if re.search(regex, str(path))]
            if verdicts and verdicts[-1] and path.is_file() and not path.is_symlink():
                found.append(path)
    return sorted(found)[:_MOST_FILES]


def _try(command: str, trial: dict[str, Any], plan: dict[str, Any], exchange: Path, store: Store) -> dict[str, Any]:
    variables = trial["variables"]
    given = None
    if trial["file"]:
        # Every input gets the same folder, in case the command prints its path.
        given = (exchange / trial["file"]).replace(exchange / "input" / trial["name"])
        variables["RAMET_INPUT"] = str(given)
    started = time.monotonic()
    status, output = _run(command, variables, plan)
    seconds = time.monotonic() - started
    if given:
        given.unlink(missing_ok=True)
    outputs = {"": store.save(output)}
    for path in _matching_files(plan["files"]):
        with suppress(OSError), path.open("rb") as file:
            outputs[str(path)] = store.save(file.read(_MOST_READ + 1))
    return {"status": status, "seconds": seconds, "outputs": outputs}


def main(command: str) -> None:
    exchange = Path(os.environ["RAMET_EXCHANGE"])
    plan = json.loads((exchange / "plan.json").read_text())
    (exchange / "input").mkdir()
    store = Store(exchange)
    deadline = time.monotonic() + plan["seconds"]
    results = []
    for trial in plan["trials"]:
        results.append(_try(command, trial, plan, exchange, store))
        if time.monotonic() > deadline:
            break
    (exchange / "results.json").write_text(json.dumps(results))


if __name__ == "__main__":
    main(sys.argv[1])
