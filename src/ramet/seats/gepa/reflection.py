"""What the reflecting model is asked, and the new text in its reply."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ramet.records.seat import Brief
from ramet.seats.model.rendering import render

_FENCE = re.compile(r"(?m)^[ \t]*(`{3,})([^`\n]*)$")


def question(brief: Brief, path: str, text: str, rows: Sequence[Mapping[str, Any]], failure: str) -> str:
    values = {"brief": brief, "path": path, "text": text.rstrip("\n"), "rows": rows, "failure": failure}
    return render("ramet.seats.gepa", "reflect.md.j2", **values)


def new_text(reply: str, old: str) -> str | None:
    """The file in a reply, which ends with a newline if `old` does. A reply with no fence is all file."""
    reply = reply.replace("\r\n", "\n")
    fences = list(_FENCE.finditer(reply))
    if len(fences) == 1:
        return None
    body = reply[_opening(fences, old).end() + 1 : fences[-1].start()] if fences else reply.strip()
    return body.rstrip("\n") + "\n" * old.endswith("\n") if body.strip() else None


def _opening(fences: Sequence[re.Match[str]], old: str) -> re.Match[str]:
    """The fence that the last one closes. Models nest blocks without always lengthening the outer fence."""
    closing = fences[-1][1]
    alike = [fence for fence in fences if fence[1] == closing]
    labelled_inside = any(fence[2].strip() for fence in alike[1::2])
    nested = len(alike) % 2 or labelled_inside or closing in old
    return fences[0] if nested else alike[-2]
