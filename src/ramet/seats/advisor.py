"""Seats that can answer a question in text, and seats that consult them."""

from collections.abc import Mapping
from threading import Event
from typing import Protocol, runtime_checkable

from ramet.records.seat import SeatInfo
from ramet.seats.model.completion import Completion


@runtime_checkable
class Advisor(Protocol):
    def launch(self) -> SeatInfo: ...

    def complete(self, prompt: str, cancel: Event, timeout: float, usd: float | None = None) -> Completion:
        """One reply that costs at most `usd`. Raises ModelFault."""


@runtime_checkable
class Consults(Protocol):
    def meet(self, advisors: Mapping[str, Advisor]) -> None:
        """Called once before `launch`, with the run's `model` and `embedded` seats by name."""
