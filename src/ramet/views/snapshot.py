"""Cached documents beside a large run's journal, so that a reader need not replay every event first.

A snapshot is only a cache: it names the last event that it covers, and deleting it loses nothing. This module
imports neither events nor config, whose loading would slow `ramet status` down.
"""

import json
import os
import sqlite3
import threading
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ramet.journal.home import RunFolder
from ramet.version import __version__

FEWEST_EVENTS = 1000
"""A journal with fewer events is quick to replay, so it gets no snapshots."""

_VERSION = f"{__version__}/6"
"""Raise the number whenever a document gains a key, so that older snapshots are not read."""

_OLDEST_LIVE_SECONDS = 3.0
_REQUESTS = ("Steered", "Released", "Submitted", "Rebudgeted")

Name = Literal["status", "board"]


@dataclass(frozen=True)
class SavedDocument:
    """A saved document, with the journal's last event, the time, and whether the run was live when it was saved."""

    seq: int
    time: float
    live: bool
    body: bytes
    """The document as JSON."""


def as_json(document: object) -> bytes:
    """Encode as ASCII JSON with null for NaN and infinity, which a browser cannot parse."""
    try:
        return json.dumps(document, separators=(",", ":"), allow_nan=False).encode()
    except ValueError:
        return as_json(json.loads(json.dumps(document), parse_constant=lambda _: None))


def save(run: RunFolder, name: Name, seq: int, document: Mapping[str, Any], *, live: bool) -> None:
    """Write a snapshot atomically. Does nothing if the folder cannot be written."""
    header = {"version": _VERSION, "seq": seq, "time": time.time(), "live": live}
    draft = run.path / f".{name}-{os.getpid()}-{threading.get_ident()}"
    with suppress(OSError):
        try:
            draft.write_bytes(as_json(header) + b"\n" + as_json(document))
            draft.replace(_path(run, name))
        finally:
            draft.unlink(missing_ok=True)


def latest(run: RunFolder, name: Name) -> SavedDocument | None:
    """Read the saved snapshot, however old it is. None if there is none by this version of Ramet."""
    with suppress(OSError, ValueError, KeyError, TypeError), _path(run, name).open("rb") as file:
        header = json.loads(file.readline())
        if header["version"] == _VERSION:
            return SavedDocument(int(header["seq"]), float(header["time"]), bool(header["live"]), file.read())
    return None


def current(run: RunFolder, name: Name, *, live: bool) -> dict[str, Any] | None:
    """Return the saved document, or None if it is stale.

    A live run is always a few events ahead of its snapshot. That is allowed for a moment, unless one of those events
    is a steering request: a user who has just steered must see the effect.
    """
    found = latest(run, name)
    if found is None or found.live != live:
        return None
    with suppress(sqlite3.Error, ValueError, TypeError):
        with closing(sqlite3.connect(f"{run.journal.as_uri()}?mode=rw", uri=True)) as db:
            since = [type for (type,) in db.execute("SELECT type FROM events WHERE seq >= ?", (found.seq,))]
        recent = live and 0 <= time.time() - found.time < _OLDEST_LIVE_SECONDS
        fresh = len(since) == 1
        if live:
            fresh = recent and set(since[1:]).isdisjoint(_REQUESTS)
        if since and fresh:
            return dict(json.loads(found.body))
    return None


def _path(run: RunFolder, name: Name) -> Path:
    return run.path / f"{name}.snapshot"
