"""Telling from a failed program's output whether the sandbox refused it something, and which key would allow that."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from ramet.records.sandbox import Policy, Sandbox
from ramet.workspace.sandbox.access import rule_for
from ramet.workspace.sandbox.probe import CANNOT_MOVE
from ramet.workspace.sandbox.registry import limits_of

_REFUSED = re.compile(r"read-only file system|permission denied|not permitted|\b(EROFS|EACCES|EPERM)\b", re.IGNORECASE)
_MISSING = re.compile(r"no such file|not found|can(not|'t) open|does not exist|\bENOENT\b", re.IGNORECASE)
_OFFLINE = re.compile(
    r"network is unreachable|name resolution|resolve host|name or service not known|nodename nor servname"
    r"|dial (tcp|udp)|\b(EAI_AGAIN|ENETUNREACH|ENOTFOUND)\b",
    re.IGNORECASE,
)
_NOT_MOVED = re.compile(r"cross-device link|\bEXDEV\b", re.IGNORECASE)
_PATH = re.compile(r"""(?<=['"`])/[^'"`\n]+(?=['"`])|[^\s'"`:,()\[\]]*/[^\s'"`:,()\[\]]+""")
_LINES_BEFORE = 3
"""Cargo names the path this many lines above the reason."""
_MOST_PATHS = 50


def explain_denial(
    output: str, policy: Policy, backend: Sandbox, *, mounts: Collection[Path], own: Collection[Path]
) -> str:
    """One sentence on what the sandbox refused, or "". No key opens the paths in `own`, so they get no advice."""
    if CANNOT_MOVE in limits_of(backend) and _NOT_MOVED.search(output):
        return (
            f"On this kernel the sandbox ({backend.name}) lets no program rename a file into another folder. "
            'Install bubblewrap, or run without a sandbox: `sandbox.mode = "off"`.'
        )
    sandbox = backend.capabilities
    lines = output.splitlines()
    for refused, written in list(_failed_paths(lines))[:_MOST_PATHS]:
        path = Path(os.path.realpath(policy.cwd / written))
        access, rule = rule_for(policy, path)
        if access == "hidden" and sandbox.hides_files and rule not in own and os.access(rule, os.F_OK):
            return f"The sandbox hides {rule}. To let commands read it, list it in `sandbox.show`."
        if access != "readable" or not refused or not sandbox.confines_writes:
            continue
        if rule in mounts:
            return f"The sandbox refused a write to {path}, in a mount. To have `setup` make it, change `scope.mount`."
        existing = next(place for place in (path, *path.parents) if os.access(place, os.F_OK))
        is_program = os.access(path, os.X_OK) and path.is_file()  # such as the shell that reports the error
        if os.access(existing, os.W_OK) and not is_program and not any(map(path.is_relative_to, own)):
            folder = existing if existing.is_dir() else existing.parent
            return f"The sandbox refused a write to {path}. To allow it, list {folder} in `writable`."
    if sandbox.blocks_network and not policy.network and _OFFLINE.search(output):
        return "The sandbox allows this command no network. Download in `evaluator.setup`, or set `network = true`."
    return ""


def _failed_paths(lines: Sequence[str]) -> Iterator[tuple[bool, str]]:
    """The paths in error messages, last first, each with whether it was refused rather than missing."""
    for number in reversed(range(len(lines))):
        refused = bool(_REFUSED.search(lines[number]))
        if not refused and not _MISSING.search(lines[number]):
            continue
        for line in reversed(lines[max(0, number - _LINES_BEFORE) : number + 1]):
            if paths := _PATH.findall(line.replace("\0", " ")):
                yield from ((refused, path) for path in reversed(paths))
                break
