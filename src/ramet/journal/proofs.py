"""A proof's progress, as the journal records it."""

from dataclasses import dataclass

from ramet.records.proof import ProofPlan, ProofResult, Trim


@dataclass
class Proof:
    """One attempt to prove a candidate, filled in as its stages end."""

    plan: ProofPlan
    trim: Trim | None = None
    result: ProofResult | None = None
    commit: str | None = None
    branch: str | None = None
    is_superseded: bool = False
    """Whether a later proof has moved `branch` to its own commit."""

    @property
    def current_branch(self) -> str | None:
        """The branch that holds this proof's commit now, if any."""
        return None if self.is_superseded else self.branch

    @property
    def improved(self) -> bool:
        return bool(self.result and self.result.improved)

    @property
    def pairs(self) -> int:
        """How many pairs were run, or else how many are planned."""
        return (self.result and self.result.pairs) or self.plan.pairs

    @property
    def complete(self) -> bool:
        return self.result is not None and self.improved == bool(self.branch)
