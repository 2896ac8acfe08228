"""Randomness that repeats: every choice is derived from a seed and a label."""

import hashlib
import random
from collections.abc import Sequence


def derive(seed: int, *labels: object) -> int:
    """A seed that fits a signed 32-bit integer, as most programs expect."""
    digest = hashlib.sha256(repr((seed, *labels)).encode()).digest()
    return int.from_bytes(digest[:4]) >> 1


def generator(seed: int, *labels: object) -> random.Random:
    return random.Random(derive(seed, *labels))


def minibatch(cases: Sequence[str], size: int, number: int, seed: int) -> tuple[str, ...]:
    """The numbered batch of an endless series of epochs, each a shuffle of all cases."""
    if len(cases) <= size:
        return tuple(cases)
    epoch, position = divmod(number, -(-len(cases) // size))
    order = generator(seed, "epoch", epoch).sample(cases, len(cases))
    return tuple((order + order[:size])[position * size : (position + 1) * size])
