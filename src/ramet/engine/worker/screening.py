"""The order in which a change is screened: cheapest first."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ramet.engine.behaviour.guard import Guard
from ramet.engine.steps.runner import StepRunner
from ramet.engine.worker import prefilters
from ramet.engine.worker.context import Context
from ramet.evaluation.activation import BadSign, read_sign
from ramet.records.candidate import Candidate
from ramet.records.outcome import Attempt, Rejection
from ramet.records.screen import Change
from ramet.records.seat import Tried
from ramet.records.target import Place
from ramet.records.ticket import BASELINE, Ticket
from ramet.screening import code


@dataclass(frozen=True)
class Screening:
    """Applies the screens to one ticket's attempts, and adds the first rejection to the attempt."""

    context: Context
    runner: StepRunner
    ticket: Ticket
    parent: Candidate
    guard: Guard

    def authored(self, attempt: Attempt, place: Place | None, sign: str | None, own: Sequence[Attempt]) -> Attempt:
        """Screen a change that the ticket's seat wrote. `own` is the ticket's earlier attempts."""
        tree = attempt.tree
        assert tree is not None
        change = self.context.files.change(self.parent.tree, tree)
        if rejection := self._out_of_scope(change) or self._bad_syntax(change) or self._off_target(change, place):
            return replace(attempt, rejection=rejection)
        attempt = self._with_shape(attempt, change)
        if rejection := self._duplicate(attempt, own) or self.context.screens.tampering(change):
            return replace(attempt, rejection=rejection)
        return replace(attempt, rejection=self._by_running(tree, sign))

    def ready_made(self, attempt: Attempt) -> Attempt:
        """Screen a tree that no seat of this ticket wrote: a merge, an earlier parent or a released candidate."""
        files = self.context.files
        tree = attempt.tree
        assert tree is not None
        rejection = None
        if self.ticket.kind != "release":
            change = files.change(files.baseline.tree, tree)
            rejection = self._out_of_scope(change) or self._duplicate(attempt, ())
            # The changes that a rebase carries over have passed this screen, or the user has released them.
            if not rejection and self.ticket.kind == "import" and not files.started.rebase:
                rejection = self.context.screens.tampering(change)
        return replace(attempt, rejection=rejection or self._build_and_check(tree) or self._behaviour(tree))

    def _out_of_scope(self, change: Change) -> Rejection | None:
        for screen in self.context.screens.scope:
            if rejection := screen(change):
                return rejection
        return None

    def _bad_syntax(self, change: Change) -> Rejection | None:
        return code.bad_syntax(change, compiled=bool(self.context.config.evaluator.build))

    def _off_target(self, change: Change, place: Place | None) -> Rejection | None:
        target = self.ticket.target
        if not (self.ticket.is_confined and place and target):
            return None
        files = self.context.files
        return code.off_target(change, files.baseline.project, place, files.source(target.tree, place.file))

    def _with_shape(self, attempt: Attempt, change: Change) -> Attempt:
        """Add a fingerprint of the whole change from the baseline, which ignores formatting and comments."""
        if not self.context.config.search.memory:
            return attempt
        if self.parent.id != BASELINE:
            files = self.context.files
            change = files.change(files.baseline.tree, change.tree)
        return replace(attempt, shape=code.shape(change))

    def _duplicate(self, attempt: Attempt, own: Sequence[Attempt]) -> Rejection | None:
        for identity in filter(None, (attempt.tree, attempt.shape)):
            exactly = identity == attempt.tree
            for earlier in own:
                if identity in earlier.settles:
                    return as_duplicate("your earlier attempt", earlier.as_told(), exactly=exactly)
            if other := self.runner.reporter.earlier(identity):
                return as_duplicate(*other, exactly=exactly)
        return None

    def _by_running(self, tree: str, written_sign: str | None) -> Rejection | None:
        """Run `build` and `check`, compare behaviour, and make any trial runs. Return the first rejection."""
        context = self.context
        runner = self.runner
        ticket = self.ticket
        seats = [seat for seat in context.config.seats if seat.name == ticket.seat]  # it may have been removed
        needs_sign = ticket.varies_one_parent and any(seat.activation for seat in seats)
        try:
            sign = read_sign(written_sign) if needs_sign else None
        except BadSign as error:
            return Rejection("rejected-activation", "activation", str(error))
        rejection = self._build_and_check(tree) or self._behaviour(tree)
        if not rejection and ticket.operator == "seed":
            rejection = prefilters.measurable(context, runner, ticket, tree)
        if not rejection:
            rejection = prefilters.smoke(context, runner, ticket, tree)
        if not rejection and sign:
            rejection = prefilters.activation(context, runner, ticket, self.parent, tree, sign)
        return rejection

    def _behaviour(self, tree: str) -> Rejection | None:
        # The changes in a git merge have each been examined for repeated calls.
        return self.guard.rejection(tree, None if self.ticket.kind == "merge" else self.parent.tree)

    def _build_and_check(self, tree: str) -> Rejection | None:
        # A run that starts from nothing has no working baseline yet to compare a failure with.
        gate = self.runner.gate(tree, control=self.ticket.operator != "seed")
        if gate.failed is None:
            return None
        return Rejection("rejected-check", gate.failed, gate.reason, self.context.redactor.output(gate.reason))


def as_duplicate(name: str, earlier: Tried, *, exactly: bool) -> Rejection:
    """The rejection of a change that repeats the candidate or attempt `name`."""
    if name == BASELINE:
        reason = "it only undoes earlier changes" if exactly else "it is the baseline but for formatting or comments"
    else:
        difference = "" if exactly else " but for formatting or comments"
        reason = f"the same change as {name}{difference}, which was {earlier.outcome}"
        if earlier.reason:
            reason += f": {earlier.reason}"
    return Rejection("rejected-duplicate", "duplicate", reason)
