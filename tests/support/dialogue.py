"""Answering a command's questions on a real terminal."""

import os
import pty
import re
import select
import subprocess
from contextlib import suppress


def converse(command, answers, *, cwd, env, seconds=120):
    """Type each answer once its question has appeared. Returns the exit status and all that the terminal showed."""
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    child = subprocess.Popen(command, cwd=cwd, env=env | {"TERM": "dumb"}, start_new_session=True, **streams)
    os.close(theirs)
    shown, seen, pending = b"", 0, list(answers)
    try:
        with suppress(OSError):  # how Linux says that the other end has closed
            while select.select([ours], [], [], seconds)[0] and (more := os.read(ours, 65536)):
                shown += more
                if pending and pending[0][0].encode() in shown[seen:]:
                    seen = len(shown)
                    os.write(ours, pending.pop(0)[1].encode() + b"\n")
        text = re.sub(r"\x1b\[[0-9;?]*[A-Za-z]|\r", "", shown.decode(errors="replace"))
        assert not pending, f"never asked {pending[0][0]!r}:\n{text}"
        return child.wait(10), text
    finally:
        child.kill()
        child.wait()
        os.close(ours)
