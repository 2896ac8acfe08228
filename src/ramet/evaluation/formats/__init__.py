"""The registry of result formats. A new format is a module with a subclass of `Format`, and a line here."""

from pkgutil import resolve_name
from typing import cast

from ramet.config.model import Config
from ramet.evaluation.formats.base import Format
from ramet.evaluation.formats.plugin import plugin_format

_FORMATS = {
    "ramet": "result_file:ResultFile",
    "time": "metered:Metered",
    "json": "json_line:JsonLine",
    "numbers": "number_line:NumberLine",
    "metric": "metric_lines:MetricLines",
    "regex": "labelled_lines:LabelledLines",
    "exitcode": "exit_code:ExitCode",
    "junit": "junit:JUnit",
    "pytest-benchmark": "suites.pytest_benchmark:PytestBenchmark",
    "pyperf": "suites.pyperf:Pyperf",
    "go-bench": "suites.go_bench:GoBench",
    "criterion": "suites.criterion:Criterion",
    "google-benchmark": "suites.google_benchmark:GoogleBenchmark",
    "vitest-bench": "suites.vitest_bench:VitestBench",
    "helix": "helix:Helix",
    "openevolve": "openevolve:OpenEvolve",
    "shinka": "shinka:Shinka",
    "evo": "evo:Evo",
}
BUILT_IN = tuple(_FORMATS)


def find_format(name: str) -> type[Format]:
    """The class of the built-in or plug-in format with this name."""
    if name in _FORMATS:
        return cast(type[Format], resolve_name(f"{__name__}.{_FORMATS[name]}"))
    return plugin_format(name, BUILT_IN)


def load_format(config: Config) -> Format:
    """Create an instance of the format that `evaluator.format` names."""
    objectives = [objective.name for objective in config.objectives]
    return find_format(config.evaluator.format)(config.evaluator, [*objectives, *config.reported_features])


def apply_format(config: Config) -> Config:
    """Check a config that the user wrote against its format, and fill in the defaults that depend on the format."""
    format = find_format(config.evaluator.format)
    format.check_config(config)
    if not format.measures_time:
        return config
    if "objectives" not in config.model_fields_set:
        config = config.model_copy(update={"objectives": [format.default_objective(config.evaluator)]})
    if config.evaluator.timed is None and not config.timed and not format.uses_meter:
        config = config.model_copy(update={"evaluator": config.evaluator.model_copy(update={"timed": True})})
    return config
