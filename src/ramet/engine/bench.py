"""One job's access to building and measuring. Every paid step goes through `once`, so none is repeated."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from itertools import count
from pathlib import Path
from threading import Event
from typing import TypeVar, cast

from ramet.engine.site import Site
from ramet.evaluation.activation import shows
from ramet.evaluation.evaluator import Request, Stage, read_profile
from ramet.journal.state import PREFLIGHT
from ramet.records.errors import Cancelled, RunStopped, SetupError
from ramet.records.measurement import CaseResult, Hotspot, Measurement, Split
from ramet.records.process import Finished
from ramet.records.seat import add_usd
from ramet.records.steps import Gate, Profile, Step
from ramet.records.ticket import Reporter
from ramet.search.seeds import derive, generator
from ramet.tracing import traced
from ramet.workspace.enclosure import Placement
from ramet.workspace.files import fresh_folder, remove, require_space
from ramet.workspace.process import read_receipt
from ramet.workspace.workspace import Workspace

S = TypeVar("S", bound=Step)

_RETRY_PAUSES = (0.25, 0.5, 1, 2, 4, 8)


class Bench:
    def __init__(self, site: Site, reporter: Reporter, cancel: Event, job: str, candidate: str) -> None:
        self.site, self.reporter, self.cancel, self.job, self.candidate = (site, reporter, cancel, job, candidate)
        self._measured: dict[tuple[str, Split, int], dict[str, CaseResult]] = {}

    def once(self, key: str, make: Callable[[], S]) -> S:
        """The step's recorded result, or else its new one, made durable."""
        if (known := self.reporter.recall(key)) is not None:
            return cast(S, known)
        try:
            step = make()
        finally:
            self._require_space(key)
        self.reporter.record(key, step)
        self._forget(key)
        return step

    def _require_space(self, key: str) -> None:
        try:
            require_space(self.site.run.path)
            require_space(self.site.scratch)
        except RunStopped:
            self._forget(key)  # whatever its receipt says may be the full disk's doing
            raise

    def place(self, key: str, workspace: Workspace, timeout: float | None = None, held_out: bool = False) -> Placement:
        """Where a step's program runs. If it finished just before a crash, its scratch files are kept."""
        receipt, scratch = self.receipt(key), self.scratch(key)
        log = self.site.run.job(self.job) / ("held-out" if held_out else "") / f"{key}.log"
        log.parent.mkdir(parents=True, exist_ok=True)
        if read_receipt(receipt) is None:
            fresh_folder(scratch)
            remove(log)
        limit = timeout or self.site.config.evaluator.timeout
        cores = self.site.other_cores
        return Placement(workspace.root, scratch, limit, log, log, receipt, cores, workspace.layout.sees_private)

    def scratch(self, key: str) -> Path:
        return self.site.scratch / self._name(key)

    def receipt(self, key: str) -> Path:
        return self.site.receipts / self._name(key)

    @traced("validate", lambda self, *_: {"candidate_id": self.candidate})
    def gate(self, tree: str, prefix: str = "") -> Gate:
        """Build and check a tree."""
        settings, key = self.site.config.evaluator, f"{prefix}check-{tree[:10]}"

        def run() -> Gate:
            with self.site.benches.lend(self.site.with_private(tree)) as workspace:
                if failure := self.prepare(workspace, tree):
                    return Gate("build", failure)
                checked = self._run_stage("check", self.place(key, workspace)) if settings.check else None
            return Gate("check", checked.explain("`check`")) if checked and not checked.ok else Gate()

        return self.once(key, run) if settings.build or settings.check else Gate()

    def measure(
        self, key: str, request: Request, *, cache: bool = False, workspace: Workspace | None = None
    ) -> Measurement:
        """All the cases asked for, or a failure. A repeated case keeps its worst result."""
        first = self.site.config.objectives[0]
        total = Measurement(request.tree, request.split, request.seed)
        for repeat in range(self.site.config.cases.repeats):
            again = replace(request, seed=derive(request.seed, repeat)) if repeat else request
            run = self._measure_once(f"{key}-r{repeat}" if repeat else key, again, cache, workspace)
            if run.status != "ok":
                return run
            worse = {
                case: earlier
                for case, earlier in total.cases.items()
                if first.gain(earlier.metrics[first.name], run.cases[case].metrics[first.name]) > 0
            }
            total = _joined(total, replace(run, cases=run.cases | worse))
        return total

    def pair(
        self, key: str, sides: Sequence[Request], workspaces: Sequence[Workspace | None] = (None, None)
    ) -> tuple[Measurement, Measurement]:
        """Two measurements back to back, in an order drawn from their shared seed."""
        results = {}
        with self.turn():
            for side in generator(sides[0].seed, "order").sample((0, 1), 2):
                results[side] = self.measure(f"{key}{'ab'[side]}", sides[side], workspace=workspaces[side])
        return results[0], results[1]

    def profile(self, key: str, request: Request) -> Sequence[Hotspot]:
        def run() -> Profile:
            measured = self._evaluate(key, request, None, profile=True)
            scratch, project = self.scratch(key), self.site.baseline.project
            hotspots = read_profile(scratch, self.site.protection.is_editable, project)
            return Profile(tuple(hotspots), measured.evaluations, measured.usd)

        return self.once(key, run).hotspots

    def has_measured(self, key: str) -> bool:
        return self.reporter.recall(key) is not None

    def request(self, tree: str, split: Split, cases: Sequence[str], seed: int, phase: str) -> Request:
        return Request(tree, split, tuple(cases), seed, self.candidate, phase)

    @contextmanager
    def turn(self) -> Iterator[tuple[int, ...]]:
        with self.site.lease.hold(self.cancel, lambda: self.reporter.announce("waiting to measure")) as cores:
            yield cores

    def set_up(self, workspace: Workspace, tree: str) -> None:
        if workspace.is_set_up or not self.site.config.evaluator.setup:
            return
        workspace.reset(tree, self.site.baseline.commit)
        if not (finished := self._run_unrecorded("setup", workspace)).ok:
            require_space(self.site.run.path)
            mounts = ", ".join(self.site.baseline.mounts)
            hint = f" If it writes to {mounts}, which is read-only, set `scope.mount = []`." if mounts else ""
            failure = SetupError if self.job == PREFLIGHT else RunStopped
            raise failure(finished.explain("`setup`"), f"Make `evaluator.setup` succeed.{hint}")
        workspace.keep_setup()

    def prepare(self, workspace: Workspace, tree: str) -> str | None:
        """Make the workspace hold exactly this tree, built. Returns why the build failed, if it did."""
        site = self.site
        self.set_up(workspace, site.with_private(site.baseline.tree))
        whole = site.with_private(tree)
        workspace.reset(whole, site.baseline.commit)
        if site.config.evaluator.build and workspace.built != whole:
            if not (finished := self._run_unrecorded("build", workspace)).ok:
                return finished.explain("`build`")
            workspace.keep_build(whole)
        return None

    def _run_unrecorded(self, stage: Stage, workspace: Workspace) -> Finished:
        """Its result is the workspace's content, which no receipt can bring back."""
        finished = self._run_stage(stage, replace(self.place(stage, workspace), receipt=None))
        self._forget(stage)
        return finished

    def _run_stage(self, stage: Stage, place: Placement) -> Finished:
        self.reporter.announce(stage, place.log)
        return self.site.evaluator.run_stage(stage, place, self.cancel)

    def _measure_once(self, key: str, request: Request, cache: bool, workspace: Workspace | None) -> Measurement:
        identity = (request.tree, request.split, request.seed)
        known = {**self.reporter.cached(*identity), **self._measured.get(identity, {})} if cache else {}
        total = Measurement(*identity, cases={case: known[case] for case in request.cases if case in known})
        batches = [request.cases] if self.site.evaluator.format.per_case else [(case,) for case in request.cases]
        for index, batch in enumerate(batches):
            if wanted := tuple(case for case in batch if case not in total.cases):
                run = self._insist(f"{key}-{index}" if index else key, replace(request, cases=wanted), workspace)
                if run.status != "ok":
                    return run
                total = _joined(total, run)
        self._measured.setdefault(identity, {}).update(total.cases)
        return replace(total, cases={case: total.cases[case] for case in request.cases})

    def _insist(self, key: str, request: Request, workspace: Workspace | None) -> Measurement:
        """Run the evaluator, and again for as long as it says that the fault is not the candidate's."""
        total, pauses = Measurement(request.tree, request.split, request.seed), iter(_RETRY_PAUSES)
        for attempt in count():
            step = f"{key}-again{attempt}" if attempt else key
            replayed = self.reporter.recall(step) is not None
            run = self.evaluate(step, request, workspace)
            if run.status != "retry":
                break
            total = _joined(total, run)
            request = replace(request, cases=tuple(case for case in request.cases if case not in run.cases))
            if not replayed:
                self._pause(next(pauses, None), run.reason)
        return _joined(total, run) if run.status == "ok" else run

    def evaluate(self, key: str, request: Request, workspace: Workspace | None = None) -> Measurement:
        """One run of the evaluator."""
        return self.once(key, lambda: self._evaluate(key, request, workspace))

    def _evaluate(self, key: str, request: Request, given: Workspace | None, profile: bool = False) -> Measurement:
        site = self.site
        lent = nullcontext(given) if given else site.benches.lend(site.with_private(request.tree))
        with self.turn() as cores, lent as workspace:
            if failure := self.prepare(workspace, request.tree):
                return Measurement(request.tree, request.split, request.seed, "failed", reason=failure)
            place = replace(self.place(key, workspace, held_out=request.split != "train"), cores=cores)
            self.reporter.announce(request.phase, place.log)
            measured = site.evaluator.evaluate(request, place, self.cancel, profile=profile)
        if request.sign and measured.status == "ok":
            measured = replace(measured, sign_status=shows(request.sign, site.enclosure, place, self.cancel))
        return replace(measured, log=str(place.log.relative_to(site.run.path))) if place.log.exists() else measured

    @traced("wait", lambda self, *_: {"candidate_id": self.candidate, "phase": "retry"})
    def _pause(self, seconds: float | None, reason: str) -> None:
        if seconds is None:
            raise RunStopped(
                f"The evaluator asked for a retry {len(_RETRY_PAUSES) + 1} times in a row; at the last, {reason}",
                "Restore what it depends on, then run `ramet resume`.",
            )
        self.reporter.announce("waiting to retry")
        if self.cancel.wait(seconds):
            raise Cancelled

    def _name(self, key: str) -> str:
        return f"{self.job}-{key.replace('/', '-')}"

    def _forget(self, key: str) -> None:
        self.receipt(key).unlink(missing_ok=True)
        self.receipt(f"{key}.edits").unlink(missing_ok=True)
        remove(self.scratch(key))


def _joined(total: Measurement, run: Measurement) -> Measurement:
    return replace(
        total,
        cases=total.cases | run.cases,
        feedback=run.feedback or total.feedback,
        seconds=total.seconds + run.seconds,
        evaluations=total.evaluations + run.evaluations,
        usd=add_usd(total.usd, run.usd),
        sign_status=0 if total.sign_status == 0 else run.sign_status,
    )
