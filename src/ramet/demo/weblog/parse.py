"""Reading log lines."""

from typing import NamedTuple


class Hit(NamedTuple):
    visitor: str
    page: str
    size: int


def parse_log(text):
    """The hits in a log whose lines are: visitor, page, bytes sent."""
    hits = []
    for line in text.splitlines():
        if line and not line.startswith("#"):
            visitor, page, size = line.split()
            hits.append(Hit(visitor, page, int(size)))
    return hits
