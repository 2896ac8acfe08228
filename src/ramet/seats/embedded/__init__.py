"""The `embedded` seat: a small model that runs on this machine and needs no key."""

from ramet.seats.embedded.seat import EmbeddedSeat

__all__ = ["EmbeddedSeat"]
