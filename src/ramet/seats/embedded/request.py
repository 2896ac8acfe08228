"""What the model is asked to write."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Request:
    turns: tuple[str, ...]
    """The user's and the model's in turn. All but the last are computed once and remembered."""
    max_tokens: int
    temperature: float
    seed: int
    samples: int = 1
    opening: str = ""
    """How the reply must begin. If that is inside a code block, the reply ends with the block."""
