"""How a live run tells its user interface what is happening."""

import json
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from typing import Protocol

from ramet.engine.live_state import Activity, LiveState
from ramet.engine.start.forecast import Forecast
from ramet.journal.home import RunFolder
from ramet.journal.state import RunState
from ramet.records.events import Event
from ramet.views.snapshotting import LiveSnapshots
from ramet.workspace.files import write_atomically

_TICK_SECONDS = 0.25


@dataclass(frozen=True)
class ScopedFiles:
    """The run's files by scope: editable, protected, private and mounted."""

    editable: Sequence[str]
    protected: Sequence[str]
    private: Sequence[str]
    mounted: Sequence[str]
    imported: Sequence[str]
    """The editable files that the evaluator's own code imports."""


class Observer(Protocol):
    """Receives a live run's progress, to show it. The run's state is locked during each call."""

    def launched(self, state: RunState, files: ScopedFiles) -> None: ...

    def preparing(self, note: str) -> None:
        """Preflight says how long it will take."""

    def calibrated(self, state: RunState, forecast: Forecast) -> None: ...

    def event(self, event: Event, state: RunState) -> None: ...

    def tick(self, state: RunState, activities: Sequence[Activity], seconds: float) -> None: ...


@contextmanager
def heartbeat(run: RunFolder, live: LiveState, observer: Observer) -> Iterator[None]:
    """Keep the observer, and the files that `ramet status` reads, up to date."""
    stop = threading.Event()
    snapshots = LiveSnapshots(run)

    def update() -> None:
        while not stop.wait(_TICK_SECONDS):
            activities = list(live.activities.copy().values())
            with suppress(OSError):
                record = {"time": time.time(), "activities": [asdict(activity) for activity in activities]}
                write_atomically(run.live, json.dumps(record).encode())
            with live.lock:
                observer.tick(live.state, activities, live.seconds())
                snapshots.tick(live.state)

    run.live.unlink(missing_ok=True)
    thread = threading.Thread(target=update, name="heartbeat", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(2)
