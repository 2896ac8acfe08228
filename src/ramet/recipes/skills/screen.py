"""The screen that rejects a candidate whose skill cannot be loaded, or has warnings that the baseline does not."""

import tempfile
from functools import cached_property, lru_cache
from pathlib import Path

from ramet.config.model import Config
from ramet.engine.run_files import RunFiles
from ramet.recipes.skills.folder import Skill, read_skill
from ramet.records.errors import SetupError
from ramet.records.outcome import Rejection
from ramet.records.screen import Change


class SkillScreen:
    """Rejects a change if its skill cannot be loaded, or has warnings that the baseline's skill does not."""

    def __init__(self, config: Config, files: RunFiles, scratch: Path) -> None:
        assert config.skill
        self._files = files
        self._scratch = scratch
        self._folder = files.baseline.project + config.skill.folder
        self.objection = lru_cache(maxsize=64)(self._objection)

    def __call__(self, change: Change) -> Rejection | None:
        if reason := self.objection(change.tree):
            return Rejection("rejected-check", "check", reason)
        return None

    def _objection(self, tree: str) -> str | None:
        skill = self._read(tree)
        if isinstance(skill, str):
            return f"the skill is not valid: {skill}"
        added = skill.warnings if isinstance(self._baseline, str) else skill.warnings_added_to(self._baseline)
        if added:
            return f"the skill has warnings that the starting skill has not: {'; '.join(added)}"
        return None

    @cached_property
    def _baseline(self) -> Skill | str:
        return self._read(self._files.baseline.tree)

    def _read(self, tree: str) -> Skill | str:
        """Read the skill in a tree, or say why it cannot be loaded. The exported files are deleted afterwards."""
        store = self._files.store
        paths = None  # A link may lead anywhere in the tree.
        if not any(map(self._is_inside, self._files.links)):
            paths = list(filter(self._is_inside, store.paths(tree)))
        with tempfile.TemporaryDirectory(dir=self._scratch) as name:
            store.export(tree, Path(name), paths)
            try:
                return read_skill(Path(name, self._folder))
            except SetupError as error:
                return error.cause

    def _is_inside(self, path: str) -> bool:
        return f"{path}/".startswith(f"{self._folder}/")
