"""What a function seat is given. This is public, as `ramet.Task`: add fields, and rename nothing."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Task:
    """One call to a seat: edit the files under `root`, then return.

    The seat returns None, a summary, or a mapping with any of `summary`, `ideas`, `cost_usd` and `retry_after`. The
    last reports a rate limit: the call is made again after that many seconds, and uses up no attempt. An exception
    fails this call alone.

    It runs in Ramet's process, outside the sandbox, on several threads at once. At the seat's `timeout`, Ramet takes
    what has been written and ignores later writes. If the process dies during a call, that call is made again.
    """

    root: Path
    """The project's folder, in a copy of the parent that exists for this call alone. It has no products of `setup`."""
    files: tuple[str, ...]
    """The existing files that may change, relative to `root`."""
    goal: str
    """The `goal` of the config."""
    prompt: str
    """The whole brief, with the reason why an earlier attempt was turned down."""
    ticket: int
    """The number of this proposal, from 0."""
    attempt: int
    """The number of this try at the proposal, from 0."""
    seed: int
    """The seed for any randomness in the seat."""
    cancel: Event
    """Set once the call is over: its time ran out, or the run is stopping."""
    check: Callable[[], dict[str, Any]]
    """Screens the edit and measures it on train cases. Gives `passed`, `reason`, `metrics`, `feedback` and `cases`.

    `passed` is None if the edit could not be tried.
    """
    direction: dict[str, Any] = field(default_factory=dict)
    """What this call is advised to try: `source`, `text`, `file` and `function`, and the texts of the `others`."""
    hand_in: Callable[[str], str | None] = lambda summary: "There is no run to take it."
    """Saves the edits so far as a change of their own, with this summary. Returns None, or why it was refused."""
