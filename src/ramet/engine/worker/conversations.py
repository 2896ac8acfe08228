"""Keeping a seat's conversation between the calls of one ticket, with the files that it had reached.

Conversations are kept in the scratch folder and not with the run's logs, because agents do not blank keys in them.
"""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from ramet.engine.machine import Machine
from ramet.records.hand_in import HandIn
from ramet.records.ticket import Ticket
from ramet.workspace.files import remove, write_atomically
from ramet.workspace.pools.workspace import Workspace

_CHECKPOINT = "checkpoint.json"


@dataclass(frozen=True)
class Checkpoint:
    """The state in which a call left its workspace."""

    tree: str
    workspace: str
    """The workspace's folder."""
    inside: str
    """The path at which the seat saw the project. Its conversation is full of that path."""


@dataclass(frozen=True)
class Resumption:
    """How a call goes on from the one before it."""

    folder: Path
    """The saved conversation."""
    inside: str
    tree: str
    """The files to start from."""
    handed_in: tuple[HandIn, ...]
    follow_up: str
    """What the seat is told in place of the brief."""


class Conversations:
    """The conversations that one ticket's calls have saved on this machine, by the key of the call."""

    def __init__(self, machine: Machine, ticket: Ticket) -> None:
        self._machine = machine
        self._folder = machine.scratch / f"{ticket.id}-conversations"
        self.lane = None if machine.launcher.capabilities.remaps_paths else ticket.number
        """Keeps the ticket in one workspace, if the seat sees each workspace at a different path."""

    def folder(self, key: str) -> Path:
        return self._folder / key

    def checkpoint(self, key: str, workspace: Workspace, tree: str) -> None:
        """Record where the call ended, if its seat saved the conversation."""
        if self.folder(key).is_dir():
            reached = Checkpoint(tree, str(workspace.folder), str(self._machine.launcher.inside(workspace.root)))
            write_atomically(self.folder(key) / _CHECKPOINT, json.dumps(asdict(reached)).encode())

    def find(self, key: str) -> Checkpoint | None:
        """Where the call ended, if another call can go on from it."""
        try:
            reached = Checkpoint(**json.loads((self.folder(key) / _CHECKPOINT).read_bytes()))
        except (OSError, ValueError):
            return None
        if self.lane is None or self._machine.seat_pool.reserve(self.lane, Path(reached.workspace)):
            return reached
        return None

    def discard(self) -> None:
        remove(self._folder)
        if self.lane is not None:
            self._machine.seat_pool.release(self.lane)
