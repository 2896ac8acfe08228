"""Numbers as programs print them."""

import re

from ramet.records import limits
from ramet.records.measurement import BadResult, Output

_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]|\x1b\(B|\ufeff")
_PLAIN = re.compile(r"[-+]?((\d+(_\d+)*\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf|infinity)", re.ASCII)
# "1,234" is left out: in much of the world it is a little over one.
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}((,\d{3}){2,}(\.\d+)?|,\d{3}\.\d+)", re.ASCII)
_FORTRAN_EXPONENT = re.compile(r"(?<=[\d.])d(?=[-+]?\d)")


def printed_lines(output: Output) -> list[str]:
    """Standard output without colours. A carriage return ends a line too, as it does under a progress bar."""
    lines = re.split(r"\r\n|\r|\n", _ESCAPES.sub("", output.stdout.decode(errors="replace")))
    begins_midway = len(output.stdout) >= limits.OUTPUT_TAIL_BYTES
    return lines[begins_midway:]


def printed_number(text: str, line: str) -> float:
    """It may be infinite or NaN. `line` is shown if there is more than one way to read it."""
    word = _FORTRAN_EXPONENT.sub("e", text.strip().lower().replace("\u2212", "-").removesuffix("%").rstrip())
    if _PLAIN.fullmatch(word) or _GROUPED.fullmatch(word):
        return float(word.replace(",", ""))
    if re.fullmatch(r"[-+]?[\d.]*\d,\d[\d.,]*", word):
        problem = "is ambiguous, since a comma may mark thousands or decimals"
    elif re.match(r"[-+]?\.?\d", word):
        problem = "is ambiguous: it is more than a number, and a unit may change from run to run"
    else:
        problem = "is not a number"
    raise BadResult(f"{text.strip()[:60]!r} {problem}; the line is {line.strip()[:200]!r}")
