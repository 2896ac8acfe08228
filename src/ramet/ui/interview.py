"""The questions of `ramet init`. Each is skipped if a flag or the project's files answer it."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ramet.config.table import suggest
from ramet.config.timing_words import is_about_speed
from ramet.evaluation.formats import BUILT_IN, find_format
from ramet.records.errors import SetupError
from ramet.seats import seat_kind
from ramet.setup.cases import case_table, reads_rows
from ramet.setup.conversion import Tables, given
from ramet.setup.folder import Folder
from ramet.setup.programs import find_program
from ramet.setup.seats import complete_seat, installed_seats
from ramet.setup.suites.suite import Suite
from ramet.setup.toolchains import Toolchain
from ramet.ui.commands.options import seat_table
from ramet.ui.output import console, some, text
from ramet.workspace.patterns import literal

_BENCHMARKS_OFFERED = 9


@dataclass(frozen=True)
class Answers:
    """The answers that were given as flags."""

    goal: str | None = None
    time: str | None = None
    hold_out: str | None = None
    evaluator: str | None = None
    format: str | None = None
    objectives: list[str] | None = None
    draft: bool = False
    check: str | None = None
    build: str | None = None
    edit: list[str] | None = None
    seats: list[str] | None = None
    base_url: str | None = None
    cases: str | None = None

    def __post_init__(self) -> None:
        if sum(map(bool, (self.time, self.evaluator, self.draft))) > 1:
            raise SetupError("--time, --evaluator and --draft each say how to measure.", "Give one of them.")
        names_a_suite = self.format and find_format(self.format).measures_suite and not (self.time or self.draft)
        if self.format and not (self.evaluator or names_a_suite):
            raise SetupError("--format describes an evaluator.", "Give that with --evaluator COMMAND.")
        if self.objectives and (self.time or self.draft):
            raise SetupError("--objective describes an evaluator of your own.", "Leave it out, or use --evaluator.")
        if self.cases and self.hold_out:
            raise SetupError("--cases and --hold-out each give the cases.", "Give one of them.")
        if self.cases and self.draft:
            raise SetupError("A drafted evaluator does not read --cases.", "Give your own with --evaluator COMMAND.")
        kinds = [seat_kind(seat_table(seat)["kind"]) for seat in self.seats or ()]
        if self.base_url and not any(kind.accepts("base_url") for kind in kinds):
            raise SetupError(
                "--base-url belongs to a model or an agent that takes one.", "Name one, as in --seat model:NAME."
            )

    @property
    def measures(self) -> bool:
        return bool(self.time or self.evaluator or self.draft or self.format)


class Interview:
    """Collects the settings of a new ramet.toml. With no terminal, it lists the flags that are missing instead."""

    def __init__(self, answers: Answers, *, asks: bool) -> None:
        self.answers = answers
        self.asks = asks
        self.suite: Suite | None = None
        """The project's benchmark suite, if that is what will be measured."""
        self._missing: list[str] = []

    def complete(self, tables: Tables, folder: Folder, tools: Toolchain, editable: list[str]) -> Tables:
        """Fill in whatever `tables` (another tool's converted settings) lacks, except for a drafted evaluator."""
        goal = self.answers.goal or tables.get("goal") or self._need("What should get better?", "--goal TEXT")
        evaluator = tables.get("evaluator") or self._measure(goal, tools)
        objectives = self._objectives(tables.get("objectives", []), evaluator)
        if not tables.get("evaluator") and find_format(evaluator["format"]).needs_target(evaluator["command"] or ""):
            evaluator["target"] = self._program(folder, evaluator["command"])
            editable = [literal(evaluator["target"])]
        edit = self.answers.edit or tables.get("scope", {}).get("edit") or editable or self._paths()
        cases = self._cases(folder, evaluator["command"] or "") or tables.get("cases")
        stages = self._stages(evaluator, tools, converted="evaluator" in tables)
        seats = tables.get("seats") or self._seats()
        if self._missing:
            raise SetupError(
                "Ramet cannot tell everything from the files here, and has no terminal to ask in.",
                "Add these flags:" + "".join(f"\n  {flag}" for flag in self._missing),
            )
        return tables | {
            "goal": goal,
            "evaluator": given(**evaluator | stages),
            "objectives": objectives,
            "cases": cases,
            "scope": tables.get("scope", {}) | {"edit": edit} | (tools.scope if "setup" in stages else {}),
            "seats": seats,
        }

    def held_out(self, evaluator: Tables, tools: Toolchain) -> str | None:
        command = self.answers.hold_out
        timed = find_format(evaluator["format"]).measures_command
        if command and not timed:
            raise SetupError("--hold-out is a second command to time.", "With an evaluator, list `test` in [cases].")
        if command is None and timed and self.asks and not self.answers.cases:
            others = [benchmark for benchmark in tools.benchmarks if benchmark != evaluator["command"]]
            self._say("A second workload, which no seat sees, lets the proof show that a gain carries over.")
            if others:
                self._say(f"There is also: {some(others, 4)}")
            command = self._ask("Its command (Enter for none)")
        if command == evaluator["command"]:
            raise SetupError("The held-out command is the one that the search times.", "Give another, or none.")
        return command or None

    def correction(self, key: str) -> str:
        return self._ask(f"Another command for `evaluator.{key}` (Enter to stop here)")

    def agrees(self, question: str) -> bool:
        return not self.asks or self._choose(question, ("yes", "no"), "yes") == "yes"

    def _measure(self, goal: str, tools: Toolchain) -> Tables:
        if not self.answers.measures:
            self._find_a_measure(goal, tools)
        if self.answers.time:
            return {"format": "time", "command": self.answers.time}
        format = self.answers.format or "ramet"
        self.suite = next((suite for suite in tools.suites if suite.format == format), None)
        if self.answers.format and not self.answers.evaluator:
            return {"format": format, "command": self._suite_command()}
        return {"format": format, "command": self.answers.evaluator}

    def _suite_command(self) -> str:
        if self.suite is None:
            raise SetupError(
                f"No benchmarks in format {self.answers.format!r} were found here.",
                "Give the command that runs them with --evaluator COMMAND.",
            )
        if self.suite.lacks:
            raise SetupError(
                f"The benchmarks need {self.suite.lacks}, which the project's environment does not have.",
                f"Install {self.suite.lacks} there, or measure something else with --time COMMAND.",
            )
        return self.suite.command

    def _find_a_measure(self, goal: str, tools: Toolchain) -> None:
        found = [command for command in tools.benchmarks if command != self.answers.hold_out][:_BENCHMARKS_OFFERED]
        # A suite that cannot run yet is chosen only if there is nothing else, so that the user learns what it needs.
        suites = {suite.format: suite for suite in tools.suites if not (suite.lacks and found)}
        if self.answers.hold_out or self.answers.cases:
            suites = {}
        if not self.answers.objectives and (not goal or is_about_speed(goal)):
            if len(suites) == 1:
                self.answers = replace(self.answers, format=next(iter(suites)))
                return
            if len(found) == 1 and not suites:
                self.answers = replace(self.answers, time=found[0])
                return
        if not self.asks:
            examples = f" (found: {'; '.join(found)})" if found else ""
            ways = [f"--format {format}" for format in suites]
            ways += [f"--time COMMAND{examples}", "--evaluator COMMAND", "--draft"]
            self._missing.append(", or ".join(ways))
            return
        menu = {format: f"run the benchmarks in {some(suite.files, 3)}" for format, suite in suites.items()}
        menu |= {str(number): f"time `{command}`" for number, command in enumerate(found, 1)}
        menu |= {"time": "time a command that I will type", "score": "run my own evaluator, which reports a score"}
        menu["draft"] = "have the seat write an evaluator, in one call"
        self._say("\n".join(["How should it be measured?", *(f"  {key:<6} {what}" for key, what in menu.items())]))
        choice = self._choose("Choose", list(menu))
        if choice in suites:
            self.answers = replace(self.answers, format=choice)
        elif choice == "draft":
            self.answers = replace(self.answers, draft=True)
        elif choice == "score":
            command = self._need("Its command", "")
            self._say(f"The formats are: {', '.join(BUILT_IN)}.")
            format = self._choose("Its format", BUILT_IN, "ramet")
            self.answers = replace(self.answers, evaluator=command, format=format)
        elif choice == "time":
            self.answers = replace(self.answers, time=self._need("The command to time", ""))
        else:
            self.answers = replace(self.answers, time=found[int(choice) - 1])

    def _objectives(self, converted: list[Tables], evaluator: Tables) -> list[Tables]:
        words = self.answers.objectives
        names_its_numbers = self.answers.evaluator and not find_format(evaluator["format"]).one_objective
        if not words and self.asks and names_its_numbers:
            words = self._ask("What it reports, each as NAME:min or NAME:max", "score:max").split()
        if not words and converted and "direction" not in converted[0]:
            name = converted[0]["name"]
            if self.asks:
                return [{"name": name, "direction": self._choose(f"Which is best for {name}?", ("min", "max"))}]
            self._missing.append(f"--objective {name}:min, or --objective {name}:max")
        return [_objective(word) for word in words] if words else converted

    def _stages(self, evaluator: Tables, tools: Toolchain, *, converted: bool) -> Tables:
        """Choose `setup`, `build` and `check`. A converted evaluator gets no defaults, since it does those itself."""
        stages = {}
        if not converted:
            stages = given(setup=tools.setup, build=tools.build, cache=tools.cache, check=tools.check)
        if self.suite:
            stages |= self.suite.stages
        if self.answers.build is not None:
            stages |= {"build": self.answers.build, "cache": None}
        if self.answers.check is not None:
            stages["check"] = self.answers.check
        elif find_format(evaluator["format"]).pass_fail:  # the tests are the measure, so some may fail
            stages.pop("check", None)
        elif not converted and "check" not in stages and self.asks:
            stages["check"] = self._ask("No tests were found. What must a change pass? (Enter for none)")
        return stages

    def _program(self, folder: Folder, command: str) -> str:
        program = find_program(folder, command, self.answers.edit)
        while not program:
            flag = "--edit FILE, for the file that the evaluator scores (before any other --edit)"
            program = self._need("Which file does the evaluator score?", flag)
            if not self.asks or program in folder.files:
                break
            self._say(suggest(program, folder.files))
            program = None
        return program

    def _cases(self, folder: Folder, command: str) -> Tables | None:
        if not self.answers.cases and reads_rows(folder, command):
            file = self._need("Which file has the cases?", "--cases FILE, since the evaluator reads $RAMET_ROWS")
            self.answers = replace(self.answers, cases=file)
        return case_table(folder, self.answers.cases) if self.answers.cases else None

    def _paths(self) -> list[str]:
        answer = self._need("Which paths may change? Give patterns as in .gitignore", "--edit GLOB")
        try:
            return shlex.split(answer)
        except ValueError:
            return answer.split()

    def _seats(self) -> list[Tables]:
        """Ask which seats to use. There is no default, since most seats cost money."""
        words = self.answers.seats
        if not words:
            here = some(installed_seats())
            if self.asks:
                self._say(f"Installed seats: {here}. Agents use your own account; embedded is a small, free model.")
                self._say("Name one, or give AGENT:MODEL, model:NAME, command:SHELL or MODULE:FUNCTION.")
            words = [self._need("Who should write the changes?", f"--seat KIND[:MODEL] (installed: {here})")]
        return [complete_seat(seat_table(word), self.answers.base_url) for word in words]

    def _need(self, question: str, flag: str) -> str:
        if not self.asks:
            self._missing.append(flag)
            return ""
        while not (answer := self._ask(question)):
            pass
        return answer

    def _choose(self, question: str, choices: Sequence[str], default: str = "") -> str:
        while True:
            answer = self._ask(f"{question} ({', '.join(choices)})" if len(choices) < 6 else question, default).lower()
            begun = [choice for choice in choices if answer and choice.startswith(answer)]
            if answer in choices or len(begun) == 1:
                return answer if answer in choices else begun[0]
            self._say(suggest(answer, choices))

    def _ask(self, question: str, default: str = "") -> str:
        prompt = f"{question} [{default}]" if default else question
        try:
            return input(text(prompt + (" " if prompt.endswith("?") else ": ")).plain).strip() or default
        except EOFError:
            raise SetupError("The input ended before the questions did.", "Run `ramet init` again.") from None

    def _say(self, line: str) -> None:
        console().print(text(line), soft_wrap=True)


def _objective(word: str) -> Tables:
    name, _, direction = word.rpartition(":")
    if not name or direction not in ("min", "max"):
        raise SetupError(f"The objective {word!r} has no name or no direction.", "Write it as NAME:min or NAME:max.")
    return {"name": name, "direction": direction}
