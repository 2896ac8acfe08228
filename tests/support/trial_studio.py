"""A Studio over a plain folder whose trials are a Python function, to call an optimiser seat without a run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ramet.config.seat import SeatConfig
from ramet.records.measurement import WHOLE, CaseResult, Measurement
from ramet.seats import load_seats
from support.model_studio import FolderStudio


@dataclass
class TrialStudio(FolderStudio):
    score: Callable[["TrialStudio", str], float | str] = lambda studio, case: 0
    """A case's score for the files as they stand, or the reason why they fail."""
    train: Sequence[str] = ()
    allowed: float = float("inf")
    """How many trials the run's budget has room for."""
    perfect: float = float("inf")
    at_most: float = float("inf")
    trials: list[tuple[str, Sequence[str]]] = field(default_factory=list)
    """The first file's text, and the cases."""

    def is_perfect(self, metrics):
        return metrics["score"] >= self.perfect

    def merit(self, metrics, *, limits=True):
        return float("-inf") if limits and metrics["score"] > self.at_most else metrics["score"]

    def trial(self, cases=None):
        if len(self.trials) >= self.allowed:
            return None
        scores = {case: self.score(self, case) for case in cases or [WHOLE]}
        self.trials.append((self.read(self.names[0]), list(scores)))
        if reasons := [score for score in scores.values() if isinstance(score, str)]:
            return Measurement("", "train", 0, "failed", reason=reasons[0])
        results = {case: CaseResult({"score": score}, f"wants {case}") for case, score in scores.items()}
        return Measurement("", "train", 0, cases=results)


def advisor(server, **settings):
    """The settings of a `model` seat named "teacher", at a dollar for a thousand tokens of output."""
    model = {"model": "scripted", "base_url": server.url(), "price": {"input": 0.0, "output": 1000.0}}
    return {"name": "teacher", "kind": "model", "role": "advisor"} | model | settings


def launched(project, *seats):
    """The first of these seats, ready to be called."""
    configs = [SeatConfig.model_validate(seat) for seat in seats]
    seat = load_seats(configs, project)[configs[0].name]
    seat.launch()
    return seat
