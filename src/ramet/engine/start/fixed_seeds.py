"""Finding out whether a score rests on a fixed seed. Such a score repeats exactly, and can still be luck.

A change that consumes the random numbers differently draws again, and the best of many draws looks like a gain. Only
Python's seeds can be varied for the proof, and not under `-I`, `-E` or `-S`, which keep the start-up hook from loading.
"""

import os
import re
from collections.abc import Sequence
from dataclasses import replace

from ramet.config.model import Config
from ramet.config.timing_words import is_about_speed
from ramet.engine.run_files import RunFiles
from ramet.engine.steps.runner import StepRunner
from ramet.engine.worker.context import standing_seed
from ramet.records.measurement import mean_metrics
from ramet.records.proof import Calibration, FixedSeed
from ramet.screening.protection import files_named
from ramet.search.seeds import derive
from ramet.targets.languages import language_of
from ramet.targets.seeding import SEED_WORDS, seedings
from ramet.targets.source import Source

_COMMAND = "the command"
_MOST_PLACES = 3
_MOST_FILES = 200
_SETTINGS_SUFFIXES = (".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".sh")
_USES_RAMETS_SEED = re.compile(r"RAMET_SEED|\bevaluation\.seed\b")
_READS_A_CLOCK = re.compile(r"perf_counter|timeit|time\.(time|Now)|\bnow\(|nanoTime|hrtime|clock(_gettime)?\(")
_COST_OF_A_WORKLOAD = re.compile(r"instruction|cycles|memory|\b(ir|rss)\b", re.IGNORECASE)
_TESTS = re.compile(r"(^|/)(tests?|__tests__)/|(^|/)(test_|conftest)[^/]*$|[_.](test|spec)\.\w+$")
_EXAMPLES = {
    **dict.fromkeys(("javascript", "typescript", "tsx"), "Number(process.env.RAMET_SEED)"),
    **dict.fromkeys(("c", "cpp"), 'atoi(getenv("RAMET_SEED"))'),
    "go": 'strconv.Atoi(os.Getenv("RAMET_SEED"))',
    "rust": 'std::env::var("RAMET_SEED")?.parse()?',
    "java": 'Long.parseLong(System.getenv("RAMET_SEED"))',
}


def with_fixed_seed(runner: StepRunner, calibration: Calibration) -> Calibration:
    """Add the fixed seed that the score rests on, if there is one, and a warning of it."""
    found = _find(runner, calibration)
    if found is None:
        return calibration
    baseline = mean_metrics(calibration.samples)[runner.config.objectives[0].name]
    warning = _warning(runner.config, found, baseline)
    return replace(calibration, fixed_seed=found, warnings=(*calibration.warnings, warning))


def _find(runner: StepRunner, calibration: Calibration) -> FixedSeed | None:
    """Read the code for seeds. If it is Python, also run the baseline once with those seeds changed."""
    config = runner.config
    if runner.machine.evaluator.format.measures_command or _measures_a_cost(config):
        return None  # a seed then only generates the workload
    sources = _sources_with_seeds(runner.files, config)
    fixed = _written_seeds(config, sources)
    if not calibration.deterministic:  # one more run would show nothing through the noise
        return None if _explains_the_noise(config, sources) else _suspected(fixed)
    if not any(map(_may_fix_a_python_seed, sources)):
        return _suspected(fixed)

    request = runner.request(
        runner.files.baseline.tree, *calibration.cases.selection, standing_seed(config.search.seed), "preflight"
    )
    run = runner.measure("other-seeds", replace(request, seed_shift=derive(request.seed, "shift")), retry=False)
    if run.status != "ok" or run.seeded_at is None:  # it needs that very seed, or Python ran without Ramet's hook
        return _suspected(fixed)
    if run.seeded_at and run.scores != calibration.scores:
        return FixedSeed(run.seeded_at[:_MOST_PLACES], is_varied=not config.evaluator.deterministic, other=run.metrics)
    return _suspected([place for place in fixed if _is_beyond_the_hook(place, sources)])


def _warning(config: Config, found: FixedSeed, baseline: float) -> str:
    """What `doctor` and the result say of a fixed seed."""
    places = ", ".join(found.places)
    if found.other:
        other = found.other[config.objectives[0].name]
        finding = (
            f"The score rests on a fixed seed ({places}) and ignores RAMET_SEED: "
            f"with another seed, the baseline's {baseline:.6g} became {other:.6g}."
        )
    else:
        finding = f"The score seems to rest on a fixed seed ({places}) and to ignore RAMET_SEED."
    if found.is_varied:
        effect = "The search may follow luck, so the proof varies that seed."
    else:
        effect = "A gain is then proven for that one seed only, and may be luck."
    return f"{finding} {effect} To mend this, seed from the environment variable RAMET_SEED, as in `{_example(found)}`."


def _example(found: FixedSeed) -> str:
    place = found.places[0]
    if place == _COMMAND and not found.other:
        return "--seed $RAMET_SEED"
    language = language_of(place.rpartition(":")[0])
    return _EXAMPLES.get(language.name if language else "", 'random.seed(int(os.environ["RAMET_SEED"]))')


def _measures_a_cost(config: Config) -> bool:
    """Whether every objective is a timing, or counts the instructions or memory that a workload takes."""
    return all(
        config.is_timing(objective) or _COST_OF_A_WORKLOAD.search(objective.name.replace("_", " "))
        for objective in config.objectives
    )


def _suspected(places: Sequence[str]) -> FixedSeed | None:
    return FixedSeed(tuple(places[:_MOST_PLACES])) if places else None


def _explains_the_noise(config: Config, sources: Sequence[Source]) -> bool:
    """Whether a noisy score seems to follow RAMET_SEED, or to be a timing under another name."""
    texts = [config.evaluator.command, *(source.text for source in sources)]
    if config.timed or is_about_speed(config.goal):
        return True
    return any(_USES_RAMETS_SEED.search(text) or _READS_A_CLOCK.search(text) for text in texts)


def _written_seeds(config: Config, sources: Sequence[Source]) -> list[str]:
    """The places at which the command or these files spell out a seed."""
    places = [_COMMAND] if seedings(Source("command", config.evaluator.command)) else []
    for source in sources:
        places += [f"{source.path}:{seeding.line}" for seeding in seedings(source) if seeding.is_fixed]
    return places


def _may_fix_a_python_seed(source: Source) -> bool:
    """Whether Python code sets a seed, other than one that it plainly takes from Ramet."""
    if not source.path.endswith(".py"):
        return False
    takes_ramets = _USES_RAMETS_SEED.search(source.text)
    return any(seeding.is_fixed or not takes_ramets for seeding in seedings(source))


def _is_beyond_the_hook(place: str, sources: Sequence[Source]) -> bool:
    """Whether a seed may matter although changing those of `random`, NumPy and PyTorch changed nothing."""
    path = place.rpartition(":")[0]
    if not path.endswith(".py"):
        return language_of(path) is not None
    text = next(source.text for source in sources if source.path == path)
    return bool(re.search(r"\b(jax|tensorflow|keras)\b|torch\.Generator", text))


def _sources_with_seeds(files: RunFiles, config: Config) -> list[Source]:
    """The files that may set a seed that the evaluator uses. Those that its command names come first."""
    project = files.baseline.project
    private = {entry[0]: entry for entry in files.private.entries}
    named = list(files_named(config.evaluator.command, files.top, project, {*files.paths, *private}))
    patterns = "".join(f"{word}\n" for word in SEED_WORDS).encode()
    found = files.store.git.attempt("grep", "-lziIF", "-f", "-", files.baseline.tree, stdin=patterns).stdout
    with_a_word = [os.fsdecode(row).partition(":")[2] for row in found.split(b"\0")[:-1]]
    runs_tests = "test" in config.evaluator.command

    def is_used(path: str) -> bool:
        if path in named:
            return True
        if not path.startswith(project) or (_TESTS.search(path) and not runs_tests):
            return False
        return language_of(path) is not None or (path in files.editable and path.endswith(_SETTINGS_SUFFIXES))

    paths = sorted(filter(is_used, [*with_a_word, *private]), key=lambda path: path not in named)[:_MOST_FILES]
    entries = {entry[0]: entry for entry in files.entries} | private
    texts = files.private.texts([entries[path] for path in paths])
    return [Source(path.removeprefix(project), texts[path]) for path in paths if path in texts]
