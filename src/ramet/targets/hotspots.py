"""Summing a profile's samples into the hottest editable functions and lines.

A candidate can forge its profile. So only numbers are taken from one, and all text comes from the editable files.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from ramet.evaluation.profiles.base import Sample
from ramet.records.measurement import HotLine, Hotspot
from ramet.targets.frames import Locator

_MOST_FUNCTIONS = 50
_MOST_LINES = 10
_SMALLEST_LINE_SHARE = 0.005
_LONGEST_LINE = 160


def find_hotspots(samples: Iterable[Sample], total: float, locator: Locator, project: str) -> tuple[Hotspot, ...]:
    """Charge each sample to the innermost editable frame of its stack. Shares are parts of `total`."""
    shares: defaultdict[tuple[str, str, int], defaultdict[int, float]] = defaultdict(lambda: defaultdict(float))
    for stack, cost in samples:
        location = next(filter(None, map(locator.locate, stack)), None)
        if location is None or cost <= 0:
            continue
        key = (location.path, "", 0)
        if location.function:
            key = (location.path, location.function.name, location.function.lines[0])
        shares[key][location.line] += cost / total
    hotspots = []
    for key in sorted(shares, key=lambda key: -sum(shares[key].values()))[:_MOST_FUNCTIONS]:
        path, function, first_line = key
        lines = tuple(_hot_lines(shares[key], locator, path))
        hotspots.append(Hotspot(path.removeprefix(project), function, first_line, sum(shares[key].values()), lines))
    return tuple(hotspots)


def _hot_lines(shares: Mapping[int, float], locator: Locator, path: str) -> Iterator[HotLine]:
    source = locator.source(path)
    texts = source.plain.split("\n") if source else []
    numbers = [number for number in shares if 0 < number <= len(texts) and shares[number] >= _SMALLEST_LINE_SHARE]
    for number in sorted(numbers, key=lambda number: -shares[number])[:_MOST_LINES]:
        yield HotLine(number, texts[number - 1].strip()[:_LONGEST_LINE], shares[number])
