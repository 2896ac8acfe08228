"""A run of Ramet in a simulated world, with no process, git or seat.

Preflight's sampling, the strategy, the planner, the budget, every comparison and the proof are Ramet's own code. A tree
is a set of edits, and a `World` says what becomes of one. Import this before NumPy: it limits BLAS to one thread.
"""

import math
import os
from contextlib import nullcontext
from dataclasses import dataclass, replace
from threading import Event
from types import SimpleNamespace
from unittest.mock import patch

from ramet.config.model import Config
from ramet.engine.coordinator.budget import Allowance
from ramet.engine.coordinator.planner import Planner
from ramet.engine.coordinator.settlement import assign, settle
from ramet.engine.finish.deliver import plan_proof
from ramet.engine.finish.proof import prove
from ramet.engine.live_state import LiveState, LocalReporter
from ramet.engine.start import setup_warnings
from ramet.engine.start.preflight import preflight
from ramet.engine.steps.resources import Resources
from ramet.engine.steps.retries import ticket_policy
from ramet.engine.steps.runner import StepRunner
from ramet.engine.worker import combinations
from ramet.engine.worker.compare import Comparison, Lost
from ramet.engine.worker.context import Context
from ramet.engine.worker.minibatch import run_parent
from ramet.evaluation.cases import configured_cases
from ramet.evaluation.formats import find_format
from ramet.journal.log import Entry
from ramet.records import events
from ramet.records.assignment import Recollection
from ramet.records.errors import RunStopped
from ramet.records.measurement import CaseResult, Measurement
from ramet.records.outcome import Attempt, Outcome
from ramet.records.proof import ProofResult
from ramet.records.sandbox import Capabilities
from ramet.records.seat import SeatInfo
from ramet.records.steps import Gate
from ramet.records.ticket import BASELINE
from ramet.search.strategies.auto import Auto

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

WORKERS = 4


class World:
    """What edits do. Proposal number n adds the edit n to its parent."""

    def merges(self, edits):
        return True

    def passes_check(self, edits):
        return True

    def propose(self, edit, results):
        """Called as the seat writes this edit, with the parent's score on each case of the minibatch."""

    def scores(self, edits, cases):
        """One run of the evaluator: a score for each case, or None if it fails."""
        raise NotImplementedError


@dataclass(frozen=True)
class Result:
    edits: frozenset[int]
    """Those of the leader."""
    proof: ProofResult | None
    evaluations: int

    @property
    def delivered(self):
        return self.edits if self.proof and self.proof.improved else frozenset()


def tree_of(edits):
    """Ramet names steps by the start of a tree's id, so that part must differ between trees."""
    return f"{hash(frozenset(edits)) % 16**10:010x} {' '.join(map(str, sorted(edits)))}"


def edits_in(tree):
    return frozenset(map(int, tree.split()[1:]))


class _Runner(StepRunner):
    def run_step(self, key, step):
        world = self.files.store.world
        if not (request := getattr(step, "request", None)):
            return Gate() if world.passes_check(edits_in(step.tree)) else Gate("check", "a test failed")
        if known := self.reporter.recall(key):
            return known
        run = Measurement(request.tree, request.split, request.seed, seconds=1.0, evaluations=len(request.cases))
        if (scores := world.scores(edits_in(request.tree), request.cases)) is None:
            run = replace(run, status="failed", reason="it crashed")
        else:
            run = replace(run, cases={case: CaseResult({"score": score}) for case, score in scores.items()})
        self.reporter.record(key, run)
        return run

    def turn(self):
        return nullcontext()

    def _pause(self, seconds):
        pass


class _Combiner:
    def __init__(self, store, baseline):
        self._world = store.world

    def tree(self, patches):
        edits = frozenset().union(*(edits_in(each.after) - edits_in(each.before) for each in patches))
        return tree_of(edits) if self._world.merges(edits) else None


class _Journal:
    def __init__(self, started):
        self._first = Entry(1, 0.0, started)
        self._count = 1

    def read(self, after=0):
        return [self._first][after:]

    def append(self, event):
        self._count += 1
        return Entry(self._count, 0.0, event)


def _check_blindness(runner, calibration):
    """The real check breaks files. Here it only costs its evaluation."""
    runner.measure("broken", runner.request(tree_of([]), *calibration.cases.selection, 0, "preflight"), retry=False)
    return ()


class Run:
    def __init__(self, world, seed, **tables):
        """`tables` are laid over a config that has default settings."""
        self._world = world
        config = Config.model_validate(
            {
                "goal": "Improve the score.",
                "evaluator": {"command": "simulated", "check": "simulated"},
                "scope": {"edit": ["*"]},
                "seats": [{"name": "seat", "kind": "command", "command": "simulated"}],
                "search": {"seed": seed, "workers": WORKERS},
            }
            | tables
        )
        stored = config.model_dump(mode="json")
        seats = {"seat": SeatInfo(billing="free")}
        cases = configured_cases(config.cases, None)
        baseline = SimpleNamespace(tree=tree_of([]), commit=BASELINE)
        started = events.RunStarted("simulated", "", stored, None, {}, baseline, cases, (), {}, seed)
        self._live = LiveState(_Journal(started), lambda *_: None)
        self.state = state = self._live.state
        evaluator = SimpleNamespace(format=find_format("ramet"))
        machine = SimpleNamespace(launcher=SimpleNamespace(capabilities=Capabilities()), evaluator=evaluator)
        store = SimpleNamespace(world=world, commit=lambda tree, parents, name: name)
        measurer = SimpleNamespace(shares_machine=True)
        files = SimpleNamespace(started=started, baseline=baseline, store=store)
        self._resources = Resources(config, files, machine, measurer)
        self._live.record(events.Launched(stored, {}, True, (), seats))
        with patch.object(setup_warnings, "examine", _check_blindness):
            found = preflight(self._runner("preflight", BASELINE), cases, lambda: None, lambda note: None)
        self._live.record(events.Calibrated(found))
        redactor = SimpleNamespace(output=str)
        self._context = Context(
            self._resources, None, None, None, redactor, None, state.calibration, state.goals, {}, seats
        )

    @patch.object(combinations, "Combiner", _Combiner)
    def search(self, strategy):
        """Several tickets are open at once, and they end in the order in which they were drawn."""
        state = self.state
        budget = Allowance(state)
        planner = Planner(state, strategy, budget, retired=())
        while True:
            while len(state.open) < state.config.search.workers and (ticket := planner.draw(["seat"])):
                self._live.record(events.TicketDrawn(ticket))
            if not state.open:
                break
            ticket = next(iter(state.open.values()))
            assignment = replace(assign(state, ticket, Recollection(), None), overdraft=budget.overdraft())
            self._live.record(settle(state, strategy, ticket, self._work(assignment)))

    def search_and_prove(self):
        self.search(Auto())
        state = self.state
        leader = state.lineage.candidates[state.lineage.leader]
        if leader.id == BASELINE:
            return Result(frozenset(), None, state.spend.total.evaluations)
        return self._prove(plan_proof(state, leader.id), leader.tree)

    def prove_alone(self, edit):
        """Prove one edit, with no search."""
        return self._prove(replace(plan_proof(self.state, BASELINE), candidate="c0"), tree_of([edit]))

    def _runner(self, job, candidate, policy=None):
        return _Runner(self._resources, LocalReporter(self._live, job), Event(), job, candidate, policy)

    def _work(self, assignment):
        ticket = assignment.ticket
        runner = self._runner(ticket.id, ticket.candidate, ticket_policy(assignment))
        if ticket.sides:
            work = combinations.Combinations(self._context, runner, assignment)
            return work.experiment() if ticket.kind == "experiment" else work.stack()
        before = run_parent(self._context, runner, ticket, assignment.parents[0])
        if before.is_perfect:
            return Outcome("skipped-perfect")
        assignment = replace(assignment, ticket=before.ticket)
        scores = before.run.scores if before.run else {}
        self._world.propose(ticket.number, {case: metrics["score"] for case, metrics in scores.items()})
        edits = edits_in(assignment.parents[0].tree) | {ticket.number}
        tree = tree_of(edits)
        if not (self._world.merges(edits) and self._world.passes_check(edits)):
            return Outcome("rejected-check", attempts=(Attempt(tree=tree),))
        try:
            outcome = Comparison(self._context, runner, assignment, tree).run(before.run)
        except Lost as lost:
            outcome = Outcome(lost.rejection.status, lost.rejection.reason, tree=tree)
        return replace(outcome, attempts=(Attempt(tree=tree),), commit=ticket.candidate)

    def _prove(self, plan, tree):
        spend = self.state.spend
        limit = self.state.config.budget.evaluations or math.inf
        guard = SimpleNamespace(
            checkpoint=lambda: None,
            room=lambda: limit - spend.total.evaluations,
            out_of_budget=lambda needed: RunStopped("The budget has no room for the proof.", "Raise it."),
        )
        proof = prove(self._context, self._runner("proof", plan.candidate), plan, tree, guard)
        return Result(edits_in(tree), proof, spend.total.evaluations)
