"""Which seat gets the next ticket."""

from dataclasses import dataclass, field


@dataclass
class SeatRecord:
    """A seat's settled tickets."""

    tries: int = 0
    accepted: int = 0
    gains: list[float] = field(default_factory=list)
    """Each measured gain over a rival, on the first objective."""
    usd: float = 0.0
    seconds: float = 0.0
    dearest_call: float | None = None
