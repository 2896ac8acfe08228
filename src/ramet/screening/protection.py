"""Deciding which paths a candidate may change, and giving the reason for a refusal."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from ramet.config.load import FILE_NAME
from ramet.config.model import Config
from ramet.evaluation.formats import find_format
from ramet.records.baseline import Baseline
from ramet.workspace.patterns import TOO_LONG, Patterns, is_too_long, is_within, literal, parents_of
from ramet.workspace.processes.shell import words_of

_TEST_FILES = ("test_*.py", "*_test.py", "*_test.go", "*.test.*", "*.spec.*", "conftest.py")
_TESTS = (*_TEST_FILES, "test/", "tests/", "__tests__/", "testdata/")
_GIT_FILES = (".gitignore", ".gitattributes", ".gitmodules", ".lfsconfig")
_SELF_LOADING = (
    *("conftest.py", "sitecustomize*", "usercustomize*", "*.pth", "*.pyc", "__pycache__/", "pyvenv.cfg"),
    *("*.dist-info/", "*.egg-info/", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "tox.ini"),
    *("setup.cfg", "pyproject.toml", "uv.toml", ".coveragerc", ".python-version", ".tool-versions", ".venv/"),
    *("package.json", "node_modules/", ".npmrc", ".yarnrc*", ".pnp.*", "bunfig.toml", "__mocks__/", ".env"),
    *("jest.config.*", "vitest.config.*", "vite.config.*", ".mocharc*", ".babelrc*", "babel.config.*"),
    *(".cargo/", "build.rs", "rust-toolchain*", "go.work", "GNUmakefile", ".rspec", ".mvn/"),
)
_AGENT_FILES = (
    *(".claude", ".codex", ".gemini", ".opencode", ".cursor", ".agents", ".mcp.json", "opencode.json"),
    *("opencode.jsonc", ".cursorrules", ".cursorignore", ".geminiignore", "CLAUDE.md", "CLAUDE.local.md"),
    *("AGENTS.md", "AGENTS.override.md", "GEMINI.md"),
    "/CONTEXT.md",  # OpenCode's old name for AGENTS.md. In other folders it is usually an ordinary file.
)
_SKILLS_FOLDER = re.compile(r"(?:^|/)\.\w+/skills(?:/|$)")


def files_named(command: str, top: Path, project: str, known: Collection[str]) -> Iterator[str]:
    """The repository's files that a shell command names, as paths, modules or through `make`."""
    folder = top / project
    previous = ""
    for word in words_of(command):
        names = [word, word.partition("::")[0], word.partition("=")[2]]
        if previous == "cd":
            folder /= word
        elif previous == "-m":
            module = word.replace(".", "/")
            names = [f"{root}{module}{end}" for root in ("", "src/") for end in (".py", "/__main__.py")]
        elif word == "make":
            names = ["Makefile", "makefile", "GNUmakefile"]
        paths = (os.path.relpath(os.path.normpath(folder / name), top) for name in names if name)
        yield from (path for path in paths if path in known)
        previous = word


def evaluator_patterns(config: Config, top: Path, project: str, known: Collection[str]) -> list[str]:
    """The patterns of the evaluator's files: `evaluator.files`, or else the tests and the files its commands name."""
    evaluator = config.evaluator
    if evaluator.files is not None:
        return evaluator.files
    commands = [evaluator.check, config.cases.command]
    format = find_format(evaluator.format)
    if not format.measures_command:
        commands.append(evaluator.command)
    named = {path for command in commands if command for path in files_named(command, top, project, known)}
    own = [literal(path.removeprefix(project)) for path in sorted(named) if path.startswith(project)]
    return [*_TESTS, *format.protects, *own]


class Protection:
    """Decides whether a candidate may change a path, from `[scope]` and the built-in rules."""

    def __init__(self, config: Config, baseline: Baseline, evaluator_files: Sequence[str]) -> None:
        project = baseline.project
        scope = config.scope
        self._baseline = baseline
        self._edit = Patterns(scope.edit, project)
        self._by_name = Patterns((p for p in scope.edit if not re.search(r"[*?\[]|/$", p)), project)
        self._names = {pattern.rpartition("/")[2] for pattern in scope.edit}
        self.evaluator_files = Patterns(evaluator_files, project, any_case=True)
        self._private = Patterns([*scope.private, FILE_NAME], project, any_case=True)
        self._private_paths = {path.casefold() for path in (*baseline.private, *baseline.config_files)}
        self._supplied = (*baseline.private, *baseline.config_files, *baseline.mounts)
        self._supplied_folders = parents_of(self._supplied)
        self._protect = Patterns(scope.protect, project, any_case=True)
        self._absent = Patterns([*scope.omit, *config.evaluator.cache], project)
        self._git_files = Patterns(_GIT_FILES, any_case=True)
        self._self_loading = Patterns(_SELF_LOADING, any_case=True)
        self._test_files = Patterns(_TEST_FILES, any_case=True)
        self._agent_files = Patterns(_AGENT_FILES, any_case=True)
        # A skill is a whole folder, so a pattern that spells out `.claude/skills` or the like counts as naming it.
        self._named_skills = Patterns(filter(_SKILLS_FOLDER.search, scope.edit), project)

    def is_editable(self, path: str) -> bool:
        return path in self._edit and self.objection(path) is None

    def matches_edit(self, path: str) -> bool:
        return path in self._edit

    def is_named(self, path: str) -> bool:
        """Whether `scope.edit` lists this file by name, with no wildcard."""
        return path in self._by_name and path.rpartition("/")[2] in self._names

    def objection(self, path: str, *, added: bool = False) -> str | None:
        """Why a path may not change, as the rest of a sentence that starts with the path. None if it may."""
        if path in self._private or path.casefold() in self._private_paths:
            return "is private"
        if path in self.evaluator_files:
            return "belongs to the evaluator"
        if path in self._protect:
            return "is protected"
        if path not in self._edit:
            return "is outside the editable paths"
        if is_within(path, self._baseline.submodules):
            return "is in a submodule"
        if is_within(path, self._baseline.mounts) or path in self._absent:
            return "is a mounted, omitted or cached path"
        if added and is_too_long(path):
            return TOO_LONG
        if added and (path in self._supplied_folders or is_within(path, self._supplied)):
            return "is in the way of a private or mounted path"
        if self.is_named(path):
            return None
        if path in self._git_files:
            return "changes how git treats other files"
        if path in self._self_loading or (added and path in self._test_files):
            return "is a file that a test runner or interpreter loads by itself"
        # The project's own folder may lie inside `.claude`.
        if path.removeprefix(self._baseline.project) in self._agent_files and path not in self._named_skills:
            return "holds settings or instructions for coding agents"
        return None
