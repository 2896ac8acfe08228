"""Call candidate code in a child process that cannot reach the result, the clock or the private data.

    import ramet_isolate

    with ramet_isolate.Candidate("package.module") as candidate:
        answer = candidate.call("solve", problem)
        elapsed = candidate.seconds

Ramet puts this file on every evaluator's PYTHONPATH, so extend that variable rather than replace it. It needs only the
standard library: to run the evaluator by hand, copy this file beside it.

Arguments are pickled. A result must be plain data: numbers, text, bytes, lists, tuples, sets and dicts. Arrays become
lists. The child gets neither the seed nor the cases, and may write only to its own TMPDIR, RAMET_ARTIFACTS and /dev.

Landlock (Linux 5.13 or newer) confines the child, with or without a sandbox. Elsewhere only Python's own `open` is
refused the result and the private files: native code or another program gets past that.
"""

from __future__ import annotations

import contextlib
import importlib
import io
import json
import os
import pickle
import select
import shutil
import signal
import struct
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Iterator
from typing import Any, BinaryIO

__all__ = ["Candidate", "CandidateError"]

_COMPILER_CACHES = ("TRITON_CACHE_DIR", "TORCH_EXTENSIONS_DIR", "TORCHINDUCTOR_CACHE_DIR", "CUDA_CACHE_PATH")
# With the seed, a candidate could make the problem for itself and solve it before the clock starts.
_WITHHELD = ("RAMET_RESULT", "RAMET_CASES", "RAMET_CASE", "RAMET_ROWS", "RAMET_SPLIT", "RAMET_PRIVATE", "RAMET_SEED")
_LENGTH = struct.Struct("!Q")
_LARGEST_REPLY = 1 << 30


class CandidateError(Exception):
    """The candidate raised, died, ran out of time, or returned something other than plain data."""


class Candidate:
    """A module of the candidate's, imported in a child process that lives until `close`."""

    def __init__(self, module: str, timeout: float | None = None) -> None:
        """`timeout` limits the import and each call, in seconds."""
        self.seconds = 0.0
        """The duration of the last call as timed by this process, including the transfer of arguments and result."""
        self._timeout = timeout
        self._tmp = tempfile.mkdtemp()
        env = {name: value for name, value in os.environ.items() if name not in _WITHHELD}
        env.update((name, os.path.join(self._tmp, name.lower())) for name in _COMPILER_CACHES)
        self._child = subprocess.Popen(
            [sys.executable, os.path.abspath(__file__)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=env | {"TMPDIR": self._tmp},
            start_new_session=True,
        )
        try:
            self._ask({"module": module, "path": [*sys.path, os.getcwd()], **_limits(self._tmp)})
        except BaseException:
            self.close()
            raise

    def call(self, function: str, /, *arguments: Any, **keywords: Any) -> Any:
        """Call a function of the module. Arguments are pickled; the result must be plain data."""
        return self._ask((function, arguments, keywords))

    def close(self) -> None:
        if self._child.returncode is None:
            if "RAMET_PROFILE" in os.environ:  # the child saves its profile as it exits
                with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                    self._child.communicate(timeout=2)
            with contextlib.suppress(OSError):
                os.killpg(self._child.pid, signal.SIGKILL)
            with contextlib.suppress(BrokenPipeError):
                self._child.__exit__(None, None, None)
        shutil.rmtree(self._tmp, ignore_errors=True)

    def __enter__(self) -> Candidate:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _ask(self, request: object) -> Any:
        assert self._child.stdin is not None
        data = pickle.dumps(request)
        began = time.perf_counter()
        try:
            self._child.stdin.write(_LENGTH.pack(len(data)) + data)
            self._child.stdin.flush()
            (size,) = _LENGTH.unpack(self._read(_LENGTH.size, began))
            reply = self._read(size, began)
            self.seconds = time.perf_counter() - began
            worked, value = _PlainData(io.BytesIO(reply)).load()
        except Exception as error:
            self.close()
            reason = str(error)
            if isinstance(error, (OSError, ValueError)):
                reason = "its process has ended"
            raise CandidateError(f"The candidate gave no answer: {reason}") from None
        if worked is not True:
            raise CandidateError(str(value))
        return value

    def _read(self, size: int, began: float) -> bytes:
        assert self._child.stdout is not None
        if size > _LARGEST_REPLY:
            raise CandidateError("its result is over 1 GB")
        data = bytearray()
        while len(data) < size:
            left = None
            if self._timeout is not None:
                left = max(0.0, began + self._timeout - time.perf_counter())
            if not select.select([self._child.stdout], [], [], left)[0]:
                raise CandidateError(f"it took more than {self._timeout} s")
            if not (chunk := os.read(self._child.stdout.fileno(), min(size - len(data), 1 << 20))):
                raise BrokenPipeError
            data += chunk
        return bytes(data)


class _PlainData(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        """Refuse every class but `complex`. Any other could run the candidate's code in the evaluator's process."""
        if (module, name) == ("builtins", "complex"):
            return complex
        raise pickle.UnpicklingError(f"its result holds a {module}.{name}, which is not plain data")


def _limits(tmp: str) -> dict[str, list[str]]:
    """The child's path rules: it may write `writable`, and not read `hidden`, nor `covered` outside `uncovered`."""
    hidden = []
    env = os.environ
    if "RAMET_PRIVATE" in env:
        with open(env["RAMET_PRIVATE"]) as listing:
            hidden = json.load(listing)
    hidden += [env[name] for name in ("RAMET_RESULT", "RAMET_CASES", "RAMET_ROWS", "RAMET_PRIVATE") if name in env]
    # Without a sandbox the real checkout is in reach, and with it every other copy of the private files.
    checkout = [env["RAMET_CHECKOUT"]] if "RAMET_CHECKOUT" in env else []
    mounts = env.get("RAMET_MOUNTS", "").split(os.pathsep)
    inside = [os.path.join(top, mount) for top in checkout for mount in mounts if mount]
    lists = {
        "hidden": hidden,
        "covered": checkout,
        "uncovered": [env["RAMET_WORKSPACE"], sys.prefix, *inside] if checkout else [],
        "writable": [tmp, "/dev", *(env[name] for name in ("RAMET_ARTIFACTS", "RAMET_PROFILE") if name in env)],
    }
    return {name: [os.path.realpath(path) for path in paths] for name, paths in lists.items()}


def _serve() -> None:
    requests = os.fdopen(os.dup(0), "rb")
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # the evaluator's own standard output may carry the result
    request = _receive(requests)
    setup = pickle.loads(request)
    if not _confine_by_kernel(setup):
        _confine_by_audit(setup)
    sys.path[:] = setup["path"]  # only now, so that no file of the candidate's is imported unconfined
    module = None
    while request:
        try:
            if module is None:
                module = importlib.import_module(setup["module"])
                value = None
            else:
                function, arguments, keywords = pickle.loads(request)
                value = getattr(module, function)(*arguments, **keywords)
            reply = pickle.dumps((True, _plain(value)), 5)
        except BaseException:
            reply = pickle.dumps((False, traceback.format_exc()), 5)
        sys.stdout.flush()
        replies.write(_LENGTH.pack(len(reply)) + reply)
        replies.flush()
        request = _receive(requests) if module else b""


def _receive(requests: BinaryIO) -> bytes:
    """Read the evaluator's next request. Empty once the evaluator has gone."""
    header = requests.read(_LENGTH.size)
    return header and requests.read(_LENGTH.unpack(header)[0])


def _plain(value: Any) -> Any:
    """Convert a result to built-in types: arrays become lists, and subclasses of containers their base class."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, dict):
        return {_plain(key): _plain(item) for key, item in value.items()}
    for container in (list, tuple, set, frozenset):
        if isinstance(value, container):
            return container(item if type(item) in (int, float, str) else _plain(item) for item in value)
    return value


def _confine_by_kernel(setup: dict[str, Any]) -> bool:
    """Restrict this process with Landlock, which also binds native code and children. Return whether it worked."""
    if sys.platform != "linux":
        return False
    import ctypes

    create = 444
    add_rule = 445
    restrict = 446
    no_new_privileges = 38
    capabilities_version = 0x20080522
    write_file = 1 << 1
    read_file = 1 << 2
    make_and_remove = (1 << 13) - (1 << 4)  # bits 4 to 12
    move_between_folders = 1 << 13
    truncate = 1 << 14
    signal_scope = 1 << 1
    libc = ctypes.CDLL(None)
    number = ctypes.c_long
    version = libc.syscall(number(create), None, number(0), number(1))
    if version < 1:
        return False
    everything = write_file | read_file | make_and_remove
    if version >= 2:
        everything |= move_between_folders
    if version >= 3:
        everything |= truncate
    scopes = signal_scope if version >= 6 else 0
    attributes = struct.pack("QQQ", everything, 0, scopes)
    ruleset = libc.syscall(number(create), attributes, number(len(attributes)), number(0))
    closed = {*setup["hidden"], *setup["covered"]}
    readable = [path for root in ("/", *setup["uncovered"]) for path in _all_but(root, closed)]
    for paths, access in ((readable, read_file), (setup["writable"], everything)):
        for path in paths:
            with contextlib.suppress(OSError):
                target = os.open(path, os.O_PATH | os.O_NOFOLLOW)
                libc.syscall(number(add_rule), number(ruleset), number(1), struct.pack("=Qi", access, target), None)
                os.close(target)
    # Root's capabilities would let it read the evaluator's process in spite of Landlock.
    libc.capset(ctypes.create_string_buffer(struct.pack("Ii", capabilities_version, 0)), bytes(24))
    libc.prctl(no_new_privileges, number(1), number(0), number(0), number(0))
    return bool(ruleset >= 0 and libc.syscall(number(restrict), number(ruleset), number(0)) == 0)


def _all_but(root: str, hidden: set[str]) -> Iterator[str]:
    """The fewest paths that cover `root` and nothing hidden. Landlock can only allow, never deny."""
    ancestors = {path for secret in hidden for path in _ancestors(secret)}
    pending = [root]
    while pending:
        if (path := pending.pop()) in hidden:
            continue
        if path not in ancestors:
            yield path
        else:
            with contextlib.suppress(OSError):
                pending += [os.path.join(path, name) for name in os.listdir(path)]


def _ancestors(path: str) -> Iterator[str]:
    while path != (path := os.path.dirname(path)):
        yield path


def _confine_by_audit(setup: dict[str, Any]) -> None:
    """Refuse hidden files with an audit hook, where Landlock is missing. Native code or a new process gets past it."""
    closed = dict.fromkeys(setup["uncovered"], False) | dict.fromkeys([*setup["hidden"], *setup["covered"]], True)

    def refuse(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int):
            path = os.path.realpath(os.fsdecode(arguments[0]))
            listed = [each for each in (path, *_ancestors(path)) if each in closed]
            if listed and closed[listed[0]]:  # the deepest listed path decides
                raise PermissionError(13, "Permission denied", path)

    sys.addaudithook(refuse)


if __name__ == "__main__":
    _serve()
