"""The command `ramet init`."""

import re
import sys
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from pathlib import Path

from rich.console import Console

from ramet.config.load import FILE_NAME, build_config
from ramet.config.model import DEFAULT_PROPOSALS
from ramet.engine.observer import ScopedFiles
from ramet.engine.start.forecast import Forecast
from ramet.engine.start.new_run import Invocation
from ramet.evaluation.formats import apply_format, find_format
from ramet.journal.state import RunState
from ramet.recipes import stages
from ramet.records.errors import SetupError
from ramet.seats import load_seats, seat_kind
from ramet.setup.conversion import Conversion, Tables
from ramet.setup.drafting import draft_evaluator
from ramet.setup.folder import Folder
from ramet.setup.imported_evaluator import hide_evaluator
from ramet.setup.peers import recognise
from ramet.setup.sources import edit_patterns, foreign_folders, own_code
from ramet.setup.suites.suite import protect_suite
from ramet.setup.toolchains import Toolchain, find_toolchain
from ramet.setup.workloads import time_workloads
from ramet.setup.writing import render
from ramet.ui import running
from ramet.ui.interview import Answers, Interview
from ramet.ui.output import console, dollars, print_error, some, text
from ramet.ui.progress import Progress


def init(answers: Answers, *, ask: bool, force: bool, as_json: bool) -> None:
    folder = Folder(Path.cwd())
    out = console(stderr=as_json)
    if (path := folder.path / FILE_NAME).exists() and not force:
        raise SetupError(f"{FILE_NAME} exists already.", "Check it with `ramet doctor`, or replace it with --force.")
    interview = Interview(answers, asks=ask and not as_json and sys.stdin.isatty() and sys.stdout.isatty())
    if interview.asks:
        with suppress(ImportError):
            import readline  # noqa: F401  (importing it gives `input` line editing)
    language, code = own_code(folder.files)
    tools = find_toolchain(folder, language)
    conversion = None
    if not answers.measures:
        conversion = recognise(folder, with_seat=not answers.seats)
    _say_what_was_found(out, folder, language, tools, conversion)

    tables = interview.complete(conversion.tables if conversion else {}, folder, tools, edit_patterns(code))
    if not (answers.edit or conversion) and (foreign := foreign_folders(folder.files, tables["scope"]["edit"])):
        tables["scope"]["protect"] = foreign
    if conversion:
        hide_evaluator(tables, folder)
    if interview.suite:
        protect_suite(tables, interview.suite)
    tables.setdefault("budget", {"proposals": DEFAULT_PROPOSALS})
    if all(seat_kind(seat["kind"]).uses_every_core for seat in tables["seats"]):
        tables["search"] = tables.get("search", {}) | {"workers": 1}
    if interview.answers.draft:
        _validate(tables | {"evaluator": tables["evaluator"] | {"command": "true"}}, folder)
        _add_draft(out, folder, tools, tables, interview)
    held_out = interview.held_out(tables["evaluator"], tools)
    while True:
        _write_config(out, folder, deepcopy(tables), held_out, conversion)
        try:
            return _doctor(path, as_json)
        except SetupError as error:
            key, command = _correction(error, interview, with_hold_out=bool(held_out))
            tables["evaluator"][key] = command


def _write_config(
    out: Console, folder: Folder, tables: Tables, held_out: str | None, conversion: Conversion | None
) -> None:
    format = find_format(tables["evaluator"]["format"])
    if format.measures_command:
        time_workloads(tables, folder, held_out)
    _validate(tables, folder)
    _write(folder.path / FILE_NAME, content := render(tables, conversion))
    out.print(text(f"\nWrote {FILE_NAME}:\n", "bold") + text(content, "dim"), soft_wrap=True)
    if format.measures_time and "check" not in tables["evaluator"]:
        out.print(text("warning: With no `check`, code that does nothing is the fastest. Add one.", "yellow"))


def _correction(error: SetupError, interview: Interview, *, with_hold_out: bool) -> tuple[str, str]:
    """Ask the user to replace a command that failed, and return its key and the new command."""
    failed = re.match(r"Make `evaluator\.(check|build|setup|command)`", error.fix)
    again = f"Edit {FILE_NAME} and run `ramet doctor`, or answer afresh with `ramet init --force`."
    if not (interview.asks and failed) or (failed[1] == "command" and with_hold_out):
        raise SetupError(error.cause, f"{error.fix}\n{again}") from None
    print_error(error)
    if not (command := interview.correction(failed[1])):
        raise SetupError(f"{FILE_NAME} does not work yet.", again) from None
    return failed[1], command


def _doctor(path: Path, as_json: bool) -> None:
    """Run the checks of `ramet doctor`, but without listing every file."""
    if as_json:
        running.doctor(path, {}, as_json)
        return
    progress = Progress(as_json=False)
    running.result_of(lambda: stages.examine(Invocation(path.parent, path), progress), progress)
    console().print(text("Ready. Start with: ") + text("ramet run", "bold"))


def _say_what_was_found(
    out: Console, folder: Folder, language: str | None, tools: Toolchain, conversion: Conversion | None
) -> None:
    rows: dict[str, str | Sequence[str] | None] = {"language": language, "environment": folder.environment}
    if conversion:
        rows |= {"set up for": conversion.tool, "not carried over": ", ".join(conversion.left_out)}
    else:
        rows |= {"build": tools.build, "tests": tools.check, "benchmarks": tools.benchmarks}
        for suite in tools.suites:
            rows[suite.format] = f"not installed, for {some(suite.files, 4)}" if suite.lacks else suite.files
        if tools.self_timing:
            rows["not usable"] = f"{some(tools.self_timing, 4)}: these run for a set time, however fast the code is"
    for label, value in rows.items():
        if value:
            shown = value if isinstance(value, str) else some(value, 4)
            out.print(text(f"  {label:<17} ", "dim") + text(shown), soft_wrap=True)


class _QuietProgress(Progress):
    """Progress for the throwaway run that asks a seat to draft an evaluator. It hides that run's measurements."""

    def launched(self, state: RunState, files: ScopedFiles) -> None:
        self.state = state

    def calibrated(self, state: RunState, forecast: Forecast) -> None:
        self._say(text(f"Asking {state.config.seats[0].name} for an evaluator."))


def _add_draft(out: Console, folder: Folder, tools: Toolchain, tables: Tables, interview: Interview) -> None:
    progress = _QuietProgress(as_json=True)
    draft = running.result_of(lambda: draft_evaluator(folder, tools, tables, progress), progress)
    cost = progress.state.spend.total.usage.usd if progress.state else None
    out.print(text(f"\n{draft.file} ({dollars(cost)}):\n", "bold") + text(draft.script), soft_wrap=True)
    _write(folder.path / draft.file, draft.script)
    if not interview.agrees("The search will be only as good as this script. Run it?"):
        flag = "--time" if find_format(draft.evaluator["format"]).measures_command else "--evaluator"
        raise SetupError(
            f"The draft was not accepted. It is kept in {draft.file}, and has not been run.",
            f"Correct it, then run: ramet init {flag} {draft.evaluator['command']!r}",
        )
    folder.files.append(draft.file)
    tables["evaluator"] = draft.evaluator | tables["evaluator"] | draft.evaluator
    tables["objectives"] = draft.objectives


def _validate(tables: Tables, folder: Folder) -> None:
    config = build_config(tomllib.loads(render(tables)), {}, f"The new {FILE_NAME}")
    apply_format(config)
    load_seats(config.seats, folder.path)


def _write(path: Path, content: str) -> None:
    try:
        path.write_text(content, encoding="utf-8", errors="replace")
    except OSError as error:
        raise SetupError(f"{path} cannot be written: {error.strerror}.", "Make the folder writable.") from None
