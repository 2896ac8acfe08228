"""Reading an agent's transcript and session logs while they grow."""

import json
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import astuple, replace
from pathlib import Path

from ramet.records import limits
from ramet.records.seat import Usage
from ramet.seats.agents.progress import MALFORMED, CallProgress, Event
from ramet.workspace.files import write_atomically

Listener = Callable[[Event, CallProgress], None]

TRANSCRIPT = "transcript.txt"
_REPLIES = "replies.json"
_RESUMED = "resumed"


class OutputReader:
    """Builds a call's progress from its transcript, and from the session logs that give each reply's tokens."""

    def __init__(self, folder: Path, read_event: Listener) -> None:
        self.progress = CallProgress()
        self._folder = folder
        self._read_event = read_event
        self._read: dict[Path, int] = {}
        # If there is no transcript, the saved token counts are from an earlier call that is already accounted for.
        if not (folder / TRANSCRIPT).exists():
            (folder / _REPLIES).unlink(missing_ok=True)
            (folder / _RESUMED).unlink(missing_ok=True)
        self.progress.resumed = (folder / _RESUMED).exists()
        with suppress(OSError, *MALFORMED):
            for id, numbers in json.loads((folder / _REPLIES).read_bytes()).items():
                self.progress.count(id, Usage(*numbers))

    def pass_over_logs(self, state: Path, pattern: str, read_event: Listener) -> None:
        """Note that the call goes on from an earlier one, whose replies are in the session logs and are paid for."""
        (self._folder / _RESUMED).touch()
        own = self.progress
        self.progress = CallProgress()
        for log in state.glob(pattern) if pattern else ():
            self._feed(log, read_event, to_the_end=True)
        self.progress = replace(own, resumed=True, earlier=frozenset(self.progress.replies))
        self._read.clear()  # an agent may write a log afresh

    def read_transcript(self, *, to_the_end: bool = False) -> bool:
        """Read the transcript's new lines. Returns whether there were any."""
        return self._feed(self._folder / TRANSCRIPT, self._read_event, to_the_end)

    def read_logs(self, state: Path, pattern: str, read_event: Listener) -> None:
        """Read the session logs' new lines, and save their token counts, since a crash would lose the logs."""
        before = dict(self.progress.replies)
        with suppress(OSError):
            for log in sorted(state.glob(pattern)):
                self._feed(log, read_event, to_the_end=False)
            if self.progress.replies != before:
                counts = {id: astuple(usage) for id, usage in self.progress.replies.items()}
                write_atomically(self._folder / _REPLIES, json.dumps(counts).encode())

    def _feed(self, path: Path, read_event: Listener, to_the_end: bool) -> bool:
        start = self._read.get(path, 0)
        for line in self._new_lines(path, to_the_end):
            with suppress(RecursionError, *MALFORMED):
                read_event(json.loads(line.decode(errors="replace")), self.progress)
        return self._read.get(path, 0) > start

    def _new_lines(self, path: Path, to_the_end: bool) -> Iterator[bytes]:
        with suppress(OSError), os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                return
            file.seek(self._read.get(path, 0))
            while line := file.readline(limits.LOG_BYTES):
                if not (line.endswith(b"\n") or to_the_end or len(line) == limits.LOG_BYTES):
                    return
                self._read[path] = file.tell()
                yield line
