"""The journal: one append-only table of events in SQLite."""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, get_args

from pydantic import TypeAdapter

from ramet.records.errors import SetupError, StateFault
from ramet.records.events import Event

FORMAT_VERSION = 1

_SCHEMA = f"""
BEGIN;
CREATE TABLE events (
    seq INTEGER PRIMARY KEY, time REAL NOT NULL, type TEXT NOT NULL, job TEXT, data TEXT NOT NULL
);
CREATE INDEX events_by_job ON events (job);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_TYPES = {event_type.__name__: event_type for event_type in get_args(Event)}


@dataclass(frozen=True)
class Entry:
    seq: int
    time: float
    event: Event


class Journal:
    """Not thread-safe; its owner serialises access. Other processes may read and append meanwhile."""

    def __init__(self, path: Path, *, create: bool = False) -> None:
        self._path = path
        with self._guarded():
            address = f"{path.as_uri()}?mode={'rwc' if create else 'rw'}"
            self._db = sqlite3.connect(address, timeout=30, isolation_level=None, check_same_thread=False, uri=True)
            if create:
                self._db.execute("PRAGMA journal_mode = WAL")
                self._db.executescript(_SCHEMA)
            # With WAL this survives the death of the process, without waiting for the disk on every event.
            self._db.execute("PRAGMA synchronous = NORMAL")
            (version,) = self._db.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            self.close()
            raise SetupError(
                f"{path} has journal format {version}, which is newer than this Ramet's ({FORMAT_VERSION}).",
                "Upgrade Ramet to open this run.",
            )

    def append(self, event: Event) -> Entry:
        name, now = type(event).__name__, time.time()
        # The standard encoder, unlike pydantic's, keeps file names that are not UTF-8.
        data = json.dumps(_adapter(name).dump_python(event), separators=(",", ":"))
        with self._guarded():
            cursor = self._db.execute(
                "INSERT INTO events (time, type, job, data) VALUES (?, ?, ?, ?)",
                (now, name, getattr(event, "job", None), data),
            )
        return Entry(cursor.lastrowid or 0, now, event)

    def read(self, after: int = 0) -> Iterator[Entry]:
        return self._select("seq > ?", after)

    def read_job(self, job: str) -> Iterator[Entry]:
        return self._select("job = ?", job)

    def close(self) -> None:
        self._db.close()

    def _select(self, condition: str, value: object) -> Iterator[Entry]:
        with self._guarded():
            query = f"SELECT seq, time, type, data FROM events WHERE {condition} ORDER BY seq"
            for seq, moment, name, data in self._db.execute(query, (value,)):
                try:
                    event = _adapter(name).validate_python(json.loads(data))
                except (KeyError, ValueError) as error:
                    raise StateFault(f"Event {seq} in the journal {self._path} cannot be read: {error}") from None
                yield Entry(seq, moment, event)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise StateFault(f"The journal {self._path} cannot be used: {error}.") from error


@cache
def _adapter(name: str) -> TypeAdapter[Any]:
    return TypeAdapter(_TYPES[name])
