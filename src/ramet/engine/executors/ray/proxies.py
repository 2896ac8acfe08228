"""Proxies on a node that forward to the coordinator's objects through a Channel."""

import os
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import wait
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from threading import Event
from typing import Any

from ramet.briefing.redaction import Redactor
from ramet.engine.executors.ray.channel import Channel, R
from ramet.engine.executors.ray.node_store import NodeStore
from ramet.engine.executors.ray.services import RunService, TicketService
from ramet.engine.live_state import LocalReporter
from ramet.engine.steps.job import Job
from ramet.engine.steps.measurer import MeasuringStep, S, trees_of
from ramet.journal.home import RunFolder
from ramet.records.candidate import Candidate
from ramet.records.direction import Direction, Teamwork
from ramet.records.measurement import CaseResult, Split
from ramet.records.seat import Tried
from ramet.records.steps import Call, Step
from ramet.workspace.files import fresh_folder, remove, walk_files, write_files
from ramet.workspace.processes.background import in_background

_CANCEL_POLL_SECONDS = 0.1


class RemoteReporter:
    """The Reporter of a job on a node. It is also the job's Measurer, which has the coordinator run each step."""

    shares_machine = False

    def __init__(self, channel: Channel, store: NodeStore, run: RunFolder, job: str, steps: dict[str, Step]) -> None:
        """`steps` are those that the job has finished before, on any node."""
        self._channel = channel
        self._store = store
        self._run = run
        self._job = job
        self._steps = steps
        self._sent: dict[Path, tuple[int, int]] = {}

    def recall(self, key: str) -> Step | None:
        return self._steps.get(key)

    def record(self, key: str, step: Step) -> None:
        """Record a step at the coordinator, after sending the files and the tree that the step refers to."""
        if key not in self._steps:
            self._send_files()
            if isinstance(step, Call):
                self._store.push(self._channel, [step.tree, *(change.tree for change in step.changes)])
            self._channel.call(LocalReporter.record, key, step)
            self._steps[key] = step

    def reserve(self, key: str, advisor: str | None = None) -> bool:
        return self._channel.call(LocalReporter.reserve, key, advisor)

    def steps(self) -> dict[str, Step]:
        return dict(self._steps)

    def announce(self, phase: str, log: Path | None = None) -> None:
        self._channel.send(LocalReporter.announce, phase)

    def direct(self, leads: Sequence[Direction]) -> Teamwork:
        return self._channel.call(LocalReporter.direct, leads)

    def earlier(self, tree: str) -> tuple[str, Tried] | None:
        return self._channel.call(LocalReporter.earlier, tree)

    def cached(self, tree: str, split: Split, seed: int) -> Mapping[str, CaseResult]:
        return self._channel.call(LocalReporter.cached, tree, split, seed)

    @contextmanager
    def turn(self, job: Job) -> Iterator[None]:
        self._cancellable(job.cancel, lambda token: self._channel.call(TicketService.enter_turn, token))
        try:
            yield
        finally:
            self._channel.call(TicketService.exit_turn)

    def run(self, job: Job, key: str, step: MeasuringStep[S]) -> S:
        self._send_files()
        self._store.push(self._channel, trees_of(step))
        result = self._cancellable(
            job.cancel, lambda token: self._channel.call(TicketService.measure, token, key, step)
        )
        self._steps[key] = result
        return result

    def close(self) -> None:
        """Move the job's files to the coordinator."""
        self._send_files()
        remove(self._run.job(self._job))

    def _send_files(self) -> None:
        """Send the coordinator the files in the job's folder that are new or have changed."""
        files = {}
        for path in walk_files(self._run.job(self._job)):
            status = path.stat()
            version = (status.st_size, status.st_mtime_ns)
            if self._sent.get(path) != version:
                files[os.fspath(path.relative_to(self._run.path))] = path.read_bytes()
                self._sent[path] = version
        if files:
            self._channel.call(RunService.write, files)

    def _cancellable(self, cancel: Event, call: Callable[[str], R]) -> R:
        """Make a slow call with a new token, and cancel the token at the coordinator if `cancel` is set."""
        token = uuid.uuid4().hex
        result = in_background(lambda: call(token), "call")
        while not wait([result], _CANCEL_POLL_SECONDS).done:
            if cancel.is_set():
                self._channel.send(TicketService.cancel, token)
                break
        return result.result()


class RemoteEvidence:
    """The EvidenceSource on a node. The coordinator gathers the files, since only it has other jobs' logs."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    @contextmanager
    def laid_out(self, job: str, recent: Sequence[Candidate], folder: Path) -> Iterator[None]:
        write_files(fresh_folder(folder), self._channel.call(TicketService.evidence))
        (folder / "parent").mkdir(exist_ok=True)
        yield
        remove(folder)


class RemoteRedactor(Redactor):
    """A Redactor that forwards to the coordinator, so that the private text never reaches this node."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    def feedback(self, text: str) -> str:
        return text and self._channel.call(Redactor.feedback, text)

    def output(self, text: str) -> str:
        return text and self._channel.call(Redactor.output, text)


class RemoteCache(dict[str, Any]):
    """One of the dicts in Caches. The coordinator keeps the entries, so that only one ticket pays for each."""

    def __init__(self, channel: Channel, name: str) -> None:
        self._channel = channel
        self._name = name

    def get(self, key: str, default: Any = None) -> Any:
        found = self._channel.call(TicketService.read_cache, self._name, key)
        return default if found is None else found

    def __setitem__(self, key: str, value: object) -> None:
        self._channel.send(TicketService.write_cache, self._name, key, value)


class RemoteTraceSink:
    """Sends a task's spans to the coordinator's trace file."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._ids = count()

    def start(self, span: str, attrs: Mapping[str, object]) -> int:
        id = next(self._ids)
        self._channel.send(RunService.start_span, id, span, dict(attrs))
        return id

    def end(self, span_id: int, error_type: str | None) -> None:
        self._channel.send(RunService.end_span, span_id, error_type)
