"""Limiting how many measurements run at once, and assigning cores and devices to each."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from ramet.config.model import Config
from ramet.records.errors import Cancelled, SetupError
from ramet.tracing import traced
from ramet.workspace.processes.environment import DEVICES

_FEWEST_CORES_TO_SPLIT = 4


@dataclass(frozen=True)
class Slot:
    """The cores and devices that one measurement may use."""

    cores: tuple[int, ...] = ()
    """The CPU cores to run on. Empty means any."""
    devices: str | None = None
    """The value of CUDA_VISIBLE_DEVICES."""


def divide_machine(config: Config, *, measures_here: bool) -> "Lease":
    """Divide the cores and GPUs into `evaluator.parallel` slots, and return the Lease that hands them out."""
    cores, other_cores = _divide_cores(config, measures_here)
    devices = [_among_visible(group) for group in config.evaluator.devices]
    slots = [Slot(own, devices[number] if devices else None) for number, own in enumerate(cores)]
    return Lease(slots, Slot(other_cores, "" if devices else None))


def _among_visible(group: str) -> str:
    """Translate an entry of `evaluator.devices`, whose numbers count within the user's CUDA_VISIBLE_DEVICES."""
    if DEVICES not in os.environ:
        return group
    visible = os.environ[DEVICES].replace(",", " ").split()
    chosen = []
    for device in group.replace(",", " ").split():
        if not device.isdecimal():  # a UUID means the same everywhere
            chosen.append(device)
        elif int(device) < len(visible):
            chosen.append(visible[int(device)])
        else:
            raise SetupError(
                f"`evaluator.devices` lists {device}, but {DEVICES} shows only {len(visible)}.",
                f"Number the devices from 0, in the order of {DEVICES}, or unset that variable.",
            )
    return ",".join(chosen)


def _divide_cores(config: Config, measures_here: bool) -> tuple[list[tuple[int, ...]], tuple[int, ...]]:
    """The cores of each measuring slot, and those left for everything else."""
    slots = config.evaluator.parallel
    each = config.evaluator.cores
    cores = []
    if hasattr(os, "sched_getaffinity"):  # macOS lacks it
        cores = sorted(os.sched_getaffinity(0))
    elif each:
        raise SetupError(
            "`evaluator.cores` cannot be used here: this system cannot keep a program on chosen cores.",
            "Remove it. For quieter timings, lower `search.workers`.",
        )
    if each is None:
        splits = config.timed and len(cores) >= _FEWEST_CORES_TO_SPLIT and measures_here
        each = len(cores) // 2 // slots if splits else 0
    if each == 0:
        return [()] * slots, ()
    rest = len(cores) - each * slots
    if rest < 1:
        raise SetupError(
            f"`evaluator.cores` asks for {each * slots} cores and one to spare, but Ramet can assign {len(cores)}.",
            "Lower it or `evaluator.parallel`, or remove it.",
        )
    return [tuple(cores[rest + slot * each :][:each]) for slot in range(slots)], tuple(cores[:rest])


class Lease:
    """A first-come, first-served semaphore over slots. It is reentrant: a thread that has a slot keeps the same one."""

    def __init__(self, slots: Sequence[Slot], rest: Slot) -> None:
        self.rest = rest
        """The cores and devices for threads that have no slot, such as those that run seats."""
        self._free = list(slots)
        self._queue: deque[int] = deque()
        self._held: dict[int, Slot] = {}
        self._changed = threading.Condition()

    @property
    def current(self) -> Slot:
        return self._held.get(threading.get_ident(), self.rest)

    @contextmanager
    def hold(self, cancel: threading.Event, on_wait: Callable[[], None]) -> Iterator[None]:
        me = threading.get_ident()
        if me in self._held:
            yield
            return
        with self._changed:
            if self._queue or not self._free:
                on_wait()
                self._wait(me, cancel)
            self._held[me] = self._free.pop()
        try:
            yield
        finally:
            with self._changed:
                self._free.append(self._held.pop(me))
                self._changed.notify_all()

    @traced("wait", lambda *_: {"phase": "lease"})
    def _wait(self, me: int, cancel: threading.Event) -> None:
        self._queue.append(me)
        try:
            while not self._changed.wait_for(lambda: self._free and self._queue[0] == me, 0.1):
                if cancel.is_set():
                    raise Cancelled
        finally:
            self._queue.remove(me)
            self._changed.notify_all()
