"""Sizing the trim and the proof, whose cost is kept back from the search."""

import math
from dataclasses import dataclass, replace

from ramet.config.model import Config
from ramet.engine.coordinator.costs import run_cost
from ramet.journal.state import RunState
from ramet.records.change import Stack
from ramet.records.measurement import Cases
from ramet.records.proof import Calibration
from ramet.search import inference, reliability

_PROOF_SHARE = 0.4
_PROOF_SHARE_UNDER_NOISE = 0.3
"""Less, because a noisy search turns more evaluations into a larger gain, which is easier to prove."""
_PROOF_SHARE_AFTER_COUNTS = 0.5
"""Once every change has been counted, more pairs teach the search little."""
_TRIM_SHARE = 0.15
_FAILURES_SHARE = 0.2
_FAILURES_RESERVED_FOR = 2
_SHARE_FOR_AN_OBVIOUS_GAIN = 0.18
TIME_MARGIN = 1.2


@dataclass(frozen=True)
class Reserve:
    """The part of the budget that is reserved for the next trim and proof."""

    pairs: int
    trim_runs: int
    evaluations: int
    usd: float
    seconds: float
    wanted_pairs: int = 0
    """How many pairs the proof would like. It gets more than `pairs` only from what the search leaves unspent."""


@dataclass(frozen=True)
class ProofSizing:
    """How many pairs a proof needs, and what they cost in evaluations.

    A short pair only shows whether the candidate fails. It takes a few test cases, if each is a unit of the proof.
    """

    config: Config
    cases: Cases
    batched: bool
    noisy: bool = False
    failures: int = _FAILURES_RESERVED_FOR
    """How many failed runs the reserve should have room for."""
    is_counting_done: bool = False
    """Whether counts of instructions guide the search, and its last proposal has been made."""

    @property
    def cases_in_full_pair(self) -> int:
        return len(self.cases.test or self.cases.selection[1])

    @property
    def cases_in_short_pair(self) -> int:
        if self.cases.proven_by_case:
            return math.ceil(len(self.cases.test) / reliability.SHORT_PAIRS_PER_PASS)
        return self.cases_in_full_pair

    def pair_cost(self, case_count: int) -> int:
        return 2 * case_count * self.config.cases.repeats

    def runs_per_side(self, case_count: int) -> int:
        return self.config.cases.repeats * (1 if self.batched else case_count)

    def short_pairs(self, planned: int, failures: int) -> int:
        """How many short pairs must follow the planned pairs, if the candidate fails `failures` more runs."""
        runs = self.runs_per_side(self.cases_in_short_pair)
        count = reliability.extra_pairs(failures, 0, runs)
        if self.cases.proven_by_case and self.batched:
            count += max(0, math.ceil(reliability.FEWEST_RUNS_ON_CASES / runs) - planned)
        return count

    def cost(self, planned: int, failures: int = 0) -> int:
        """The fewest evaluations that a proof takes, with `planned` pairs and `failures` failed runs."""
        return planned * self.pair_cost(self.cases_in_full_pair) + self.short_cost(planned, failures)

    def short_cost(self, planned: int, failures: int) -> int:
        """The part of `cost` that goes to short pairs and to repeating the failed runs."""
        repeats = failures * (self.cases_in_full_pair if self.batched else 1)
        return self.short_pairs(planned, failures) * self.pair_cost(self.cases_in_short_pair) + repeats

    @property
    def failure_cost(self) -> int:
        return self.short_cost(0, failures=1) - self.short_cost(0, failures=0)

    @property
    def spot_check_cost(self) -> int:
        """One run of the candidate. On test cases, a whole pair must come before it."""
        pair = self.pair_cost(self.cases_in_full_pair)
        return pair // 2 + (pair if self.cases.test else 0)

    @property
    def _share(self) -> float:
        """The most of the budget that is kept for the proof."""
        if self.is_counting_done:
            return _PROOF_SHARE_AFTER_COUNTS
        return _PROOF_SHARE_UNDER_NOISE if self.noisy and not self.cases.proven_by_case else _PROOF_SHARE

    def fit(self, number: int, wanted: int, budget: float) -> tuple[int, int, int]:
        """Size proof `number` for a total `budget` of evaluations. Returns pairs, trim runs and evaluations."""
        config = self.config
        run = run_cost(config, self.cases)
        failures = int(min(self.failures, budget * _FAILURES_SHARE / self.failure_cost))
        rest = budget - failures * self.failure_cost
        if self.cases.proven_by_case:
            fewest = config.proof.repeats or 2
        else:
            fewest = max(config.proof.pairs or 0, inference.fewest_units(number))
        affordable = rest * self._share / self.pair_cost(self.cases_in_full_pair)
        pairs = max(fewest, int(min(wanted, affordable)))
        trim_runs = int(min(config.proof.trim_runs, rest * _TRIM_SHARE / run))
        if self.noisy and config.proof.trim == "changes":  # the search has already dropped useless changes
            trim_runs = 0
        if config.evaluator.deterministic and not self.noisy:  # the pairs are needed only if the spot check fails
            return pairs, trim_runs, self.spot_check_cost + trim_runs * run
        if math.isinf(budget):
            failures = 0
        return pairs, trim_runs, self.cost(pairs, failures) + trim_runs * run


def _affordable(config: Config, calibration: Calibration) -> float:
    """The whole budget, counted in evaluations."""
    budget = config.budget
    limits = [float("inf")]
    if budget.evaluations:
        limits.append(budget.evaluations)
    if budget.minutes:
        limits.append(budget.minutes * 60 / calibration.seconds_per_case / TIME_MARGIN)
    if budget.usd and calibration.usd_per_case:
        limits.append(budget.usd / calibration.usd_per_case)
    return min(limits)


def reserve(state: RunState, stack: Stack | None = None) -> Reserve:
    """Compute the budget to reserve for proving `stack`, by default the best known stack."""
    config = state.config
    cases = state.cases
    calibration = state.calibration
    assert calibration is not None
    if state.started.is_part:  # a dimension's run has no proof
        return Reserve(0, 0, 0, 0.0, 0.0)
    sizing = ProofSizing(config, cases, calibration.batched, noisy=not calibration.deterministic)
    if (pairs_run := state.lineage.changes.pairs) and not any(any(pair.failures) for pair in pairs_run):
        sizing = replace(sizing, failures=1)  # the search has shown that failures are rare
    if state.lineage.changes.counts and not state.has_proposals_left and not config.budget.minutes:
        sizing = replace(sizing, is_counting_done=True)
    affordable = _affordable(config, calibration)
    if cases.proven_by_case and (config.proof.repeats or calibration.deterministic):
        wanted = config.proof.repeats or (inference.USUAL_REPEATS if calibration.varies_seed else 2)
    elif cases.proven_by_case:
        usual = affordable * _SHARE_FOR_AN_OBVIOUS_GAIN / sizing.cost(1)
        needed = max(inference.FEWEST_RUNS_TO_TEST, _pairs_to_confirm(state, stack))
        wanted = int(min(inference.USUAL_REPEATS, max(usual, needed)))
    elif config.proof.pairs or calibration.deterministic:
        wanted = config.proof.pairs or inference.USUAL_PAIRS
    else:
        usual = min(inference.USUAL_PAIRS, affordable * _SHARE_FOR_AN_OBVIOUS_GAIN / sizing.cost(1))
        wanted = max(int(usual), _pairs_to_confirm(state, stack))
    pairs, trim_runs, evaluations = sizing.fit(state.next_proof_rank, wanted, affordable)
    seconds = TIME_MARGIN * (evaluations * calibration.seconds_per_case + 4 * calibration.gate_seconds)
    return Reserve(pairs, trim_runs, evaluations, evaluations * calibration.usd_per_case, seconds, wanted)


def affordable_pairs(state: RunState, size: Reserve) -> int:
    """How many pairs the proof can pay for with the budget that is left, which may be more or less than the reserve."""
    assert state.calibration is not None
    limits = state.config.budget
    price = state.calibration.usd_per_case
    left = math.inf if limits.evaluations is None else limits.evaluations - state.spend.total.evaluations
    if limits.usd and price:
        left = min(left, (limits.usd - state.spend.total.charged) / price)
    if state.cases.proven_by_case:
        fewest = state.config.proof.repeats or inference.FEWEST_RUNS_TO_TEST
    else:
        fewest = state.config.proof.pairs or inference.fewest_units(state.next_proof_rank)
    sizing = ProofSizing(state.config, state.cases, state.calibration.batched)
    for_the_rest = size.evaluations - sizing.cost(size.pairs)
    pairs = size.pairs
    if not (limits.minutes or state.calibration.deterministic):
        pairs = max(pairs, size.wanted_pairs)
    while pairs > fewest and sizing.cost(pairs) + for_the_rest > left:
        pairs -= 1
    return pairs


def _pairs_to_confirm(state: RunState, stack: Stack | None) -> int:
    """How many pairs a proof needs for the stack's estimated gain, or for a worthwhile gain if there is no estimate."""
    by_preflight = max(map(inference.pairs_needed, state.noise_scales().values()))
    if not state.lineage.changes.pairs:
        return by_preflight
    pool = state.pool()
    if not (stack := pool.best if stack is None else stack):
        return by_preflight
    cases = state.cases
    # A pair of the proof runs on the test cases, which may be fewer than those that select.
    weight = pool.typical_weight * (len(cases.selection[1]) / len(cases.test) if cases.proven_by_case else 1)
    needed = []
    for number, model in enumerate(pool.effects):
        gain = pool.gain(stack, number)
        _, error = pool.difference(frozenset(), stack, number)
        noise = model.noise * math.sqrt(weight)
        needed.append(inference.pairs_to_confirm(gain - error / 2, noise))
    return min(needed)
