"""Scoring a skill on one challenge. A metric that needs extra seat calls is computed only if it is an objective."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from statistics import fmean
from typing import TypeVar

from pydantic import TypeAdapter

from ramet.briefing.templating import one_line
from ramet.evaluation.formats.reading import clip
from ramet.recipes.skills.challenges import Challenge, Workdir
from ramet.recipes.skills.competitor import Competitor, Opinion, Solution, read_transcript
from ramet.recipes.skills.folder import Skill
from ramet.recipes.skills.referee import Referee
from ramet.recipes.skills.transcripts import steps_in
from ramet.records import limits
from ramet.records.measurement import CaseResult, Metrics
from ramet.records.seat import Usage
from ramet.workspace.files import write_atomically

Paid = TypeVar("Paid", Solution, Opinion)

DIRECTIONS = {
    "tests": "max",
    "triggers": "max",
    "loaded": "max",
    "followed": "max",
    "preferred": "max",
    "consistency": "max",
    "tokens": "min",
}
REFEREED = ("followed", "preferred")
_RESULT = "result.json"
_PAYER = "payer.txt"
_TASK_SHOWN = 800
_REPLY_SHOWN = 400
_STEP_SHOWN = 160
_DOINGS_SHOWN = 1200
_CUT = " [cut]"


def saved(kind: type[Paid], folder: Path) -> Paid | None:
    try:
        return TypeAdapter(kind).validate_json((folder / _RESULT).read_bytes())
    except (OSError, ValueError):
        return None


def plain_metrics(solutions: Sequence[Solution]) -> Metrics:
    """The metrics that follow from the solutions alone, with no further call to a seat."""
    passed = fmean(solution.passed for solution in solutions)
    return {
        "tests": passed,
        "loaded": fmean(solution.loaded for solution in solutions),
        "consistency": max(passed, 1 - passed),
        "tokens": fmean(solution.usage.tokens for solution in solutions),
    }


@dataclass
class Scoring:
    """Scores one skill on one challenge. Each seat's answer is saved, so that a resume does not pay for it again."""

    competitor: Competitor
    referee: Referee | None
    challenge: Challenge
    skill: Skill
    repeats: int
    workdir: Workdir
    records: Path
    unaided_records: Path
    """The folder of the solutions made without the skill. All measurements share it, so they are made only once."""
    charges: list[tuple[str, Usage]] = field(default_factory=list)
    """The seat's name and usage for each call that this measurement paid for."""
    _unaided: list[Solution] = field(default_factory=list)
    _notes: list[str] = field(default_factory=list)

    def result(self, objectives: Sequence[str]) -> CaseResult:
        plain = plain_metrics(self._aided)
        costly = {"triggers": self._triggers, "followed": self._followed, "preferred": self._preferred}
        metrics = {name: plain[name] if name in plain else costly[name]() for name in objectives}
        return CaseResult(metrics, clip(self._feedback()))

    def solve_unaided(self) -> None:
        self._unaided = self._solutions(None, self.unaided_records)

    @cached_property
    def _aided(self) -> list[Solution]:
        return self._solutions(self.skill, self.records)

    def _solutions(self, skill: Skill | None, records: Path) -> list[Solution]:
        solve = partial(self.competitor.solve, self.challenge, skill)
        return [self._once(Solution, self.competitor, records / f"solve-{n}", solve) for n in range(self.repeats)]

    def _triggers(self) -> float:
        """From 0 to 1, how reliably the competitor picks the skill for the task and not for unrelated requests."""

        def uses(key: str, request: str) -> float:
            ask = partial(self.competitor.would_use, self.skill, request)
            return self._once(Opinion, self.competitor, self.records / key, ask).value

        if self.competitor.caller.is_model:
            wanted = uses("trigger", self.challenge.task)
            if not wanted:
                self._notes.append("The description did not make the competitor choose the skill for this task.")
        else:
            wanted = plain_metrics(self._aided)["loaded"]
        unwanted = {text: uses(f"unrelated-{n}", text) for n, text in enumerate(self.challenge.details.unrelated)}
        self._notes += [f"The skill was wrongly chosen for: {text}" for text, used in unwanted.items() if used]
        return (wanted + 1 - fmean(unwanted.values())) / 2 if unwanted else wanted

    def _followed(self) -> float:
        assert self.referee
        opinions = []
        for number, solution in enumerate(self._aided):
            if solution.loaded:
                transcript = read_transcript(self.records / f"solve-{number}")
                ask = partial(self.referee.followed, self.challenge, self.skill, transcript)
                opinions.append(self._once(Opinion, self.referee, self.records / f"followed-{number}", ask))
        self._notes += [f"The referee, on what was followed: {opinion.note}" for opinion in opinions[:1]]
        return sum(opinion.value for opinion in opinions) / self.repeats

    def _preferred(self) -> float:
        """How often the referee prefers the solution made with the skill. Each pair is shown in both orders."""
        assert self.referee
        opinions = []
        for number, pair in enumerate(zip(self._aided, self._unaided, strict=True)):
            for side in "AB":
                ask = partial(self.referee.prefers, self.challenge, self.skill, *pair, side)
                opinions.append(self._once(Opinion, self.referee, self.records / f"compare-{number}{side}", ask))
        self._notes.append(f"The referee, on this solution (A) and one made with no skill (B): {opinions[0].note}")
        return fmean(opinion.value for opinion in opinions)

    def _once(
        self, kind: type[Paid], who: Competitor | Referee, folder: Path, make: Callable[[Workdir, Path], Paid]
    ) -> Paid:
        """Load the answer in `folder`, or `make` and save it. Only the measurement that made it is charged for it."""
        if (paid := saved(kind, folder)) is None:
            paid = make(self.workdir, folder)
            (folder / _PAYER).write_text(self._payer)
            write_atomically(folder / _RESULT, TypeAdapter(kind).dump_json(paid, indent=1))
        if (folder / _PAYER).read_text() == self._payer:
            self.charges.append((who.caller.config.name, paid.usage))
        return paid

    @property
    def _payer(self) -> str:
        return "/".join(self.records.parts[-4:])

    def _feedback(self) -> str:
        solution = min(self._aided, key=lambda solution: (solution.passed, solution.loaded))
        passes = sum(each.passed for each in self._aided)
        lines = [f"The task: {self.challenge.task[:_TASK_SHOWN]}"]
        if solution.reply:
            lines.append(f"The competitor ended with: {solution.reply[-_REPLY_SHOWN:]}")
        if not solution.loaded:
            lines.append("Its transcript does not show that it loaded the skill.")
        if self.repeats > 1:
            lines.append(f"It passed {passes} of {self.repeats} times.")
        if solution.passed:
            lines.append("The tests passed.")
        task, *results = filter(None, [*lines, solution.trouble, *self._notes])
        room = limits.FEEDBACK_CHARACTERS - len("\n".join([task, *results]))
        return "\n".join([task, *self._doings(solution, room), *results])

    def _doings(self, solution: Solution, room: int) -> list[str]:
        """The competitor's tool calls and the files that it wrote, in less than `room` characters."""
        caller = self.competitor.caller
        transcript = "" if caller.is_model else read_transcript(self.records / f"solve-{self._aided.index(solution)}")
        steps = [f"- {one_line(caller.blank(step), _STEP_SHOWN)}" for step in steps_in(transcript)]
        parts = []
        if steps:
            parts.append("\n".join(["The competitor's tool calls:", *steps]))
        if solution.work:
            parts.append(f"The files that it wrote:\n{solution.work.strip()}")
        elif not caller.is_model:
            parts.append("It wrote no file.")
        each = min(_DOINGS_SHOWN, room // 2 - len(f"\n{_CUT}"))
        return [part if len(part) <= each else part[:each] + _CUT for part in parts if each > 0]
