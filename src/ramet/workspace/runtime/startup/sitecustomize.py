"""Python's start-up hook in Ramet's children: redirects imports from the checkout to the workspace, and profiles.

It is on PYTHONPATH only if the sandbox cannot remap paths, a profile is wanted, or seeds are to be shifted.
It runs in the user's interpreter and inside timed commands, so it imports as little as it can.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import FrameType, ModuleType

_SAMPLE_SECONDS = 0.002


def _moved(path: str) -> str:
    """The workspace's version of a path in the user's checkout."""
    checkout = os.environ["RAMET_CHECKOUT"] + "/"
    workspace = os.environ["RAMET_WORKSPACE"] + "/"
    if not (path + "/").startswith(checkout) or (path + "/").startswith(workspace):
        return path
    rest = path[len(checkout) :]
    if rest.startswith(".ramet/"):  # a seat has reinstalled the project from its own workspace
        rest = (rest + "/").partition("/tree/")[2]
    mounts = os.environ["RAMET_MOUNTS"].split(os.pathsep)
    if any(mount and (rest + "/").startswith(mount + "/") for mount in mounts):
        return path
    return os.path.normpath(workspace + rest)


class _EditableInstalls:
    """An import finder that redirects modules found by editable installs from the checkout to the workspace."""

    @classmethod
    def find_spec(
        cls, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        for finder in sys.meta_path:
            search = None if finder is cls else getattr(finder, "find_spec", None)
            spec: ModuleSpec | None = search(name, path, target) if search else None
            if spec and spec.origin and _moved(spec.origin) != spec.origin:
                from importlib.util import spec_from_file_location

                return spec_from_file_location(name, _moved(spec.origin))
            if spec:
                return spec
        return None


def _profile(folder: str, root: str) -> None:
    """Start a CPU-time sampling profiler for code under `root`, which saves its stacks in `folder` at exit."""
    import atexit
    import signal
    import time

    stacks: dict[tuple[tuple[str, int], ...], float] = {}
    last = time.process_time()

    def sample(_: int, frame: FrameType | None) -> None:
        nonlocal last
        lines: dict[str, int] = {}  # the innermost line of each file, since no other can be charged
        while frame:
            lines.setdefault(frame.f_code.co_filename, frame.f_lineno or _last_line(frame))
            frame = frame.f_back
        files = ((os.path.abspath(name), line) for name, line in lines.items() if not name.startswith("<"))
        stack = tuple((file, line) for file, line in files if file.startswith(root))
        stacks[stack] = stacks.get(stack, 0.0) + time.process_time() - last
        last = time.process_time()

    def save() -> None:
        import json

        signal.setitimer(signal.ITIMER_PROF, 0)
        rows = [([(file, line, "", 0) for file, line in stack], seconds) for stack, seconds in stacks.items()]
        try:
            with open(os.path.join(folder, f"{os.getpid()}.json"), "w") as output:
                json.dump(rows, output)
        except OSError:
            return

    signal.signal(signal.SIGPROF, sample)
    signal.setitimer(signal.ITIMER_PROF, _SAMPLE_SECONDS, _SAMPLE_SECONDS)
    atexit.register(save)
    for name in ("execv", "execve"):
        setattr(os, name, _without_timer(getattr(os, name)))


def _last_line(frame: FrameType) -> int:
    """The line before the running instruction, for one that has none itself, such as the jump at a loop's end."""
    lines = [line for start, _, line in frame.f_code.co_lines() if line and start <= frame.f_lasti]
    return lines[-1] if lines else 0


def _without_timer(replace_process: object) -> object:
    """Wrap an exec function to stop the profiling timer, which would survive the exec and kill the new program."""
    import signal

    def call(*arguments: object) -> None:
        signal.setitimer(signal.ITIMER_PROF, 0)
        assert callable(replace_process)
        replace_process(*arguments)

    return call


def _load_the_shadowed_module() -> None:
    """Import the user's own `sitecustomize`, which this file would otherwise hide."""
    here = os.path.dirname(__file__)
    sys.path[:] = [entry for entry in sys.path if entry != here]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = this


if "RAMET_CHECKOUT" in os.environ:
    sys.path[:] = [_moved(entry) for entry in sys.path]
    sys.meta_path.insert(0, _EditableInstalls)
if "RAMET_PROFILE" in os.environ:
    _profile(os.environ["RAMET_PROFILE"], os.environ["RAMET_PROFILE_ROOT"] + "/")
if "RAMET_SEED_SHIFT" in os.environ:
    __import__("ramet_reseed").install()
if "RAMET_LINES" in os.environ:
    __import__("ramet_lines").install()
if "RAMET_CALLS" in os.environ:
    __import__("ramet_calls")
_load_the_shadowed_module()
