"""Running each dimension as a small run of its own, on the main run's workers."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from typing import Any

from ramet.config.model import Budget as Limits
from ramet.config.model import Dimension
from ramet.engine.coordinator.assembly import SEAT_PASSES
from ramet.engine.coordinator.budget import Allowance, cheapest_call
from ramet.engine.session import Session
from ramet.journal.state import RunState
from ramet.recipes.dimension_run import opened_part
from ramet.records import events
from ramet.records.errors import RunStopped, SeatsFailing, SetupError
from ramet.records.ticket import BASELINE
from ramet.views.changes import search_values, summaries
from ramet.workspace.files import require_space

_SHARE = 0.8
"""The share of the dollars, evaluations and time that the dimensions get. The rest is for assembly."""
_POLL_SECONDS = 0.2


class DimensionScheduler:
    """Runs a run's dimensions, shares the budget among them, and passes the user's steering on to them."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._state = session.state
        self._parts = session.state.parts
        self._live: dict[str, Session] = {}
        self._relayed: dict[tuple[str, str], tuple[bool, int]] = {}
        self._relayed_budgets: dict[str, Limits] = {}
        """For each dimension, the main run's budget at the time when the dimension's limits were last computed."""
        dimensions = self._state.config.dimensions
        capabilities = [dimension for dimension in dimensions if dimension.tier == "capability"]
        self._stages = [[dimension] for dimension in dimensions if dimension.tier == "foundation"]
        if capabilities:
            self._stages.append(capabilities)

    def run(self) -> None:
        """Run the dimensions of tier `foundation` one after another, then those of tier `capability` in parallel."""
        for number, stage in enumerate(self._stages):
            due = [dimension for dimension in stage if dimension.name not in self._parts.completed]
            limits = self._share(len(self._stages) - number)
            for dimension in due:
                if dimension.name not in self._parts.started:
                    self._session.record(events.DimensionStarted(dimension.name, *self._start(), limits.model_dump()))
            if due:
                self._side_by_side(due, limits, len(self._stages) - number)

    def _start(self) -> tuple[str, str]:
        """The tree and commit that the next dimension starts from: the last foundation's winner, or the baseline."""
        for done in reversed(self._parts.completed.values()):
            if done.tier == "foundation" and done.tree and done.commit:
                return done.tree, done.commit
        baseline = self._state.started.baseline
        return baseline.tree, baseline.commit

    def _share(self, stages_left: int) -> Limits:
        """One dimension's budget: an equal part of what remains, so later dimensions get what others did not use."""
        budget = Allowance(self._state)
        limits = budget.limits
        count = max(1, len(self._parts.tiers) - len(self._parts.completed))
        proposals = None
        if limits.proposals is not None:
            left = max(0, limits.proposals - self._state.proposals)
            proposals = max(left - SEAT_PASSES, min(left, count)) // count
        usd = budget.usd_left() / count
        seconds = (budget.search_seconds or 0) - self._session.seconds()
        return Limits(
            proposals=proposals,
            usd=limits.usd and max(1e-9, _SHARE * usd, min(usd, cheapest_call(self._state.config))),
            evaluations=limits.evaluations and max(1, int(_SHARE * budget.evaluations_left() / count)),
            minutes=limits.minutes and max(1e-9, _SHARE * seconds / 60 / stages_left),
        )

    def _side_by_side(self, dimensions: Sequence[Dimension], share: Limits, stages_left: int) -> None:
        self._relayed_budgets = {dimension.name: self._state.config.budget for dimension in dimensions}
        with ThreadPoolExecutor(len(dimensions)) as pool:
            futures = {pool.submit(self._evolve, dimension, share): dimension for dimension in dimensions}
            try:
                while (progress := wait(futures, _POLL_SECONDS)).not_done:
                    self._relay()
                    self._relay_budget(stages_left)
                    for future in progress.done:
                        if not isinstance(future.exception(), RunStopped):
                            future.result()
            except BaseException:
                self._session.shared.cancel.set()
                raise
        self._judge_stops(futures)

    def _judge_stops(self, futures: dict[Future[None], Dimension]) -> None:
        """Re-raise any dimension's error. SeatsFailing in a capability is only recorded, if another one succeeded."""
        require_space(self._session.files.run.path)
        for future, dimension in futures.items():
            stop = future.exception()
            siblings = [done for done in self._parts.completed.values() if done.tier == dimension.tier == "capability"]
            if isinstance(stop, SeatsFailing) and any(not s.failure for s in siblings):
                self._complete(dimension, stop.cause)
            elif stop:
                raise stop

    def _evolve(self, dimension: Dimension, share: Limits) -> None:
        started = replace(self._parts.started[dimension.name], budget=self._limits_of(dimension.name, share))
        try:
            with opened_part(self._session, dimension, started) as part:
                self._live[dimension.name] = part
                try:
                    self._relay()
                    part.calibrate()
                    part.search_to_the_end()
                finally:
                    with self._session.lock:
                        del self._live[dimension.name]
        except SetupError as error:
            self._complete(dimension, error.cause)
        else:
            self._complete(dimension, "")

    def _limits_of(self, name: str, share: Limits) -> dict[str, Any]:
        """A dimension's limits: the ones it started with, adjusted if the user has changed the run's budget."""
        at_first = self._state.started.config["budget"]
        now = self._state.config.budget.model_dump()
        limits = dict(self._parts.started[name].budget)
        if now == at_first:
            return limits
        for key, limit in share:
            lowered = now[key] is not None and (at_first[key] is None or now[key] < at_first[key])
            limits[key] = limit if lowered or limit is None else max(limit, limits[key] or 0)
        return limits

    def _relay_budget(self, stages_left: int) -> None:
        with self._session.lock:
            budget = self._state.config.budget
            for name, part in list(self._live.items()):
                if self._relayed_budgets[name] != budget:
                    self._relayed_budgets[name] = budget
                    limits = self._limits_of(name, self._share(stages_left))
                    part.record(events.Rebudgeted(limits, {}))

    def _relay(self) -> None:
        """Forward the user's hints, pauses, stops, freezes and boosts from the main run to the running dimensions."""
        with self._session.lock:
            self._session.catch_up()
            steering = self._state.steering
            for part in list(self._live.values()):
                own = part.state.steering
                for hint in [hint for hint in steering.hints if hint not in own.hints]:
                    part.record(events.Steered("hint", hint))
                for hint in steering.removed_hints.intersection(own.hints).difference(steering.hints):
                    part.record(events.Steered("unhint", hint))
                if steering.ending and own.ending != steering.ending:
                    part.record(events.Steered(steering.ending))
                if own.paused != steering.paused:
                    part.record(events.Steered("pause" if steering.paused else "unpause"))
                self._relay_aims(part)
            all_idle = all(part.state.steering.idle for part in self._live.values())
            if steering.halt == "pause" and all_idle and not steering.idle:
                self._session.record(events.Idled())

    def _relay_aims(self, part: Session) -> None:
        for id, standing in self._state.lineage.aims.standings.items():
            key = (part.state.started.run, id)
            request = (standing.frozen, standing.boosted)
            if id in part.state.lineage.aims.targets and any(request) and self._relayed.get(key) != request:
                part.record(events.Steered("freeze" if standing.frozen else "boost", id))
                self._relayed[key] = request

    def _complete(self, dimension: Dimension, failure: str) -> None:
        folder = self._session.files.run.part(dimension.name)
        done = events.DimensionCompleted(dimension.name, dimension.tier, failure)
        self._session.record(_with_result(done, folder.state()) if folder.journal.exists() else done)


def _with_result(done: events.DimensionCompleted, own: RunState) -> events.DimensionCompleted:
    done = replace(done, proposals=own.proposals, spend=own.spend.accounts())
    if own.lineage.leader == BASELINE:
        return done
    winner = own.lineage.candidates[own.lineage.leader]
    gain = own.goals.gains(*search_values(own, winner.id))[own.goals.first.name]
    summary = f"{done.dimension}: {'; '.join(summaries(own, winner.id))}".removesuffix(": ")
    return replace(done, summary=summary, winner=winner.id, tree=winner.tree, commit=winner.commit, gain=gain)
