"""The Ray actor: a worker process on a node, which runs one task at a time and keeps its workspaces between tasks.

Workers are actors and not tasks, so that loaded models and a reserved GPU last too. A lost actor's ticket runs again
elsewhere by replaying the journal, since Ray's own retry would repeat paid steps.
"""

import os
import socket
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from threading import Event
from typing import Any

import ray

from ramet import tracing
from ramet.engine.executors.ray.channel import Channel, R, RemoteCall, Result
from ramet.engine.executors.ray.node_store import NodeStore
from ramet.engine.executors.ray.node_worker import NodeWorker
from ramet.engine.executors.ray.proxies import RemoteTraceSink
from ramet.version import __version__

Task = Callable[[NodeWorker, Channel, Event], R]
"""A method of NodeWorker, with its other arguments bound."""


@dataclass(frozen=True)
class NodeInfo:
    """The node that an actor runs on."""

    id: str
    name: str


class WorkerActor:
    """The class that Ray instantiates on a node. The coordinator calls it through an ActorHandle."""

    def __init__(self, version: str, store_name: str, excludes: bytes) -> None:
        if version != __version__:
            raise RuntimeError(f"The node {socket.gethostname()} has Ramet {__version__}.")
        self._store_name = store_name
        self._excludes = excludes
        self._workers: dict[str, NodeWorker] = {}
        """By run key. Each dimension of a run has its own."""
        self._channel = Channel()
        self._cancel = Event()
        _undo_rays_python_path()

    def node_info(self) -> NodeInfo:
        id = ray.get_runtime_context().get_node_id()
        return NodeInfo(id, f"{socket.gethostname()}/{id[:8]}")

    def run(self, task: Task[Any], run_key: str, traced: bool) -> Iterator[RemoteCall | Result[Any] | None]:
        """Yield None once the task can be cancelled, then its calls to the coordinator, and last its result."""
        self._channel = Channel()
        self._cancel = Event()
        tracing.relay_to(RemoteTraceSink(self._channel) if traced else None)
        yield None
        yield from self._channel.stream(lambda: self._perform(task, run_key))

    def reply(self, id: str, result: Result[Any]) -> None:
        self._channel.deliver(id, result)

    def cancel(self) -> None:
        self._cancel.set()

    def close(self) -> None:
        self._cancel.set()
        self._store.close()

    def _perform(self, task: Task[R], run_key: str) -> R:
        if run_key not in self._workers:
            self._workers[run_key] = NodeWorker(run_key, self._store, self._channel)
        return task(self._workers[run_key], self._channel, self._cancel)

    @cached_property
    def _store(self) -> NodeStore:
        """The node's store, opened in the first task so that an error is not wrapped in Ray's actor error."""
        store = NodeStore(self._store_name, self._excludes)
        tempfile.tempdir = str(store.own)  # so that the sandbox hides it from other actors' programs
        return store


def _undo_rays_python_path() -> None:
    """Remove the job's `working_dir`, which Ray added, from PYTHONPATH, so that child processes do not inherit it."""
    paths = os.environ.pop("PYTHONPATH", "").split(os.pathsep)
    if own := [path for path in paths if path and Path(path).resolve() != Path.cwd()]:
        os.environ["PYTHONPATH"] = os.pathsep.join(own)
