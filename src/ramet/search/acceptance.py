"""Admission rules for every strategy: enforce hard limits, and under noise compare a new leader with the old."""

from dataclasses import dataclass

from ramet.records.candidate import Candidate
from ramet.records.outcome import Rejection
from ramet.search.strategy import Population, Strategy


@dataclass(frozen=True)
class Decision:
    """The decision on a measured candidate. If `rejection` is None, the candidate joins the population."""

    rejection: Rejection | None = None
    is_undecided: bool = False
    is_stone: bool = False
    leads: bool = False
    rematch: bool = False
    """Whether the candidate must be measured against the leader before it can lead, as its rival was another."""


def decide(strategy: Strategy, population: Population, candidate: Candidate, rival: Candidate) -> Decision:
    goals = population.goals
    leader = population.leader
    admission = strategy.admit(population, candidate, rival)
    if admission == "undecided" and not population.deterministic:  # one noisy run cannot show that a limit is broken
        return Decision(is_undecided=True)
    excess = goals.excess(candidate.metrics)
    if excess and excess >= goals.excess(rival.metrics):
        broken = "; ".join(goals.breaches(candidate.metrics))
        return Decision(Rejection("rejected-no-gain", "limit", f"it breaks a hard limit: {broken}"))
    if admission == "reject":
        reason = candidate.outcome.reason
        return Decision(Rejection("rejected-no-gain", "measure", reason, "it showed no gain when measured"))
    if admission == "stone":
        return Decision(is_stone=True)
    if admission != "lead" or excess > goals.excess(leader.metrics):
        return Decision()
    if population.deterministic or rival.id == leader.id or excess < goals.excess(leader.metrics):
        return Decision(leads=True)
    return Decision(rematch=True)
