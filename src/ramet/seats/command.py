"""The `command` seat: any program that edits the files in its folder."""

import json
import os
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import Field
from rich.ansi import AnsiDecoder

from ramet.config.seat import Reach, SeatConfig, Text
from ramet.records import limits
from ramet.records.errors import SetupError
from ramet.records.hand_in import HAND_IN_SCRIPT
from ramet.records.json_object import as_object
from ramet.records.process import TRY_AGAIN, Program
from ramet.records.seat import Authored, Brief, SeatInfo, SeatWorkspace, Usage, amount
from ramet.replies.ideas import split_ideas
from ramet.seats.kind import SeatKind
from ramet.workspace.processes.shell import first_program, words_of

_CLOSING_LINE = r'(?m)^\{.*"(summary|cost_usd|ideas)".*\}\s*\Z'


class CommandSettings(Reach):
    """Your own program."""

    command: Text = Field(description="Shell command that reads the brief on stdin and edits files.")
    network: bool = Field(default=True, description="Let it use the network.")
    idle_timeout: float | None = Field(default=None, gt=0, description="Seconds of silence that end a call.")


class CommandSeat:
    """Runs a shell command with the brief on its standard input."""

    def __init__(self, config: SeatConfig, project: Path) -> None:
        self._config = config
        self._settings = config.settings(CommandSettings)
        self._project = project

    def launch(self) -> SeatInfo:
        program = first_program(self._settings.command)
        if program and not shutil.which(self._project / program if "/" in program else program):
            raise SetupError(
                f"{self._config.where}: the program `{program}` was not found, or cannot be run.",
                "Install it, or correct the seat's `command`.",
            )
        script = next(iter(words_of(self._settings.command)[1:]), "")
        if program and script.endswith((".sh", ".py", ".js")) and not _may_exist(self._project, script):
            raise SetupError(
                f"{self._config.where}: {script} does not exist.",
                f"Correct the seat's `command`. It starts in a copy of {self._project}.",
            )
        return SeatInfo(runs_programs=True)

    def author(self, brief: Brief, workspace: SeatWorkspace) -> Authored:
        program = Program(
            ("/bin/sh", "-c", self._settings.command),
            stdin=brief.text.encode(errors="replace"),
            env={
                "RAMET_TICKET": str(brief.ticket),
                "RAMET_ATTEMPT": str(brief.attempt),
                "RAMET_DIRECTION": json.dumps(brief.teamwork.as_data()),
                "RAMET_HAND_IN": str(workspace.scratch / HAND_IN_SCRIPT),
            },
            passed=self._settings.env,
            network=self._settings.network,
            writable=[Path(folder) for folder in self._settings.writable],
            idle_timeout=self._settings.idle_timeout,
            final_output=_CLOSING_LINE,
        )
        finished = workspace.run(program)
        succeeded = finished.ok or finished.ending == "lingered"
        closing = read_report(finished.stdout, succeeded=succeeded)
        authored = Authored(summary=closing["summary"], usage=_usage(closing), ideas=tuple(closing.get("ideas", ())))
        if succeeded:
            return authored
        authored = replace(authored, status="failed", error=finished.explain("the command"))
        if finished.ending == "exited" and finished.code == TRY_AGAIN:
            return replace(authored, status="limited", retry_after=amount(closing.get("retry_after")))
        return authored

    def salvage(self, folder: Path) -> Usage | None:
        transcript = folder / "transcript.txt"
        if not transcript.is_file():
            return None
        usage = _usage(read_report(transcript.read_bytes()))
        return None if usage.usd is None else usage


def _may_exist(project: Path, word: str) -> bool:
    return bool(set(word) & set("$~*")) or os.path.lexists(project / word)


def read_report(stdout: bytes, *, succeeded: bool = True) -> dict[str, Any]:
    """Parse the JSON object that ends the output, if any. Its `summary` defaults to the last line of text.

    Its `ideas` also get the lines that start with "Idea:".
    """
    tail = stdout.rstrip()[-limits.OUTPUT_TAIL_BYTES :].decode("utf-8-sig", errors="replace")
    rest, ideas = split_ideas("\n".join(map(_as_shown, tail.split("\n"))))
    lines = [line for line in rest.split("\n") if line.strip()]
    start = max((number for number, line in enumerate(lines) if line.startswith("{")), default=0)
    report: dict[str, Any] = {}
    for first in (len(lines) - 1, start):
        if report := as_object("\n".join(lines[first:])):
            del lines[first:]
            break
    listed = report.pop("ideas", [])
    listed = listed if isinstance(listed, list) else [listed]
    if listed or ideas:
        report["ideas"] = [idea for idea in (*listed, *ideas) if isinstance(idea, str)]
    if isinstance(report.get("summary"), str):
        return report
    last = next((line.strip() for line in reversed(lines) if any(map(str.isalnum, line))), "")
    if not succeeded or as_object(last):  # A failed command's last line does not describe its edits.
        last = ""
    return report | {"summary": last}


def _as_shown(line: str) -> str:
    """A line as a terminal would display it: without colour codes, or text that a carriage return overwrote."""
    return AnsiDecoder().decode_line(line.rstrip("\r")).plain


def _usage(closing: dict[str, Any]) -> Usage:
    return Usage(usd=amount(closing.get("cost_usd")))


KIND = SeatKind(lambda config, project, advisors: CommandSeat(config, project), CommandSettings)
