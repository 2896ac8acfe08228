"""Activation signs: checks that a seat supplies with its change, to show that the changed code really ran."""

import hashlib
import json
import os
import shutil
from dataclasses import dataclass, replace
from threading import Event

from ramet.records.process import Program
from ramet.workspace.files import fresh_folder, remove
from ramet.workspace.patterns import ACTIVATION_FILE
from ramet.workspace.sandbox.launcher import Launcher, LaunchSpec

_SECONDS = 60


class BadSign(Exception):
    """A candidate's sign is missing or malformed. The message is written for its author."""


@dataclass(frozen=True)
class Sign:
    """A command that looks in an evaluation's log and artifacts for proof that a change ran."""

    argv: tuple[str, ...]
    """Runs in a folder with copies of the log and artifacts. Exit status 0 means that the change ran."""

    @property
    def id(self) -> str:
        return hashlib.sha256(ascii(self.argv).encode()).hexdigest()[:6]


def read_sign(text: str | None) -> Sign:
    if text is None:
        raise BadSign(f"it ships no {ACTIVATION_FILE} file")
    try:
        content = json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise BadSign(f"{ACTIVATION_FILE} is not JSON: {error}") from None
    match content:
        case {"pattern": str(pattern), **rest} if not rest and pattern.strip() and pattern.isprintable():
            return Sign(("grep", "-rqE", "-e", pattern, "."))
        case {"script": str(script), **rest} if not rest and script.strip() and "\0" not in script:
            return Sign(("/bin/sh", "-c", script))
    raise BadSign(f'{ACTIVATION_FILE} must hold {{"pattern": "REGEX"}} or {{"script": "SHELL"}}')


def shows(sign: Sign, launcher: Launcher, evaluation: LaunchSpec, cancel: Event) -> int:
    """Run the sign on an evaluation's log and artifacts, and return its exit status.

    The sign's command has no access to the candidate's code or to private files.
    """
    folder = fresh_folder(evaluation.scratch.with_name(evaluation.scratch.name + ".sign"))
    evidence = fresh_folder(folder / "evidence")
    artifacts = evaluation.scratch / "artifacts"
    (evidence / "log").touch()
    if evaluation.log.exists():
        shutil.copyfile(evaluation.log, evidence / "log")
    if artifacts.is_dir() and not artifacts.is_symlink():
        shutil.copytree(artifacts, evidence / "artifacts", symlinks=True, copy_function=_link_regular)
    log = evaluation.log.with_suffix(".sign.txt")
    spec = LaunchSpec(fresh_folder(folder / "empty"), evidence, _SECONDS, log, log, sees_private=False)
    program = Program(("/bin/sh", "-c", 'cd "$RAMET_EVIDENCE" && exec "$@"', "sign", *sign.argv))
    finished = launcher.run(replace(program, env={"RAMET_EVIDENCE": str(evidence)}), spec, cancel)
    remove(folder)
    return finished.code if finished.ending == "exited" else 1


def _link_regular(source: str, destination: str) -> None:
    """Hard-link instead of copying, which would block on a named pipe that the candidate left."""
    os.link(source, destination, follow_symlinks=False)
