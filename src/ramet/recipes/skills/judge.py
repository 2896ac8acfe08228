"""A skill project's evaluator. It runs in Ramet's process, and sandboxes the solving seat and the tests separately."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Lock, Semaphore

from ramet.config.model import Config
from ramet.engine.run_files import RunFiles
from ramet.engine.steps.parallel import all_at_once
from ramet.evaluation.evaluator import Request, evaluator_program
from ramet.journal.home import RunFolder
from ramet.recipes.skills.calling import SeatCaller
from ramet.recipes.skills.challenges import FOLDER, ChallengeTester, Workdir, read_challenge
from ramet.recipes.skills.competitor import Competitor
from ramet.recipes.skills.folder import Skill, read_skill
from ramet.recipes.skills.referee import Referee
from ramet.recipes.skills.rules import competitor_of, refuse_bad_project
from ramet.recipes.skills.scoring import Scoring
from ramet.recipes.skills.screen import SkillScreen
from ramet.records.errors import Cancelled, SetupError
from ramet.records.measurement import CaseResult, Measurement
from ramet.records.seat import Seat, Usage, add_usd
from ramet.seats import load_seats
from ramet.workspace.files import remove
from ramet.workspace.processes import clock
from ramet.workspace.sandbox.launcher import Launcher, LaunchSpec


def unaided_records(run: RunFolder, case: str) -> Path:
    return run.path / "no-skill" / case


class SkillJudge:
    """Scores a skill by having the competitor seat solve each challenge with it.

    A measurement is charged when it ends, so the calls of one that is abandoned are missing from the run's total.
    """

    def __init__(
        self, config: Config, files: RunFiles, launcher: Launcher, screen: SkillScreen, seats: Mapping[str, Seat]
    ) -> None:
        assert config.skill
        self._config = config
        self._files = files
        self._launcher = launcher
        self._seats = seats
        self._settings = config.skill
        self._objectives = [objective.name for objective in config.objectives]
        self._turns = Semaphore(config.evaluator.parallel)
        self._unaided_locks: dict[str, Lock] = defaultdict(Lock)
        self._screen = screen
        refuse_bad_project(config, files.started)

    def __call__(self, request: Request, place: LaunchSpec, cancel: Event) -> Measurement:
        began = clock.now()
        blank = Measurement(request.tree, request.split, request.seed)
        folder = place.root / self._files.baseline.project / self._settings.folder
        if objection := self._screen.objection(request.tree):  # the trees that a trim tries are not screened
            return replace(blank, status="failed", reason=objection)
        try:
            skill = read_skill(folder)
        except SetupError as error:
            return replace(blank, status="failed", reason=f"the built skill is not valid: {error.cause}")
        stop = Event()
        scorings = [self._scoring(case, skill, request, place, stop) for case in request.cases]
        # The run's result compares the test cases' scores with the scores that the competitor gets with no skill.
        with_unaided = "preferred" in self._objectives or request.split == "test"

        def score(scoring: Scoring) -> CaseResult:
            with self._turns:
                if stop.is_set():
                    raise Cancelled
                if with_unaided:
                    with self._unaided_locks[scoring.challenge.id]:
                        scoring.solve_unaided()
                result = scoring.result(self._objectives)
            remove(scoring.workdir.folder)
            with place.log.open("a", errors="replace") as log:
                log.write(f"===== {scoring.challenge.id} {result.metrics}\n{result.feedback}\n\n")
            return result if request.split == "train" else CaseResult(result.metrics)

        results = all_at_once([partial(score, scoring) for scoring in scorings], cancel, stop)
        return replace(
            blank,
            cases=dict(zip(request.cases, results, strict=True)),
            seconds=clock.now() - began,
            evaluations=len(results),
            usd=add_usd(*(self._cost(*charge) for scoring in scorings for charge in scoring.charges)),
        )

    def _scoring(self, case: str, skill: Skill, request: Request, place: LaunchSpec, stop: Event) -> Scoring:
        project = self._files.baseline.project
        return Scoring(
            self._competitor,
            self._referee,
            read_challenge(place.root / project / FOLDER / case),
            skill,
            self._settings.repeats,
            Workdir(self._launcher, project, place.scratch / case, stop),
            place.log.with_name(f"{place.log.stem}-{request.tree[:10]}") / case,
            unaided_records(self._files.run, case),
        )

    def _cost(self, seat: str, usage: Usage) -> float | None:
        """A call's cost in dollars. If it is unknown and `budget.usd` is set, the seat's `max_usd` is used."""
        if usage.usd is None and self._config.budget.usd:
            return self._config.seat(seat).max_usd
        return usage.usd

    @cached_property
    def _competitor(self) -> Competitor:
        settings = self._config.evaluator
        tester = ChallengeTester(evaluator_program(settings, settings.command), settings.timeout)
        return Competitor(self._caller(competitor_of(self._config).name), tester)

    @cached_property
    def _referee(self) -> Referee | None:
        return Referee(self._caller(self._settings.referee)) if self._settings.referee else None

    def _caller(self, name: str) -> SeatCaller:
        """A caller for the named seat. `ramet prove` loads no seats, so the seat may have to be launched here."""
        config = self._config.seat(name)
        if seat := self._seats.get(name):
            return SeatCaller(config, seat)
        project = self._files.baseline.project
        caller = SeatCaller(config, load_seats([config], self._files.top / project)[name])
        with TemporaryDirectory(prefix="ramet-", ignore_cleanup_errors=True) as folder:
            caller.launch(Workdir(self._launcher, project, Path(folder).resolve(), Event()))
        return caller
