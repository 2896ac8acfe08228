"""Which direction a proposal gets, so that the seats that work at the same time try different things."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from ramet.records.direction import Direction
from ramet.records.measurement import Hotspot
from ramet.records.target import Place
from ramet.records.ticket import Ticket

_APPROACHES = (
    "Replace the present algorithm or method by another.",
    "Represent or organise the information in another way.",
    "Start from the inputs that are handled worst.",
    "Remove or simplify what is not needed.",
    "Refine what already works: its parameters, order and details.",
    "Bring in the best known technique from the literature on such problems.",
    "Find an assumption that the present solution rests on, and drop it.",
    "Take an approach that others are unlikely to think of.",
)
_FREE = "Try whatever you judge most promising."
_WEIGHT_OF_FREE = 0.02
_WEIGHT_OF_APPROACH = 0.005
_FADE = 0.5
_MOST_FUNCTIONS = 12
_LEAST_SHARE = 0.03
_LEAST_SHARE_OF_HOTTEST = 0.1
_ALIKE_WITHIN = 3


@dataclass(frozen=True)
class Given:
    """A direction that another proposal got."""

    direction: Direction
    is_open: bool
    is_in_parent: bool
    """Whether the files that the new proposal starts from have that proposal's change."""
    said: str = ""
    """The summaries of its changes, if it has ended. Its author may have left the direction, or gone beyond it."""

    def covers(self, option: Direction) -> bool:
        """Whether that proposal works on what `option` suggests."""
        text = f"{self.direction.text} {self.said}" if self.direction.source == "idea" else self.said
        return self.direction.key == option.key or names_function_of(text, option)


def from_profile(hotspots: Sequence[Hotspot], *, coarse: bool) -> list[Direction]:
    """A direction for each function that is worth a call, the hottest first.

    With `coarse`, functions of like shares count as equal, so that separate profiles rank them alike.
    """
    spots = [spot for spot in hotspots if spot.function][:_MOST_FUNCTIONS]
    hottest = max((spot.share for spot in spots), default=0.0)
    found = []
    for spot in spots:
        if spot.share < max(_LEAST_SHARE, _LEAST_SHARE_OF_HOTTEST * hottest):
            continue
        weight = spot.share
        if coarse:
            weight = _ALIKE_WITHIN ** -int(math.log(hottest / spot.share, _ALIKE_WITHIN))
        place = Place(spot.file, spot.function)
        found.append(Direction("profile", f"Make {place} cheaper, or call it less.", str(place), place, weight))
    return sorted(found, key=lambda direction: (-direction.weight, direction.key))


def choose(ticket: Ticket, leads: Sequence[Direction], given: Sequence[Given], *, is_alone: bool) -> Direction:
    """Choose among the `leads`, which come from the profile and the findings, and some general approaches.

    One that no open proposal has comes first. With several workers, each is then tried once before any is repeated.
    """

    def rank(option: Direction) -> tuple[int, bool, float]:
        same = [other for other in given if other.covers(option)]
        misses = 0
        for other in same:
            misses = 0 if other.is_in_parent else misses + 1
        return sum(other.is_open for other in same), bool(same) and not is_alone, -option.weight * _FADE**misses

    usable = [lead for lead in leads if ticket.target is None or lead.source != "profile"]
    return min([*usable, *_general(ticket, is_alone=is_alone)], key=rank)


def names_function_of(text: str, direction: Direction | None) -> bool:
    """Whether the direction comes from the profile, and the text has its function's name."""
    if not (direction and direction.source == "profile" and direction.place and direction.place.function):
        return False
    name = re.split(r"\.|::", direction.place.function)[-1]
    return name in text and name in re.findall(r"\w+", text)


def _general(ticket: Ticket, *, is_alone: bool) -> list[Direction]:
    """The directions that need no evidence. A ticket whose task names an approach gets no second one."""
    place = ticket.target.place if ticket.target else None
    where = f"Work on {place}. " if place else ""
    text = where + (f"Restructure by the move `{ticket.move}`." if ticket.move else _FREE)
    found = [Direction("free", text, text, place, _WEIGHT_OF_FREE)]
    if not is_alone and ticket.move is None and ticket.angle is None:
        found += [Direction("approach", where + each, where + each, place, _WEIGHT_OF_APPROACH) for each in _APPROACHES]
    return found
