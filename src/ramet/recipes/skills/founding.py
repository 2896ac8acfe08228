"""`ramet skill new`: from a goal to a project that is ready to evolve."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event

import tomlkit

from ramet.config.load import FILE_NAME, build_config
from ramet.config.model import Config
from ramet.journal.home import Home
from ramet.recipes.skills import configuration, registry
from ramet.recipes.skills.calling import Caller
from ramet.recipes.skills.challenges import FOLDER, Desk, Examiner, read_challenge
from ramet.recipes.skills.configuration import SPLITS, Tables
from ramet.recipes.skills.design import Designer, Part, Unusable
from ramet.recipes.skills.folder import MAIN_FILE, Skill, label, read_skill
from ramet.recipes.skills.rules import refuse_bad_config
from ramet.records.baseline import Baseline
from ramet.records.errors import SetupError
from ramet.records.process import Program
from ramet.seats import load_seats
from ramet.workspace import sandbox
from ramet.workspace.enclosure import Enclosure
from ramet.workspace.files import claim_empty_folder, fresh_folder, remove
from ramet.workspace.git import start_repository

_NO_BASELINE = Baseline("", "", None, "", None, (), (), (), (), (), ())


@dataclass(frozen=True)
class Order:
    goal: str
    folder: Path
    tables: Tables
    """The user's own part of ramet.toml, with the seats."""
    start: Path | None
    challenges: Path | None
    count: int
    """How many challenges to ask for, for each dimension."""


@dataclass(frozen=True)
class Founded:
    skill: Skill
    config: Config
    dropped: dict[str, str]
    earlier: list[str]
    """Branches that hold earlier winners of the skill's family."""
    usd: float | None
    sandboxed: bool


def found(order: Order, say: Callable[[str], None]) -> Founded:
    provisional = configuration.tables(order.tables, order.goal, "skill", {}, (), triggers=False)
    refuse_bad_config(config := build_config(provisional, {}, "The settings"))
    start = read_skill(order.start) if order.start else None
    if [path.name for path in order.folder.glob("*")] != [".ramet"]:  # as an earlier try leaves it
        claim_empty_folder(order.folder)
    with _designing(order, config) as (designer, stage):
        groups = [_own_challenges(order.challenges, designer, stage / FOLDER)] if order.challenges else []
        try:
            skill, parts = _first_skill(start, designer, stage, say), list[Part]()
            if not groups:
                parts, groups = _designed_challenges(skill, designer, order.count, stage / FOLDER, say)
        except Unusable as error:
            raise SetupError(
                f"{designer.caller.config.where} gave no usable answer. {error}",
                f"Repeat the command, or use another seat. Its replies are in {designer.records}.",
            ) from None
        cases = configuration.split(groups)
        if not all(cases.values()):
            raise SetupError(
                "There are fewer than three sound challenges, and train, val and test each need one.",
                "Give more with --challenges, or ask for more with --count.",
            )
        triggers = any(read_challenge(stage / FOLDER / id).details.unrelated for group in groups for id in group)
        tables = configuration.tables(order.tables, order.goal, skill.name, cases, parts, triggers=triggers)
        config = build_config(tables, {}, "The settings")
        _add_sections(skill, parts)
        for name in (skill.name, FOLDER):
            shutil.copytree(stage / name, order.folder / name)
    (order.folder / FILE_NAME).write_text(tomlkit.dumps(tables), encoding="utf-8", errors="replace")
    skill = read_skill(order.folder / skill.name)
    sandboxed = designer.desk.enclosure.sandboxed
    return Founded(skill, config, designer.dropped, _commit(skill), designer.usage.usd, sandboxed)


@contextmanager
def _designing(order: Order, config: Config) -> Iterator[tuple[Designer, Path]]:
    """Model-written tests are run in the same sandbox as they will be in a run."""
    unavailable = sandbox.gap(config.sandbox)
    seats = load_seats(config.seats, order.folder)
    able = [seat for seat in config.seats if seat.kind not in ("tune", "gepa")]
    chosen = min(able, key=lambda seat: (seat.role != "author", seat.role == "competitor"))
    seats[chosen.name].launch()
    home, evaluator = Home(order.folder), config.evaluator
    with home.locked(), tempfile.TemporaryDirectory(prefix="ramet-", ignore_cleanup_errors=True) as name:
        scratch = Path(name).resolve()
        enclosure = Enclosure(
            order.folder,
            _NO_BASELINE,
            config.sandbox,
            sandboxed=not unavailable,
            scratch=scratch,
            badges=fresh_folder(scratch / "badges"),
            objects=fresh_folder(scratch / "no-objects"),
            elsewhere=[order.challenges] if order.challenges else [],
        )
        argv, writable = ("/bin/sh", "-c", evaluator.command), [Path(path) for path in evaluator.writable]
        tests = Program(argv, passed=evaluator.env, network=evaluator.network, writable=writable)
        caller, desk = Caller(chosen, seats[chosen.name]), Desk(enclosure, "", scratch / "desk", Event())
        designer = Designer(order.goal, caller, Examiner(tests, evaluator.timeout), desk, home.path / "design")
        yield designer, fresh_folder(scratch / "stage")


def _first_skill(start: Skill | None, designer: Designer, stage: Path, say: Callable[[str], None]) -> Skill:
    if start is None:
        say("Drafting the skill")
        drafted = designer.draft(stage / ".draft")
        return read_skill(drafted.rename(_place(stage, drafted.name)))
    folder = shutil.copytree(start.folder, _place(stage, start.name), ignore=shutil.ignore_patterns(".git"))
    if not all(key in start.metadata for key in registry.FAMILY):
        say("Classifying the skill")
        label(folder, designer.classify(start).model_dump())
    return read_skill(folder)


def _place(stage: Path, name: str) -> Path:
    if name == FOLDER:
        raise SetupError(f"A skill cannot be named {FOLDER!r} here.", "Give a skill of another name with --from.")
    return stage / name


def _own_challenges(source: Path, designer: Designer, parent: Path) -> list[str]:
    """Ramet drops nothing of the user's. It says what is wrong."""
    challenges = [read_challenge(folder) for folder in sorted(source.glob("[!.]*/"))]
    if len(challenges) < len(SPLITS):
        raise SetupError(f"{source} holds fewer than three challenges.", "Give each a folder with task.md and tests/.")
    for challenge in challenges:
        if flaw := designer.examiner.flaw(challenge, designer.desk):
            raise SetupError(f"The challenge {challenge.id} is unsound: {flaw}", "Correct it or take it out.")
        shutil.copytree(challenge.folder, parent / challenge.id)
    return [challenge.id for challenge in challenges]


def _designed_challenges(
    skill: Skill, designer: Designer, count: int, parent: Path, say: Callable[[str], None]
) -> tuple[list[Part], list[list[str]]]:
    """A dimension stays only if it has a challenge for each split, and another dimension stays too."""
    say("Dividing the goal")
    if len(proposed := designer.divide(skill)) < 2:
        say("Designing challenges")
        return [], [designer.challenges(None, 3 * count, parent)]
    kept: dict[str, list[str]] = {part.name: [] for part in proposed}
    for part in proposed:
        say(f"Designing challenges for {part.name}")
        with suppress(Unusable):
            kept[part.name] = designer.challenges(part, count, parent)
    parts = [part for part in proposed if len(kept[part.name]) >= len(SPLITS)]
    for part in proposed:
        if part not in parts:
            designer.dropped[part.name] = "it has too few sound challenges to be tested alone"
        elif len(parts) == 1:
            designer.dropped[part.name] = "no other dimension is left"
    parts = parts if len(parts) > 1 else []
    loose = [id for part in proposed if part not in parts for id in kept[part.name]]
    return parts, [*(kept[part.name] for part in parts), loose]


def _add_sections(skill: Skill, parts: list[Part]) -> None:
    with (skill.folder / MAIN_FILE).open("a", encoding="utf-8") as file:
        file.writelines(f"\n## {part.name}\n" for part in parts if part.tier == "capability")


def _commit(skill: Skill) -> list[str]:
    """Each earlier winner gets a branch, from which a run can take it as a parent."""
    git = start_repository(skill.folder.parent, "Ramet", f"Start the skill {skill.name}")
    branches = []
    for relative in registry.relatives(skill.metadata):
        remove(skill.folder)
        label(shutil.copytree(relative, skill.folder), {})
        git("add", "--all")
        if not git.attempt("diff", "--cached", "--quiet").ok:
            branches.append(f"earlier/{relative.parent.name}")
            commit = git.line("commit-tree", git.line("write-tree"), "-p", "HEAD", "-m", "Take an earlier winner")
            git("branch", "--force", branches[-1], commit)
        git("reset", "--quiet", "--hard")
    return branches
