"""The problems and the blind author. A program is a set of bits that are on, and starts as the empty set.

It needs only the standard library, since OpenEvolve's environment and the whole runs' seats import it too.
"""

import random
from dataclasses import dataclass
from functools import cached_property

PROPOSALS = 150
BITS = {"smooth": 40, "plateau": 12, "trap": 12, "nk": 16}
_HALF_A_PAIR = {"plateau": 0.0, "trap": -0.1}
_NEIGHBOURS = 3


@dataclass(frozen=True)
class Problem:
    landscape: str
    most_flips: int
    seed: int

    @property
    def size(self):
        return BITS[self.landscape]

    def mutate(self, bits, proposal):
        """Flip some bits at random. Proposal number n flips the same ones for every method."""
        rng = random.Random(f"author {self.seed} {proposal}")
        return bits ^ frozenset(rng.sample(range(self.size), rng.randint(1, self.most_flips)))

    def score(self, bits):
        if self.landscape == "smooth":
            weights = [row[0] + 0.25 for row in self._table]
            value = 1 + 6 * sum(weights[bit] for bit in sorted(bits)) / sum(weights)
        elif self.landscape == "nk":
            value = 10 * sum(self._contribution(bits, bit) for bit in range(self.size)) / self.size
        else:
            worth = (0.0, _HALF_A_PAIR[self.landscape], 1.0)
            value = 1 + sum(worth[len(bits & {bit, bit + 1})] for bit in range(0, self.size, 2))
        return round(value, 9)

    def as_text(self, bits):
        return "".join("1" if bit in bits else "0" for bit in range(self.size))

    def _contribution(self, bits, bit):
        column = sum(1 << step for step in range(_NEIGHBOURS + 1) if (bit + step) % self.size in bits)
        return self._table[bit][column]

    @cached_property
    def _table(self):
        rng = random.Random(f"landscape {self.seed}")
        return [[rng.random() for _ in range(2 << _NEIGHBOURS)] for _ in range(self.size)]


def from_text(text):
    return frozenset(bit for bit, digit in enumerate(text) if digit == "1")


def climb(problem, *, keep_ties):
    """The score that a plain keep-if-better loop reaches."""
    bits = frozenset()
    best = problem.score(bits)
    for proposal in range(PROPOSALS):
        child = problem.mutate(bits, proposal)
        score = problem.score(child)
        if score > best or (keep_ties and score == best):
            bits = child
            best = score
    return best
