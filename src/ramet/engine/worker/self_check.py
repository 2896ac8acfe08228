"""The commands by which an agent has its edit screened and measured on train cases, or hands it in as one change.

The agent's sandbox has no private files, measuring slot or store, so each command only writes a request
to the call's scratch folder, and Ramet answers it from outside.
"""

import os
import shlex
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ramet.briefing.brief import describe_trial
from ramet.records.errors import Cancelled
from ramet.records.hand_in import HAND_IN_SCRIPT
from ramet.records.measurement import Measurement

_SCRIPT = "self-check.sh"
_LONGEST_REQUEST = 100_000
_POLL_SECONDS = 0.1
_OUT_OF_ORDER = "This command is out of order, through no fault of your edit. Finish without it.\n"
_ASK = """\
request=$(mktemp "${0%/*}/asked.XXXXXX") || exit 2
"""
_HAND_IN = """\
exec >&2
draft=$(mktemp "${0%/*}/draft.XXXXXX") || exit 2
request="${0%/*}/handed.${draft##*.}"
printf %s "$*" > "$draft" && mv "$draft" "$request" || exit 2
"""
_WAIT = """\
waited=0
until [ -e "$request.status" ]; do
    sleep 0.1
    waited=$((waited + 1))
    [ $((waited % 100)) -ne 0 ] || echo "still checking" >&2
done
cat "$request.answer"
exit "$(cat "$request.status")"
"""


def self_check_command(scratch: Path) -> str:
    return f"sh {shlex.quote(str(scratch / _SCRIPT))}"


def hand_in_command(scratch: Path) -> str:
    return f"sh {shlex.quote(str(scratch / HAND_IN_SCRIPT))}"


@contextmanager
def answering(
    scratch: Path,
    trial: Callable[[], Measurement | None],
    over: threading.Event,
    hand_in: Callable[[str], str | None] = lambda summary: "",
) -> Iterator[None]:
    """Answer requests while the block runs. `over` is set at its end, and must cancel a trial in progress."""
    # The folder is opened once, so that nothing the agent does to the folder can send Ramet's writes elsewhere.
    folder = os.open(scratch, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    faults: list[Exception] = []

    def check(_: str) -> tuple[str, int]:
        measured = trial()
        return describe_trial(measured), 0 if measured and measured.status == "ok" else 1

    def take(summary: str) -> tuple[str, int]:
        refusal = hand_in(summary)
        return ("Handed in.\n", 0) if refusal is None else (f"Not handed in. {refusal}\n", 1)

    def answer(handler: Callable[[str], tuple[str, int]], body: str) -> tuple[str, int]:
        if not faults:
            try:
                return handler(body)
            except Exception as error:
                faults.append(error)
        return _OUT_OF_ORDER, 2  # the agent is being paid for, so it must not be left waiting

    def serve() -> None:
        with suppress(Cancelled):
            while not over.wait(_POLL_SECONDS):
                for request, body in _requests(folder):
                    text, status = answer(check if request.startswith("asked.") else take, body)
                    _write(folder, f"{request}.answer", text)
                    _write(folder, f"{request}.status", str(status))

    _write(folder, _SCRIPT, _ASK + _WAIT)
    _write(folder, HAND_IN_SCRIPT, _HAND_IN + _WAIT)
    thread = threading.Thread(target=serve, daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()
        os.close(folder)
    if faults:
        raise faults[0]


def _requests(folder: int) -> Iterator[tuple[str, str]]:
    """Remove each request from the open folder, and yield its name and its text."""
    with suppress(OSError):
        for name in sorted(os.listdir(folder)):
            if name.startswith(("asked.", "handed.")) and name.count(".") == 1:
                with suppress(OSError):
                    body = _read(folder, name)
                    os.unlink(name, dir_fd=folder)
                    yield name, body


def _read(folder: int, name: str) -> str:
    """The start of a file in the open folder. Empty for a link, which could lead out of the agent's sandbox."""
    with suppress(OSError):
        file = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        try:
            return os.read(file, _LONGEST_REQUEST).decode(errors="replace")
        finally:
            os.close(file)
    return ""


def _write(folder: int, name: str, text: str) -> None:
    """Write a file atomically in the open folder. Errors are ignored, since the agent may have changed the folder."""
    draft = f".draft-{os.urandom(8).hex()}"
    with suppress(OSError):
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644, dir_fd=folder), "wb") as file:
            file.write(text.encode(errors="replace"))
        os.replace(draft, name, src_dir_fd=folder, dst_dir_fd=folder)
