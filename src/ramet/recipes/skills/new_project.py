"""`ramet skill new`: creating a project (skill, challenges, config and repository) from a goal."""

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
from ramet.config.seat import SeatConfig
from ramet.journal.home import Home
from ramet.recipes.skills import configuration, front_matter, registry
from ramet.recipes.skills.calling import SeatCaller
from ramet.recipes.skills.challenges import FOLDER, ChallengeTester, Workdir, read_challenge
from ramet.recipes.skills.configuration import SPLITS, Tables
from ramet.recipes.skills.copying import copy_skill
from ramet.recipes.skills.design import Designer, Part, Unusable
from ramet.recipes.skills.folder import Skill, edit_main_file, label, read_skill
from ramet.recipes.skills.rules import refuse_bad_config
from ramet.records.baseline import Baseline
from ramet.records.errors import SetupError
from ramet.records.process import Program
from ramet.seats import load_seats, seat_kind
from ramet.workspace.files import claim_empty_folder, fresh_folder
from ramet.workspace.git.command import Git, start_repository
from ramet.workspace.sandbox.launcher import Launcher
from ramet.workspace.sandbox.registry import choose_sandbox

_NO_BASELINE = Baseline("", "", None, "", None, (), (), (), (), (), ())


@dataclass(frozen=True)
class ProjectRequest:
    """What the user asked `ramet skill new` for."""

    goal: str
    folder: Path
    tables: Tables
    """The user's own part of ramet.toml, with the seats."""
    start: Path | None
    challenges: Path | None
    count: int
    """How many challenges to ask for, for each dimension."""


@dataclass(frozen=True)
class NewProject:
    """A skill project that has just been created, with what the user should be told about it."""

    skill: Skill
    config: Config
    dropped: dict[str, str]
    earlier: list[str]
    """Branches with the best skills of earlier runs that have the same domain and focus."""
    usd: float | None
    tests_hidden: bool
    """Whether the sandbox keeps a competitor from reading the tests."""
    warnings: list[str]


def create_project(request: ProjectRequest, say: Callable[[str], None]) -> NewProject:
    """Create the project: a first skill, checked challenges, a ramet.toml and a git repository."""
    provisional = configuration.tables(request.tables, request.goal, "skill", {}, (), triggers=False)
    config = build_config(provisional, {}, "The settings")
    refuse_bad_config(config)
    start = read_skill(request.start) if request.start else None
    if start and request.folder.is_relative_to(start.folder.resolve()):
        raise SetupError(f"{request.folder} is inside the skill.", "Name a folder outside it for the project.")
    if [path.name for path in request.folder.glob("*")] != [".ramet"]:  # a failed try creates only .ramet
        claim_empty_folder(request.folder)
    with _designing(request, config) as (designer, stage):
        groups = []
        if request.challenges:
            groups.append(_own_challenges(request.challenges, designer, stage / FOLDER))
        try:
            skill = _first_skill(start, designer, stage, say)
            parts = list[Part]()
            if not groups:
                parts, groups = _designed_challenges(skill, designer, request.count, stage / FOLDER, say)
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
        tables = configuration.tables(request.tables, request.goal, skill.name, cases, parts, triggers=triggers)
        config = build_config(tables, {}, "The settings")
        _add_sections(skill, parts)
        copy_skill(skill.folder, request.folder / skill.name)
        shutil.copytree(stage / FOLDER, request.folder / FOLDER)
    for module in filter(None, map(_module_here, config.seats)):
        shutil.copy(module, request.folder)
    (request.folder / FILE_NAME).write_text(tomlkit.dumps(tables), encoding="utf-8", errors="replace")
    skill = read_skill(request.folder / skill.name)
    tests_hidden = designer.workdir.launcher.capabilities.hides_files
    git = start_repository(request.folder, "Ramet", f"Start the skill {skill.name}")
    earlier = _offer_earlier_winners(git, skill)
    warnings = [*(start or skill).warnings, *_losses(git, skill)]
    return NewProject(skill, config, designer.dropped, earlier, designer.usage.usd, tests_hidden, warnings)


@contextmanager
def _designing(request: ProjectRequest, config: Config) -> Iterator[tuple[Designer, Path]]:
    """Yield a Designer and a staging folder. The designed tests run in the same kind of sandbox as in a run."""
    sandbox = choose_sandbox(config.sandbox)
    nearby = [seat for seat in config.seats if _module_here(seat)]
    seats = load_seats([seat for seat in config.seats if seat not in nearby], request.folder)
    seats |= load_seats(nearby, Path.cwd())
    able = [seat for seat in config.seats if seat_kind(seat.kind).works_on != "its-own-choice"]
    chosen = min(able, key=lambda seat: (seat.role != "author", seat.role == "competitor"))
    home = Home(request.folder)
    evaluator = config.evaluator
    with home.locked(), tempfile.TemporaryDirectory(prefix="ramet-", ignore_cleanup_errors=True) as name:
        scratch = Path(name).resolve()
        launcher = Launcher(
            request.folder,
            _NO_BASELINE,
            config.sandbox,
            sandbox=sandbox,
            scratch=scratch,
            pid_files=fresh_folder(scratch / "badges"),
            objects=fresh_folder(scratch / "no-objects"),
            elsewhere=[request.challenges] if request.challenges else [],
        )
        argv = ("/bin/sh", "-c", evaluator.command)
        writable = [Path(path) for path in evaluator.writable]
        tests = Program(argv, passed=evaluator.env, network=evaluator.network, writable=writable)
        caller = SeatCaller(chosen, seats[chosen.name])
        workdir = Workdir(launcher, "", scratch / "desk", Event())
        caller.launch(workdir)
        designer = Designer(
            request.goal, caller, ChallengeTester(tests, evaluator.timeout), workdir, home.path / "design"
        )
        yield designer, fresh_folder(scratch / "stage")


def _module_here(seat: SeatConfig) -> Path | None:
    """The module of a `module:function` seat, if it is in the current folder. The new project needs a copy."""
    module, colon, _ = seat.kind.partition(":")
    file = Path(f"{module}.py")
    return file if colon and file.is_file() else None


def _first_skill(start: Skill | None, designer: Designer, stage: Path, say: Callable[[str], None]) -> Skill:
    if start is None:
        say("Drafting the skill")
        drafted = designer.draft(stage / ".draft")
        return read_skill(drafted.rename(_place(stage, drafted.name)))
    try:
        folder = copy_skill(start.folder, _place(stage, start.name))
    except OSError as error:
        raise SetupError(f"{error.filename} cannot be copied: {error.strerror}.", "Put that right.") from None
    if not all(key in start.metadata for key in registry.FAMILY):
        say("Classifying the skill")
        try:
            family = designer.classify(start).model_dump()
        except Unusable:  # the labels only help to find earlier winners
            say("The seat gave no classification, so the skill gets none")
        else:
            label(folder, {key: value for key, value in family.items() if key not in start.metadata})
    return read_skill(folder)


def _place(stage: Path, name: str) -> Path:
    if name in (FOLDER, FILE_NAME, ".git", ".ramet"):
        raise SetupError(f"A skill cannot be named {name!r} here.", "Give a skill of another name with --from.")
    return stage / name


def _own_challenges(source: Path, designer: Designer, parent: Path) -> list[str]:
    """Copy the user's challenges, and return their ids. Raises SetupError if one is defective or there are too few."""
    challenges = [read_challenge(folder) for folder in sorted(source.glob("[!.]*/"))]
    if len(challenges) < len(SPLITS):
        raise SetupError(f"{source} holds fewer than three challenges.", "Give each a folder with task.md and tests/.")
    for challenge in challenges:
        if flaw := designer.tester.flaw(challenge, designer.workdir):
            raise SetupError(f"The challenge {challenge.id} is unsound: {flaw}", "Correct it or take it out.")
        shutil.copytree(challenge.folder, parent / challenge.id)
    return [challenge.id for challenge in challenges]


def _designed_challenges(
    skill: Skill, designer: Designer, count: int, parent: Path, say: Callable[[str], None]
) -> tuple[list[Part], list[list[str]]]:
    """Design dimensions and their challenges. Keep those with three or more challenges, if there are at least two."""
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
    """Append an empty section to SKILL.md for each dimension of tier `capability`."""
    headings = "".join(f"\n## {part.name}\n" for part in parts if part.tier == "capability")
    edit_main_file(skill.folder, lambda text: text + headings.replace("\n", front_matter.line_end(text)))


def _losses(git: Git, skill: Skill) -> Iterator[str]:
    """Yield a warning for each git-ignored path in the skill, and one if it lacks a domain, focus or language."""
    ignored = ("--others", "--ignored", "--exclude-standard", "--directory")
    for path in git.fields("ls-files", "-z", *ignored, "--", skill.name):
        yield f"the skill's .gitignore keeps {path} out of runs and exports; to include it, use `git add --force`"
    if not all(key in skill.metadata for key in registry.FAMILY):
        yield "the skill's `metadata` lacks a domain, focus or language. These only serve to find earlier winners"


def _offer_earlier_winners(git: Git, skill: Skill) -> list[str]:
    """Make a branch, for `--parent`, of each registered skill with the same domain and focus. Returns their names."""
    branches = []
    for relative in registry.relatives(skill.metadata):
        tree = _tree_with(git, relative, skill)
        if tree != git.line("rev-parse", "HEAD^{tree}"):
            branches.append(f"earlier/{relative.parent.name}")
            commit = git.line("commit-tree", tree, "-p", "HEAD", "-m", "Take an earlier winner")
            git("branch", "--force", branches[-1], commit)
    return branches


def _tree_with(git: Git, relative: Path, skill: Skill) -> str:
    """Write a git tree: HEAD with the skill replaced by the one in `relative`. The working files are not changed."""
    with tempfile.TemporaryDirectory(prefix="ramet-") as name:
        top = Path(name, "tree")
        copy = copy_skill(relative, top / skill.name)
        edit_main_file(copy, lambda text: front_matter.with_name(text, skill.declared_name))
        git = git.using(top, GIT_DIR=git.cwd / ".git", GIT_WORK_TREE=top, GIT_INDEX_FILE=Path(name, "index"))
        git("read-tree", "HEAD")
        git("add", "--all", "--", skill.name)
        return git.line("write-tree")
