"""Building the screens: the checks that read a change without running it."""

from collections.abc import Sequence
from dataclasses import dataclass

from ramet.config.model import Config
from ramet.engine.machine import Machine
from ramet.engine.recipe import Recipe
from ramet.engine.run_files import RunFiles
from ramet.records.screen import Screen
from ramet.screening.blocks import outside_evolve_blocks
from ramet.screening.scope import ScopeScreen
from ramet.screening.secrets import SecretScreen
from ramet.screening.seeds import only_a_seed
from ramet.screening.shadowing import Shadowing
from ramet.screening.tampering import TamperingScreen

_CODE_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".go", ".rs", ".c", ".cc", ".cpp", ".h", ".java", ".rb")


@dataclass(frozen=True)
class Screens:
    """The screens of one run."""

    secrets: Screen
    paths: Screen
    tampering: TamperingScreen
    of_recipe: Sequence[Screen]

    @property
    def scope(self) -> Sequence[Screen]:
        """The screens that run first, in order: secrets, editable paths, evolve blocks, seeds, then the recipe's."""
        return [self.secrets, self.paths, outside_evolve_blocks, only_a_seed, *self.of_recipe]


def build_screens(config: Config, files: RunFiles, machine: Machine, recipe: Recipe) -> Screens:
    """Build the run's screens. This reads private files, so only the coordinator calls it."""
    sources = _evaluator_sources(files)
    private = [path.removeprefix(files.baseline.project) for path in files.baseline.private]
    return Screens(
        secrets=SecretScreen(machine.secrets),
        paths=_path_screen(config, files, sources),
        tampering=TamperingScreen(config, sources.values(), private, machine.launcher.capabilities),
        of_recipe=recipe.screens(config, files, machine.scratch),
    )


def _path_screen(config: Config, files: RunFiles, sources: dict[str, str]) -> Screen:
    commands = [command for command in (config.evaluator.command, config.evaluator.check) if command]
    environments = [files.top / mount for mount in files.baseline.mounts]
    if not files.editable:  # the evaluator imports the very modules that a first candidate must supply
        sources = dict.fromkeys(sources, "")
        commands = []
    protected = files.paths.difference(files.editable).union(files.baseline.private)
    shadowing = Shadowing(files.paths, sources, commands, environments, files.baseline.project, protected)
    return ScopeScreen(files.protection, shadowing, files.paths, files.links)


def _evaluator_sources(files: RunFiles) -> dict[str, str]:
    """The text of the evaluator's code and of private code, by path. The evaluator's other files map to ""."""
    owned = [entry for entry in files.entries if entry[0] in files.protection.evaluator_files]
    code = [entry for entry in (*owned, *files.private.entries) if entry[0].endswith(_CODE_SUFFIXES)]
    return {path: "" for path, _, _ in owned} | files.private.texts(code)
