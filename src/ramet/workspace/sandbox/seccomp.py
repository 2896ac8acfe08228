"""A seccomp filter for what Landlock leaves open: the network, and truncating files on old kernels.

Landlock's own network rules need Linux 6.7, and there cover only TCP. libseccomp is not used, because slim container
images lack it.
"""

import errno
import os
import platform
import socket
import struct
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Architecture:
    """The kernel's number for a kind of processor, and the numbers of its system calls."""

    id: int
    seccomp: int
    socket: int
    truncate: int
    opens: dict[int, int]
    """The calls that open a file, each with the position of its flags."""


_ARCHITECTURES = {
    "x86_64": Architecture(0xC000003E, seccomp=317, socket=41, truncate=76, opens={2: 1, 257: 2}),
    "aarch64": Architecture(0xC00000B7, seccomp=277, socket=198, truncate=45, opens={56: 2}),
}
_IO_URING_SETUP = 425
_OPENAT2 = 437
_FIRST_X32_CALL = 0x40000000

_LOAD = 0x20
_AND = 0x54
_IF_EQUAL = 0x15
_IF_AT_LEAST = 0x35
_RETURN = 0x06
_CALL_OFFSET = 0
_ARCHITECTURE_OFFSET = 4
_ARGUMENTS_OFFSET = 16
_ALLOW = 0x7FFF0000
_FAIL = 0x00050000
_KILL = 0x80000000


def architecture() -> Architecture | None:
    """This machine's architecture. None if there is no filter for it."""
    return _ARCHITECTURES.get(platform.machine())


def build_filter(machine: Architecture, *, network: bool, truncation: bool) -> bytes:
    """A BPF program that refuses whichever of the two is not allowed. Empty if both are."""
    if network and truncation:
        return b""
    program = [
        # A 32-bit program numbers its calls otherwise, and would get past the rules below.
        _step(_LOAD, _ARCHITECTURE_OFFSET),
        _step(_IF_EQUAL, machine.id, skip_if_true=1),
        _step(_RETURN, _KILL),
        _step(_LOAD, _CALL_OFFSET),
        _step(_IF_AT_LEAST, _FIRST_X32_CALL, skip_if_false=1),
        _step(_RETURN, _FAIL | errno.ENOSYS),
        # io_uring opens files and sockets unseen by a filter. Its users fall back on ordinary calls.
        *_refuse(_IO_URING_SETUP, errno.ENOSYS),
    ]
    if not network:
        local = (socket.AF_UNIX, socket.AF_NETLINK)
        program += _by_argument(machine.socket, 0, 0xFFFFFFFF, local, _ALLOW, _FAIL | errno.ENETUNREACH)
    if not truncation:
        program += _refuse(machine.truncate, errno.EACCES)
        program += _refuse(_OPENAT2, errno.ENOSYS)  # its flags are in memory, which a filter cannot read
        not_writing = (os.O_TRUNC | os.O_RDONLY, os.O_TRUNC | os.O_ACCMODE)
        for call, position in machine.opens.items():
            program += _by_argument(
                call, position, os.O_TRUNC | os.O_ACCMODE, not_writing, _FAIL | errno.EACCES, _ALLOW
            )
    return b"".join([*program, _step(_RETURN, _ALLOW)])


def _refuse(call: int, error: int) -> list[bytes]:
    return [_step(_IF_EQUAL, call, skip_if_false=1), _step(_RETURN, _FAIL | error)]


def _by_argument(call: int, position: int, mask: int, values: Sequence[int], listed: int, other: int) -> list[bytes]:
    """Answer `call` with `listed` if its masked argument is one of `values`, and else with `other`."""
    steps = [_step(_LOAD, _ARGUMENTS_OFFSET + 8 * position), _step(_AND, mask)]
    for value in values:
        steps += [_step(_IF_EQUAL, value, skip_if_false=1), _step(_RETURN, listed)]
    steps.append(_step(_RETURN, other))
    return [_step(_IF_EQUAL, call, skip_if_false=len(steps)), *steps]


def _step(code: int, value: int, *, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, skip_if_true, skip_if_false, value)
