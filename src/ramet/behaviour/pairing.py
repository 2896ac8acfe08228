"""One candidate beside the baseline: what the comparisons are given, and what of the candidate they have run."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field

from ramet.behaviour.calls.changes import Sources
from ramet.behaviour.lines.python import whole_statements
from ramet.behaviour.lines.unrun import Recording, changed_lines, find_unrun
from ramet.behaviour.program import Invocation, Version
from ramet.records.behaviour import Findings
from ramet.targets.source import Source

Edits = Mapping[str, tuple[Source | None, Source | None]]
"""Each changed text file before and after, by its path from the project's folder."""


@dataclass(frozen=True)
class Pairing:
    """The two sides of a comparison, and how hard to look."""

    baseline: Version
    candidate: Version
    seed: int
    effort: float
    """The CPU seconds that variations of calls may take on the candidate."""
    edits: Edits = field(default_factory=dict)
    """Where to look most."""
    parent: Version | None = None
    """If given: the version over which the candidate's gain must not come only from a repeated call."""
    invocations: list[Invocation] = field(default_factory=list)
    """The commands that have been run on `watched`."""
    executed: dict[str, Set[int]] = field(default_factory=dict)
    """By file, the lines that comparing calls has run."""

    @property
    def watched(self) -> Version:
        """The candidate, for commands that `unrun_lines` is to trace."""
        return Recording(self.candidate, self.invocations)

    @property
    def texts(self) -> Sources:
        return {path: (old.text if old else "", new.text if new else "") for path, (old, new) in self.edits.items()}

    def unrun_lines(self, check: Invocation | None) -> Findings:
        """The edited lines that neither `check` nor the comparisons so far have run."""
        changed = {}
        for path, (old, new) in self.edits.items():
            if new and new.language:
                changed[new] = changed_lines(old, new)
                if executed := self.executed.get(path):
                    changed[new] -= whole_statements(new, executed)
        commands = {"the comparison": self.invocations, "`check`": [check] if check else []}
        return find_unrun(self.candidate, changed, commands)
