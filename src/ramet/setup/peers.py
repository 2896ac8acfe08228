"""Detecting that a project is set up for a similar tool, such as OpenEvolve, and converting that tool's settings."""

import json
import re
import shlex
from collections.abc import Iterator, Sequence
from posixpath import basename, dirname

import yaml

from ramet.records.errors import SetupError
from ramet.records.json_object import as_object
from ramet.setup.conversion import Conversion, ForeignSettings, Tables, given
from ramet.setup.folder import Folder
from ramet.setup.helix import convert_helix
from ramet.setup.peer_search import openevolve_search, shinka_database_in, shinka_search
from ramet.setup.programs import find_program, marked_program
from ramet.workspace.patterns import literal

_DEFINES_EVALUATE = re.compile(r"^def evaluate\(", re.MULTILINE)
_HAS_DB_CONFIG = re.compile(r"^db_config:", re.MULTILINE)


def recognise(folder: Folder, *, with_seat: bool) -> Conversion | None:
    """Convert the settings of the first tool that the project is set up for. `with_seat` converts its agent too."""
    return (
        convert_helix(folder, with_seat=with_seat)
        or _evo(folder)
        or _shinka(folder)
        or _openevolve(folder)
        or _evo_script(folder)
        or _metric_script(folder)
        or _training_script(folder)
    )


def _modules(folder: Folder) -> list[str]:
    """The Python files at the top, likely evaluators first, and then those in a folder such as `evaluator/`."""
    names = (name for name in folder.files if re.fullmatch(r"(eval[^/]*/)?[^/]+\.py|[^/]+/evaluator\.py", name))
    return sorted(names, key=lambda name: ("/" in name, not basename(name).startswith("eval")))


def _near(folder: Folder, evaluator: str) -> list[str]:
    """The other files at the top, and then those in the evaluator's folder."""
    names = (name for name in folder.files if dirname(name) in ("", dirname(evaluator)) and name != evaluator)
    return sorted(names, key=lambda name: "/" in name)


def _program(folder: Folder, evaluator: str) -> str | None:
    return marked_program(folder, _near(folder, evaluator))


def _shinka(folder: Folder) -> Conversion | None:
    for name in _modules(folder):
        code = folder.text(name)
        if "--program_path" in code and "--results_dir" in code and (program := _program(folder, name)):
            evaluator = {"format": "shinka", "command": f"{folder.python} {shlex.quote(name)}", "target": program}
            settings = _shinka_settings(folder)
            tables = given(evaluator=evaluator, scope={"edit": [literal(program)]}, search=shinka_search(settings))
            return Conversion("ShinkaEvolve", tables, settings.left_out())
    return None


def _shinka_settings(folder: Folder) -> ForeignSettings:
    """The first top-level YAML file with a `db_config`, or else the `DatabaseConfig` of a launch script."""
    for name in folder.files:
        if re.fullmatch(r"[^/]+\.ya?ml", name) and _HAS_DB_CONFIG.search(folder.text(name)):
            return _yaml_settings(folder, name)
    for name in _modules(folder):
        if database := shinka_database_in(folder.text(name)):
            return ForeignSettings(name, {"db_config": database})
    return ForeignSettings("", {})


def _openevolve(folder: Folder) -> Conversion | None:
    for name in _modules(folder):
        if _DEFINES_EVALUATE.search(folder.text(name)) and (program := _program(folder, name)):
            config, *unused = _openevolve_configs(folder, name) or ["config.yaml"]
            settings = _yaml_settings(folder, config)
            command = f"{folder.python} {shlex.join([name, *_openevolve_flags(settings)])}"
            timeout = settings.take("evaluator.timeout", float)
            tables = given(
                goal=(settings.take("prompt.system_message", str) or "").strip(),
                evaluator=given(format="openevolve", command=command, target=program, timeout=timeout),
                scope={"edit": [literal(program)]},
                budget=given(proposals=settings.take("max_iterations", int) or None),
                search=given(seed=settings.take("random_seed", int)) | openevolve_search(settings, folder.text(name)),
            )
            return Conversion("OpenEvolve", tables, [*settings.left_out(), *unused])
    return None


def _openevolve_configs(folder: Folder, evaluator: str) -> list[str]:
    """Its config files, the one to use first: config.yaml, or else the first of those like config_phase_1.yaml."""
    return [name for name in _near(folder, evaluator) if re.fullmatch(r"config.*\.ya?ml", basename(name))]


def _yaml_settings(folder: Folder, name: str) -> ForeignSettings:
    try:
        data = yaml.safe_load(folder.text(name))
    except (yaml.YAMLError, RecursionError) as error:
        raise SetupError(f"{name} is not valid YAML: {error}", "Correct it.") from None
    return ForeignSettings(name, data if isinstance(data, dict) else {})


def _openevolve_flags(settings: ForeignSettings) -> Iterator[str]:
    thresholds = settings.take("evaluator.cascade_thresholds", list)
    if settings.take("evaluator.cascade_evaluation", bool) is False:
        yield "--no-cascade"
    elif thresholds:
        yield from ("--cascade-thresholds", *map(str, thresholds))
    features: Sequence[object] = settings.take("database.feature_dimensions", list) or ()
    if features:
        yield from ("--feature-dimensions", *map(str, features))
    if arguments := settings.take("evaluator.evaluator_args", dict):
        yield from ("--evaluator-args", json.dumps(arguments, default=str))


def _evo(folder: Folder) -> Conversion | None:
    active_run = folder.json(".evo/meta.json").get("active") or "."
    name = f".evo/{active_run}/config.json"
    settings = ForeignSettings(name, folder.json(name))
    if not (command := settings.take("benchmark", str)) or not (target := settings.take("target", str)):
        return None
    gate = (settings.take("gate", str) or "").replace("{target}", target).replace("{worktree}", ".")
    tables = given(
        evaluator=given(format="evo", command=command, target=target if "{target}" in command else None, check=gate),
        objectives=[{"name": "score", "direction": settings.take("metric", str) or "max"}],
        scope={"edit": [literal(target)]},
    )
    return Conversion("evo", tables, settings.left_out())


def _evo_script(folder: Folder) -> Conversion | None:
    """An evo project as it is cloned. `.evo/` is not committed, so only the scripts say what to run."""
    for name in _modules(folder):
        code = folder.text(name)
        if name == "gate.py" or "--agent" not in code or not re.search(r"EVO_(RESULT_PATH|TRACES_DIR)|evo_agent", code):
            continue
        command = f"{folder.python} {shlex.quote(name)} --agent {{target}}"
        if program := find_program(folder, command):
            gate = f"{folder.python} gate.py --agent {{target}}" if "--agent" in folder.text("gate.py") else None
            evaluator = given(format="evo", command=command, target=program, check=gate)
            return Conversion("evo", {"evaluator": evaluator, "scope": {"edit": [literal(program)]}})
    return None


def _metric_script(folder: Folder) -> Conversion | None:
    names = re.findall(r"METRIC ([^\s=$%{]+)=", folder.text("autoresearch.sh"))
    rows = (as_object(line) for line in folder.text("autoresearch.jsonl").split("\n"))
    header: Tables = next((row for row in reversed(list(rows)) if row.get("type") == "config"), {})
    name = header.get("metricName") or next(iter(names), None)
    if not name or not (folder.path / "autoresearch.sh").is_file():
        return None
    has_checks = (folder.path / "autoresearch.checks.sh").is_file()
    check = "bash autoresearch.checks.sh" if has_checks else None
    direction = {"lower": "min", "higher": "max"}.get(str(header.get("bestDirection")))
    tables = given(
        goal=header.get("name"),
        evaluator=given(format="metric", command="bash autoresearch.sh", check=check),
        objectives=[given(name=name, direction=direction)],
    )
    return Conversion("pi-autoresearch", tables)


def _training_script(folder: Folder) -> Conversion | None:
    if "program.md" not in folder.files or "val_bpb:" not in folder.text("train.py"):
        return None
    # The script that prints the score is the one to change, so it is not among the evaluator's files.
    evaluator = {"format": "regex", "command": f"{folder.python} train.py", "files": ["/prepare.py"]}
    tables = {
        "goal": "Lower val_bpb. program.md gives the rules.",
        "evaluator": evaluator,
        "objectives": [{"name": "val_bpb", "direction": "min"}],
        "scope": {"edit": ["/train.py"]},
    }
    return Conversion("autoresearch", tables)
