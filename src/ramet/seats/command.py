"""The `command` seat: any program that edits the files in its folder."""

import os
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import Field

from ramet.config.seat import Reach, SeatConfig, Text
from ramet.records import limits
from ramet.records.errors import SetupError
from ramet.records.json_object import as_object
from ramet.records.process import TRY_AGAIN, Program
from ramet.records.seat import Authored, Brief, SeatInfo, Studio, Usage, amount
from ramet.workspace.shell import first_program, words_of

_CLOSING_LINE = r'(?m)^\{.*"(summary|cost_usd)".*\}\s*\Z'


class Settings(Reach):
    command: Text
    network: bool = True
    idle_timeout: float | None = Field(default=None, gt=0)


class CommandSeat:
    def __init__(self, config: SeatConfig, project: Path) -> None:
        self._config = config
        self._settings = config.settings(Settings)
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
            raise SetupError(f"{self._config.where}: {script} does not exist.", "Correct the seat's `command`.")
        return SeatInfo(runs_programs=True)

    def author(self, brief: Brief, studio: Studio) -> Authored:
        program = Program(
            ("/bin/sh", "-c", self._settings.command),
            stdin=brief.text.encode(errors="replace"),
            env={"RAMET_TICKET": str(brief.ticket), "RAMET_ATTEMPT": str(brief.attempt)},
            passed=self._settings.env,
            network=self._settings.network,
            writable=[Path(folder) for folder in self._settings.writable],
            idle_timeout=self._settings.idle_timeout,
            final_output=_CLOSING_LINE,
        )
        finished = studio.run(program)
        closing = _closing_line(finished.stdout)
        summary = closing.get("summary")
        authored = Authored(summary=summary if isinstance(summary, str) else "", usage=_usage(closing))
        if finished.ok or finished.ending == "lingered":
            return authored
        authored = replace(authored, status="failed", error=finished.explain("the command"))
        if finished.ending == "exited" and finished.code == TRY_AGAIN:
            return replace(authored, status="limited", retry_after=amount(closing.get("retry_after")))
        return authored

    def salvage(self, folder: Path) -> Usage | None:
        transcript = folder / "transcript.txt"
        usage = _usage(_closing_line(transcript.read_bytes())) if transcript.is_file() else Usage()
        return None if usage.usd is None else usage


def _may_exist(project: Path, word: str) -> bool:
    return bool(set(word) & set("$~*")) or os.path.lexists(project / word)


def _closing_line(stdout: bytes) -> dict[str, Any]:
    return as_object(stdout.rstrip()[-limits.OUTPUT_TAIL_BYTES :].rpartition(b"\n")[2])


def _usage(closing: dict[str, Any]) -> Usage:
    return Usage(usd=amount(closing.get("cost_usd")))
