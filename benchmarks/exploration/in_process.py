"""Ramet's search on a landscape, in this process.

The strategy, planner, comparison, admission and lineage are Ramet's own code. The seat and git are simulated.
"""

from dataclasses import replace

from benchmarks.exploration.landscapes import PROPOSALS
from benchmarks.simulation import Run, World, edits_in, tree_of
from ramet.engine.worker.compare import Comparison, confirm
from ramet.engine.worker.screening import as_duplicate
from ramet.records.outcome import Attempt, Outcome
from ramet.search.strategies import load_strategy


def search_settings(problem, strategy):
    features = ["ones"] if strategy == "map-elites" else []
    return {"strategy": strategy, "seed": problem.seed, "workers": 1, "features": features}


def search(problem, strategy, *, merges):
    """The leader's score."""
    run = _Search(problem, merges, search_settings(problem, strategy))
    run.search(load_strategy(strategy))
    return run.state.metrics(run.state.lineage.leader)["score"]


class _Landscape(World):
    def __init__(self, problem):
        self._problem = problem

    def scores(self, edits, cases):
        return dict.fromkeys(cases, self._problem.score(edits))


class _Search(Run):
    def __init__(self, problem, merges, settings):
        super().__init__(_Landscape(problem), problem.seed, search=settings, budget={"proposals": PROPOSALS})
        self._problem = problem
        self._merges = merges

    def _work(self, assignment):
        ticket = assignment.ticket
        runner = self._runner(ticket.id, ticket.candidate)
        if ticket.kind == "confirm":
            return confirm(self._context, runner, assignment)
        merged = ()
        if ticket.seat:
            bits = self._problem.mutate(edits_in(assignment.parents[0].tree), ticket.number)
        else:
            bits, merged = self._merge(assignment.parents)
            if len(merged) == 1:
                return Outcome("conflict")
        attempt = Attempt(tree=tree_of(bits))
        if earlier := runner.reporter.earlier(attempt.tree):
            attempt = attempt.rejected(as_duplicate(*earlier, exactly=True))
            return Outcome("rejected-duplicate", attempts=(attempt,), tree=attempt.tree, merged=merged)
        outcome = Comparison(self._context, runner, assignment, attempt.tree).run(None)
        features = {"ones": len(bits), "diff": 2 * len(bits) if self._merges else 2}
        return replace(outcome, attempts=(attempt,), commit=ticket.candidate, merged=merged, features=features)

    def _merge(self, parents):
        """Three-way merges of single bits. Returns the result, and the ids of the parents that it holds."""
        first, *others = parents
        bits = edits_in(first.tree)
        held = [first.id]
        for other in others if self._merges else ():
            common = self._ancestors(held) & self._ancestors([other.id])
            candidates = self.state.lineage.candidates
            base = edits_in(candidates[max(common, key=lambda id: (candidates[id].generation, id))].tree)
            bits = base ^ ((bits ^ base) | (edits_in(other.tree) ^ base))
            held.append(other.id)
        return bits, tuple(held)

    def _ancestors(self, ids):
        found = set()
        waiting = list(ids)
        while waiting:
            if (id := waiting.pop()) not in found:
                found.add(id)
                waiting += self.state.lineage.candidates[id].parents
        return found
