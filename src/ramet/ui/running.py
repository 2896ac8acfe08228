"""The commands that start or change a run."""

import gc
import shlex
import signal
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import asdict
from pathlib import Path
from types import FrameType
from typing import Any, TypeVar

from ramet.engine import runs
from ramet.engine.finish.rebase.plan import RebaseRequest
from ramet.engine.machine_faults import RunMoved
from ramet.engine.start.new_run import Invocation
from ramet.engine.steering import RunControl
from ramet.evaluation.evaluator import dropped_variables
from ramet.journal.home import Home, RunFolder
from ramet.recipes import stages
from ramet.records.errors import RunStopped, SetupError
from ramet.records.steps import Profile
from ramet.records.ticket import BASELINE
from ramet.tracing import trace_to
from ramet.ui.demo import create_demo
from ramet.ui.describe import describe_proof, describe_run, describe_steps
from ramet.ui.inspecting import find_home, find_run
from ramet.ui.output import emit, print_error, text
from ramet.ui.profile import describe_profile, profile_document
from ramet.ui.progress import Progress
from ramet.ui.trial_calls import TrialCalls
from ramet.views import behaviour, documents
from ramet.views.lookup import find_candidate
from ramet.views.next_steps import taking
from ramet.workspace.files import remove

_INTERRUPTED = 130

Overrides = Mapping[str, Any]
T = TypeVar("T")


def start(
    folder: Path,
    config: Path | None,
    overrides: Overrides,
    trace: Path | None,
    as_json: bool,
    *,
    no_proof: bool = False,
) -> None:
    invocation = Invocation(folder, config, overrides, no_proof=no_proof)
    _follow(lambda progress: stages.start(invocation, progress), folder, trace, as_json)


def demo(folder: Path, overrides: Overrides, trace: Path | None, as_json: bool) -> None:
    create_demo(folder)
    try:
        start(folder.resolve(), None, overrides, trace, as_json)
    except SetupError:
        for path in list(folder.iterdir()):  # empty the folder again, so that the demo can be retried
            remove(path)
        raise


def resume(run: str | None, config: Path | None, overrides: Overrides, trace: Path | None, as_json: bool) -> None:
    invocation = Invocation(Path.cwd(), config, overrides, run)
    home, folder = find_run(run)
    if home.is_live(folder) and folder.state().steering.halt == "pause":
        control = RunControl(folder)
        budget = {key.removeprefix("budget."): overrides[key] for key in overrides if key.startswith("budget.")}
        if budget:
            control.change_budget(budget)
        control.unpause()
        summary = documents.summary(folder, folder.state(), live=True)
        emit(summary, [text(f"Run {folder.id} goes on, in the process that started it.")], as_json)
        return
    _follow(lambda progress: stages.resume(invocation, progress), Path.cwd(), trace, as_json)


def prove(name: str | None, without: Sequence[str], run: str | None, trace: Path | None, as_json: bool) -> None:
    folder = find_run(run)[1]
    if without:
        request = RebaseRequest(name, without=without)
        _follow(lambda progress: stages.rebase(folder, request, progress), Path.cwd(), trace, as_json)
        return
    state = folder.state()
    id = state.lineage.leader if name is None else find_candidate(state, name).id
    if name is None and id == BASELINE and state.ended and state.ended.state == "finished":
        raise SetupError(
            f"Run {state.started.run} has nothing to prove: no candidate beat the baseline.",
            "`ramet log` shows why. `ramet resume` with a larger budget searches further.",
        )
    progress = Progress(as_json=as_json)
    status = drive(lambda: stages.prove(Invocation(Path.cwd(), run=run), progress, id), progress, trace)
    if status or progress.state is None:
        _end(progress, Path.cwd(), status, as_json)
        return
    proof = next(proof for proof in reversed(progress.state.proofs) if proof.plan.candidate == id)
    lines = [text(""), *describe_proof(progress.state, proof)]
    if proof.branch:
        run_to_name = None if find_home().is_latest(state.started.run) else state.started.run
        lines += describe_steps(taking(proof.branch, id, run_to_name, has_several_changes=False))
    document = {"run": progress.state.started.run, "verdict": "improved" if proof.improved else "unproven"}
    emit(document | documents.proof_view(proof), lines, as_json)


def doctor(config: Path | None, overrides: Overrides, as_json: bool, *, call: bool = False) -> None:
    progress = Progress(as_json=as_json)
    invocation = Invocation(Path.cwd(), config, overrides)
    profiles: list[Profile | None] = []
    trials = TrialCalls(as_json=as_json)

    def examine() -> None:
        profiles.append(stages.examine(invocation, progress, profile=True, then=trials.make if call else None))

    status = drive(examine, progress, None)
    state = progress.state
    if status or not (state and state.launched and state.calibration and progress.files and progress.forecast):
        emit({"ok": False}, [], as_json)
        sys.exit(status)
    profile = profiles[0]
    dropped = dropped_variables(state.config.evaluator)
    expected = asdict(progress.forecast)
    expected["forecast"] = expected.pop("outlook")
    document = {
        "ok": True,
        "files": asdict(progress.files),
        "cases": {"train": len(state.cases.train), "val": len(state.cases.val), "test": len(state.cases.test)},
        "benchmarks": state.calibration.benchmarks,
        "baseline": state.goals.baseline,
        "deterministic": state.calibration.deterministic,
        "guide": state.calibration.guide.meter if state.calibration.guide else None,
        "guide_note": state.calibration.guide_note,
        "fixed_seed": documents.fixed_seed(state),
        "behaviour": behaviour.document(state, BASELINE),
        **expected,
        "seats": {
            name: {"version": i.version, "model": i.model, "billing": i.billing} for name, i in state.seat_info.items()
        },
        "sandbox": {
            "enabled": not state.not_enforced,
            "not_enforced": state.not_enforced,
            "backend": state.launched.sandbox,
            "limits": state.launched.sandbox_limits,
        },
        "warnings": state.calibration.warnings,
        "dropped_variables": dropped,
        "profile": profile_document(profile) if profile else None,
    }
    if call:
        document["calls"] = trials.document
    if failure := trials.failure:
        print_error(failure)
        emit(document | {"ok": False, "error": failure.cause, "fix": failure.fix}, [], as_json)
        sys.exit(failure.exit_status)
    lines = describe_profile(profile) if profile else []
    if dropped:
        advice = "Name in `evaluator.env` any that the measurement needs."
        lines.append(text(f"Set in your shell, but not passed on: {', '.join(dropped)}. {advice}", "yellow"))
    emit(document, [*lines, text("Ready. Start with: ") + text("ramet run", "bold")], as_json)


def clean(everything: bool, as_json: bool) -> None:
    home = find_home()
    count = len(home.runs())
    runs.clean(home, everything=everything)
    if everything:
        emit({"runs_removed": count}, [text(f"Removed {home.path}. Result branches stay.")], as_json)
    else:
        emit({"runs_removed": 0}, [text("Removed the workspaces. Runs stay.")], as_json)


def _follow(work: Callable[[Progress], object], folder: Path, trace: Path | None, as_json: bool) -> None:
    progress = Progress(as_json=as_json)
    _end(progress, folder, drive(lambda: work(progress), progress, trace), as_json)


def result_of(work: Callable[[], T], progress: Progress) -> T:
    """Do work that leaves no run behind, and return its result. Exits the process if the work is stopped."""
    results: list[T] = []
    if status := drive(lambda: results.append(work()), progress, None):
        sys.exit(status)
    return results[0]


def drive(work: Callable[[], object], progress: Progress, trace: Path | None) -> int:
    """Do the work with signals and tracing set up. Returns 0, or the exit status of a resumable stop."""
    gc.freeze()  # spare the garbage collector from scanning the loaded modules again and again
    signals = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # `nohup` ignores it
        signals.append(signal.SIGHUP)
    for number in signals:
        signal.signal(number, _interrupt)
    try:
        try:
            # A plug-in that prints must not spoil the JSON document.
            with trace_to(trace), redirect_stdout(sys.stderr if progress.as_json else sys.stdout):
                work()
        finally:
            progress.close()
            for number in signals:  # from here on there is nothing to save
                signal.signal(number, signal.SIG_DFL)
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except RunStopped as stopped:
        if progress.state is None or isinstance(stopped, RunMoved):
            raise
        print_error(stopped)
        return stopped.exit_status
    return 0


def _interrupt(number: int, _: FrameType | None) -> None:
    signal.signal(number, signal.SIG_DFL)  # a second signal ends Ramet at once, which is safe too
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # when a terminal closes, the shell and the kernel each send one
    raise KeyboardInterrupt


def _end(progress: Progress, folder: Path, status: int, as_json: bool) -> None:
    """Print the run's last screen, and exit with `status`."""
    if (state := progress.state) is None:
        emit({"error": "Interrupted before the run began.", "fix": None}, [text("Interrupted.")], as_json)
    else:
        home: Home = find_home(folder)
        summary = documents.summary(RunFolder(home.runs_path / state.started.run), state, live=False)
        lines = describe_run(state, summary, where=cd_prefix(folder), is_latest=home.is_latest(state.started.run))
        emit(summary, [text(""), *lines], as_json)
    sys.exit(status)


def cd_prefix(folder: Path) -> str:
    """The `cd DIR && ` prefix that runs a command in `folder`. Empty if that is the current folder."""
    if folder.resolve() == Path.cwd():
        return ""
    return f"cd {shlex.quote(str(folder))} && "
