"""The Landlock back end, which needs no namespaces and no privileges.

Each version of Landlock (its ABI) enforces more. Linux 5.15 has ABI 1, and Linux 6.8 has ABI 4.
"""

import ctypes
import os
import struct
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from ramet.records.sandbox import Capabilities, Policy
from ramet.workspace.sandbox import seccomp
from ramet.workspace.sandbox.devices import accelerators
from ramet.workspace.sandbox.path_rules import path_rules

_WRAPPER = Path(__file__).with_name("landlock_exec.py")
_CREATE_RULESET = 444

# Listing a folder is left free. A right covers all that lies below, so / and the home folder could not be listed.
_WRITE_FILE = 1 << 1
_READ_FILE = 1 << 2
_MAKE_AND_REMOVE = (1 << 13) - (1 << 4)
_MOVE = 1 << 13
_TRUNCATE = 1 << 14
_CONNECT = 1 << 16
_FIRST_ABI = {_WRITE_FILE | _READ_FILE | _MAKE_AND_REMOVE: 1, _MOVE: 2, _TRUNCATE: 3, _CONNECT: 9}
_EVERYTHING = sum(_FIRST_ABI)
_RIGHTS = {"hidden": 0, "readable": _READ_FILE | _CONNECT, "writable": _EVERYTHING, "shared": _EVERYTHING - _CONNECT}
_READ_AND_WRITE = _READ_FILE | _WRITE_FILE | _TRUNCATE

_FIRST_ABI_WITH_SCOPES = 6
_SCOPE_ABSTRACT_SOCKETS = 1 << 0
_SCOPE_SIGNALS = 1 << 1
_USUAL_DEVICES = ("null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts")


class Landlock:
    """Runs a program through a wrapper that restricts itself with Landlock and seccomp, then becomes the program."""

    name = "landlock"
    platform = "linux"
    reports_start = True
    limits = (
        "programs share /tmp and /dev/shm with the machine",
        "a program without the network has no loopback either",
    )

    @property
    def abi(self) -> int:
        """The version of Landlock to use. Below 1 if the kernel has none."""
        return _kernel_abi()

    @property
    def capabilities(self) -> Capabilities:
        has_filter = seccomp.architecture() is not None
        return Capabilities(
            confines_writes=has_filter or self.abi >= _FIRST_ABI[_TRUNCATE],
            hides_files=True,
            blocks_network=has_filter,
            isolates_processes=self.abi >= _FIRST_ABI_WITH_SCOPES,
        )

    def why_unavailable(self) -> str | None:
        if sys.platform != "linux":
            return "Landlock exists only on Linux"
        if self.abi < 1:
            return "Landlock needs Linux 5.13 or newer, and is missing or switched off here"
        return None

    def wrap(self, argv: Sequence[str], policy: Policy) -> Sequence[str]:
        handled = sum(rights for rights, first in _FIRST_ABI.items() if self.abi >= first)
        scopes = 0
        if self.abi >= _FIRST_ABI_WITH_SCOPES:
            scopes = _SCOPE_SIGNALS if policy.network else _SCOPE_SIGNALS | _SCOPE_ABSTRACT_SOCKETS
        ruleset = struct.pack("QQQ", handled, 0, scopes)

        call_filter = "0:"
        if machine := seccomp.architecture():
            program = seccomp.build_filter(machine, network=policy.network, truncation=bool(handled & _TRUNCATE))
            call_filter = f"{machine.seccomp}:{program.hex()}"

        rules = _machine_rules() | {path: _RIGHTS[access] for path, access in path_rules(policy).items()}
        grants = _grants({path: rights & handled for path, rights in rules.items()})
        return [sys.executable, "-I", "-S", str(_WRAPPER), ruleset.hex(), call_filter, *grants, "--", *argv]


@cache
def _kernel_abi() -> int:
    if sys.platform != "linux":
        return 0
    return int(ctypes.CDLL(None).syscall(ctypes.c_long(_CREATE_RULESET), None, ctypes.c_long(0), ctypes.c_long(1)))


def _machine_rules() -> dict[Path, int]:
    """The rights to what a policy does not list."""
    # /dev is closed because a disk's device would give away hidden files, and /tmp has sockets such as tmux's.
    rules = {Path("/"): _RIGHTS["readable"], Path("/dev"): 0, Path("/dev/shm"): _READ_FILE, Path("/tmp"): _READ_FILE}
    for device in (*(Path("/dev", name) for name in _USUAL_DEVICES), *accelerators()):
        rules[device] = _READ_AND_WRITE
    # CUDA names its threads through /proc. But outside a container, root could change the kernel's settings there.
    if not os.access("/proc/sys/kernel/core_pattern", os.W_OK):
        rules[Path("/proc")] = _READ_AND_WRITE
    return rules


def _grants(rules: dict[Path, int]) -> list[str]:
    """The wrapper's arguments for these rights, as `OWN:REST:PATH`.

    Landlock can only allow, and a right covers all that lies below. So a folder gets only the rights that hold
    throughout it (OWN), and its entries that lead to no rule get theirs one by one (REST).
    """
    throughout: dict[Path, int] = {}
    for path, rights in rules.items():
        for folder in (path, *path.parents):
            throughout[folder] = throughout.get(folder, rights) & rights
    intended: dict[Path, int] = {}
    grants = []
    for path in sorted(throughout):
        intended[path] = rules[path] if path in rules else intended[path.parent]
        own = throughout[path] & intended[path]
        rest = 0 if own == intended[path] else intended[path]
        grants.append(f"{own}:{rest}:{path}")
    return grants
