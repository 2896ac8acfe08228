"""The `gepa` seat: the GEPA library, evolving one file as a string."""

from ramet.seats.gepa.seat import GepaSeat

__all__ = ["GepaSeat"]
