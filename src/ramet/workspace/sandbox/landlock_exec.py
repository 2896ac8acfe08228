"""A script that restricts its own process as landlock.py tells it to, and then becomes the program.

    landlock_exec.py RULESET CALL:FILTER OWN:REST:PATH... -- PROGRAM...

It runs before every command, so it imports little. The Landlock packages on PyPI would triple its start-up time.
"""

import ctypes
import os
import struct
import sys
import time

_CREATE_RULESET = 444
_ADD_RULE = 445
_RESTRICT_SELF = 446
_RIGHTS_OF_FILES = 1 << 1 | 1 << 2 | 1 << 14 | 1 << 16
_NO_NEW_PRIVILEGES = 38
_CAPABILITIES_VERSION = 0x20080522
_SET_FILTER = 1
_KEEP_SPECULATION = 4
"""Without this flag, kernels before 5.16 slow a filtered process down with defences against Spectre."""
_SIGPIPE = 13
_SIGXFSZ = 25

_libc = ctypes.CDLL(None, use_errno=True)
_long = ctypes.c_long


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def _allow(ruleset: int, path: str, rights: int) -> None:
    try:
        target = os.open(path, os.O_PATH | os.O_NOFOLLOW)
    except OSError:
        return
    for each in (rights, rights & _RIGHTS_OF_FILES):  # the first is refused unless the path is a folder
        if _libc.syscall(_long(_ADD_RULE), _long(ruleset), _long(1), struct.pack("=Qi", each, target), None) == 0:
            break
    os.close(target)


def _restrict_files(attributes: bytes, grants: list[str]) -> None:
    ruleset = _checked(_libc.syscall(_long(_CREATE_RULESET), attributes, _long(len(attributes)), None))
    rows = [grant.split(":", 2) for grant in grants]
    listed = {path for _, _, path in rows}
    for own, rest, path in rows:
        if int(own):
            _allow(ruleset, path, int(own))
        if int(rest) and os.access(path, os.R_OK):
            for entry in os.scandir(path):
                if entry.path not in listed:
                    _allow(ruleset, entry.path, int(rest))
    _checked(_libc.syscall(_long(_RESTRICT_SELF), _long(ruleset), None))


def _restrict_calls(call: str, program: bytes) -> None:
    if program:
        steps = ctypes.create_string_buffer(program)
        header = struct.pack("HP", len(program) // 8, ctypes.addressof(steps))
        _checked(_libc.syscall(_long(int(call)), _long(_SET_FILTER), _long(_KEEP_SPECULATION), header))


def _main() -> None:
    end = sys.argv.index("--")
    attributes, call_filter, *grants = sys.argv[1:end]
    argv = sys.argv[end + 1 :]

    # Python has ignored these two signals, and may have set LC_CTYPE. The program must inherit neither.
    for number in (_SIGPIPE, _SIGXFSZ):
        _libc.signal(number, None)
    with open("/proc/self/environ", "rb") as file:
        env = dict(entry.partition(b"=")[::2] for entry in file.read().split(b"\0") if entry)

    _checked(_libc.prctl(_NO_NEW_PRIVILEGES, _long(1), None, None, None))
    _restrict_files(bytes.fromhex(attributes), grants)
    call, _, program = call_filter.partition(":")
    _restrict_calls(call, bytes.fromhex(program))
    # Root's capabilities would let a program read other processes' memory in spite of Landlock.
    _checked(_libc.capset(ctypes.create_string_buffer(struct.pack("Ii", _CAPABILITIES_VERSION, 0)), bytes(24)))
    if report := env.pop(b"RAMET_START_FD", None):  # see `Command.reports_start`
        os.write(int(report), f"{time.monotonic()} {time.process_time()}".encode())
        os.close(int(report))
    try:
        os.execvpe(argv[0], argv, env)
    except OSError as error:
        print(f"{argv[0]}: {error.strerror}", file=sys.stderr)
        sys.exit(127)


if __name__ == "__main__":
    try:
        _main()
    except OSError as failure:
        sys.exit(f"landlock: {failure}")
