"""Terminal output. Text from users and seats is never read as markup or sent as control codes."""

import errno
import json
import os
import sys
import traceback
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from rich.console import Console, RenderableType
from rich.text import Text

from ramet.records.errors import RametError, SetupError
from ramet.views.wording import printable
from ramet.workspace.shortages import shortage_behind

_PIPE_WIDTH = 10_000
_BAD_PATH = {
    errno.EACCES: "Check its permissions, and those of the folders above it.",
    errno.ENAMETOOLONG: "Use a shorter path.",
    errno.ELOOP: "Correct the link, which leads back to itself.",
}

_OUTCOME_STYLES = {
    "accepted": "green",
    "kept": "green",
    "undecided": "cyan",
    "stepping-stone": "cyan",
    "quarantined": "magenta",
    "failed-agent": "red",
    "failed-evaluation": "red",
    "failed-internal": "red",
}


def console(*, stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() else _PIPE_WIDTH
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, width=width)


def text(content: object, style: str = "") -> Text:
    """Make any value safe to print: colours are removed and control characters replaced."""
    return Text(printable(str(content)), style=style)


def first_line(content: str, most: int = 160) -> str:
    line = content.strip().partition("\n")[0].rstrip(":")
    return line if len(line) <= most else line[: most - 3] + "..."


def gist(reason: str) -> str:
    """The first line of a reason. If that line only introduces a program's output, the output's last line too."""
    head, *rest = reason.strip().splitlines() or [""]
    return first_line(f"{head} {rest[-1].strip()}" if rest and head.endswith(":") else head, 140)


def outcome(name: str) -> Text:
    return text(name, _OUTCOME_STYLES.get(name, "yellow"))


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 5400:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"


def dollars(usd: float | None) -> str:
    if usd is None:
        return "cost unknown"
    return f"${usd:.2f}" if usd >= 0.1 or usd == 0 else f"${usd:.4f}"


def some(names: Iterable[str], most: int | None = 8) -> str:
    """Join the first `most` names with commas, and count the rest."""
    listed = list(names)
    more = f" and {len(listed) - most} more" if most and len(listed) > most else ""
    return ", ".join(listed[:most]) + more if listed else "none"


def emit(document: Mapping[str, Any], lines: Iterable[RenderableType], as_json: bool) -> None:
    """Print the document as JSON, or else the lines."""
    if as_json:
        print(json.dumps(document, indent=2))
        return
    out = console()
    for line in lines:
        if isinstance(line, Text) or out.is_terminal:
            out.print(line, soft_wrap=isinstance(line, Text))
        else:  # a table pads its last column
            for row in out.render_lines(line, pad=False):
                out.print("".join(segment.text for segment in row).rstrip(), soft_wrap=True)


def print_error(error: RametError) -> None:
    out = console(stderr=True)
    out.print(text("error: ", "bold red") + text(error.cause), soft_wrap=True)
    if error.fix:
        out.print(text("fix: ", "bold") + text(error.fix), soft_wrap=True)


def _unusable_path(error: Exception) -> SetupError | None:
    """Turn an OS error that a path of the user's caused into a SetupError. None for any other error."""
    if isinstance(error, RuntimeError) and isinstance(error.__context__, OSError):
        error = error.__context__  # as `Path.resolve` reports a loop of links
    if not isinstance(error, OSError):
        return None
    try:
        Path.cwd()
    except FileNotFoundError:
        return SetupError("The current folder no longer exists.", "Change to your repository.")
    if isinstance(error.filename, str | bytes) and error.errno in _BAD_PATH:
        path = first_line(os.fsdecode(error.filename), 300)
        return SetupError(f"{path} cannot be used: {error.strerror}.", _BAD_PATH[error.errno])
    return None


def report_failure(error: Exception, *, as_json: bool) -> int:
    """Print an error that ends the command, and return the exit status."""
    error = shortage_behind(error) or _unusable_path(error) or error
    if not isinstance(error, RametError):
        traceback.print_exception(error)
        error = RametError(f"A fault in Ramet: {type(error).__name__}: {error}", "Please report the trace above.")
    print_error(error)
    if as_json:
        print(json.dumps({"error": error.cause, "fix": error.fix or None}))
    return error.exit_status
