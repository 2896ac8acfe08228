"""What a tool is asked to do, and the record that the scripts keep of what it did."""

import math
import random
from dataclasses import dataclass
from pathlib import Path
from statistics import NormalDist

AGENT_SIGMA = 0.8
IMPROVING_ONE_IN = 4


@dataclass(frozen=True)
class Work:
    proposals: int
    workers: int
    files: int = 10
    agent_median_seconds: float = 0
    evaluator_seconds: float = 0
    batch: int = 0
    """Proposals in one generation of helix and gepa, if more than one for each worker."""

    @property
    def generation_size(self) -> int:
        return self.batch or self.workers

    @property
    def generations(self) -> int:
        return self.proposals // self.generation_size

    def agent_sleeps(self) -> list[float]:
        """Evenly spaced quantiles, so that even a short run has the stated median and spread."""
        normal = NormalDist(sigma=AGENT_SIGMA)
        shares = ((number + 0.5) / self.proposals for number in range(self.proposals))
        return [round(self.agent_median_seconds * math.exp(normal.inv_cdf(share)), 3) for share in shares]

    def sleep_seconds(self) -> float:
        """The sleep that no tool can avoid: one agent call and one evaluation for each proposal."""
        return sum(self.agent_sleeps()) + self.proposals * self.evaluator_seconds

    def __str__(self) -> str:
        return f"{self.proposals:,} proposals, {self.workers} workers, {self.files:,} files"


class Notes:
    """The folder in which the seat finds its plan, and both scripts note their calls."""

    def __init__(self, folder: Path, work: Work, seed: int) -> None:
        self.folder, self._work = folder, work
        (folder / "claims").mkdir(parents=True)
        (folder / "plan").mkdir()
        (folder / "evaluations").touch()
        draws, sleeps = random.Random(seed), work.agent_sleeps()
        gains = [draws.randint(1, 100) * (-1 if n % IMPROVING_ONE_IN else 1) for n in range(work.proposals)]
        draws.shuffle(sleeps)
        draws.shuffle(gains)
        for number, (seconds, gain) in enumerate(zip(sleeps, gains, strict=True)):
            (folder / "plan" / str(number)).write_text(f"{seconds:g} {gain}\n")

    def variables(self) -> dict[str, str]:
        return {
            "BENCH_NOTES": str(self.folder),
            "BENCH_EVALUATOR_SECONDS": f"{self._work.evaluator_seconds:g}",
        }

    def seat_starts(self) -> list[float]:
        return sorted(claim.stat().st_mtime for claim in (self.folder / "claims").iterdir())

    def evaluations(self) -> list[str]:
        """The proposal that each call of the evaluator measured."""
        return (self.folder / "evaluations").read_text().split()

    def dropped(self) -> int:
        return len(set(map(str, range(self._work.proposals))) - set(self.evaluations()))

    def faults(self, may_drop: float) -> list[str]:
        wanted, calls, dropped = self._work.proposals, len(self.seat_starts()), self.dropped()
        faults = [] if wanted - may_drop <= calls <= wanted else [f"{calls} seat calls instead of {wanted}"]
        return faults + ([f"{dropped} proposals were never evaluated"] if dropped > may_drop else [])
