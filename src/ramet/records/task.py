"""What a function seat is given. This is public, as `ramet.Task`: add fields, and rename nothing."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Task:
    """One call to a seat: edit the files under `root`, then return."""

    root: Path
    """The project's folder, in a copy of the parent that exists for this call alone."""
    files: tuple[str, ...]
    """The existing files that may change, relative to `root`."""
    goal: str
    prompt: str
    """The whole brief, with the reason why an earlier attempt was turned down."""
    ticket: int
    attempt: int
    seed: int
    cancel: Event
    """Set once the call is over: its time ran out, or the run is stopping."""
    check: Callable[[], dict[str, Any]]
    """Screens the edit and measures it on train cases. Gives `passed`, `reason`, `metrics`, `feedback` and `cases`."""
    direction: dict[str, Any] = field(default_factory=dict)
    """What this call is advised to try: `source`, `text`, `file` and `function`, and the texts of the `others`."""
    hand_in: Callable[[str], str | None] = lambda summary: "There is no run to take it."
    """Saves the edits so far as a change of their own, with this summary. Returns None, or why it was refused."""
