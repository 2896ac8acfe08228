"""Writing Markdown for GitHub, in which text from users and seats stays text."""

import re
from collections.abc import Iterable, Sequence

from ramet.records.fences import fence
from ramet.ui.output import text
from ramet.views.wording import one_line

_MOST_ROWS = 20
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$]|^[-+=#]|(?<=^\d)[.)](?= )|(?<![^\W_])_|_(?![^\W_])")
_START_OF_A_LINK = re.compile(r"[@#](?=[\w\\])|:(?=//)|www(?=\.)|gh(?=-\d)", re.IGNORECASE)
_SIMPLE_CODE = re.compile(r"(?<!`)(`[^`|\\]+`)(?!`)")


def table(headers: Sequence[str], rows: Iterable[Sequence[object]], most: int = _MOST_ROWS) -> str:
    listed = list(rows)
    lines = [headers, ["---"] * len(headers), *listed[:most]]
    table = "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
    if len(listed) > most:
        table += f"\n\nand {len(listed) - most} more"
    return table


def plain(content: str) -> str:
    """Escape text so that it makes no markup or link on GitHub, mentions nobody and closes no issue."""
    return _escaped(one_line(content))


def prose(content: str) -> str:
    """Like `plain`, but words between backticks stay code, in which GitHub acts on nothing."""
    parts = _SIMPLE_CODE.split(one_line(content))
    return "".join(part if index % 2 else _escaped(part) for index, part in enumerate(parts))


def _escaped(line: str) -> str:
    # GitHub finds links after it has removed backslashes, so an invisible character must break those.
    return _START_OF_A_LINK.sub("\\g<0>\u2060", _MARKUP.sub(r"\\\g<0>", line))


def code_cell(content: str) -> str:
    """Code for a table. There a bar would end the cell even inside backticks."""
    return plain(content) if "|" in content else code(content)


def code(content: str) -> str:
    line = " ".join(text(content).plain.splitlines())
    if "`" in line:
        return f"{fence(line, 1)} {line} {fence(line, 1)}"
    return f"`{line}`"
