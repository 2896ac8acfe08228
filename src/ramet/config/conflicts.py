"""Checks that span several config keys. They run after each key has been validated alone."""

from collections.abc import Iterator

from ramet.config.model import BehaviourSettings, Config
from ramet.config.patterns import why_unmatchable
from ramet.config.table import repeated
from ramet.records.errors import SetupError


def refuse_conflicts(config: Config, where: str) -> None:
    """Raise SetupError if two settings contradict each other. `where` names the config in the message."""
    try:
        _check_tables(config)
        _check_seats(config)
        _check_executor(config)
    except ValueError as conflict:  # the cause is on its first line and the fix on the next
        cause, _, fix = str(conflict).partition("\n")
        raise SetupError(f"{where}: {cause}", fix) from None


def refuse_idle_patterns(config: Config) -> None:
    """Raise SetupError for a pattern that can match nothing, which would silently leave a file unprotected."""
    for key, pattern in _patterns(config):
        if problem := why_unmatchable(pattern):
            cause, fix = problem
            raise SetupError(f"`{key}`: the pattern {pattern!r} {cause}.", fix)


def refuse_idle_behaviour(config: Config) -> None:
    """Raise SetupError for a setting that only a run which compares behaviour could honour."""
    if config.keeps_behaviour:
        return
    fix = "Set `behaviour.keep = true` if results must stay as they are. Otherwise remove it."
    if config.reviewers:
        raise SetupError(f"{config.reviewers[0].where} is a reviewer, and this run does not compare behaviour.", fix)
    if config.behaviour != BehaviourSettings() and config.behaviour.keep is None:
        raise SetupError("[behaviour] does nothing, since the first objective is not a timing or a `measure`.", fix)


def _patterns(config: Config) -> Iterator[tuple[str, str]]:
    lists = {f"scope.{key}": patterns for key, patterns in config.scope}
    lists["evaluator.files"] = config.evaluator.files
    lists["evaluator.cache"] = config.evaluator.cache
    lists["behaviour.inputs"] = config.behaviour.inputs
    lists["behaviour.outputs"] = config.behaviour.outputs
    for number, dimension in enumerate(config.dimensions):
        lists[f"dimensions[{number}].edit"] = dimension.edit
    for key, patterns in lists.items():
        for pattern in patterns or ():
            yield key, pattern


def _check_tables(config: Config) -> None:
    if twice := repeated(seat.name for seat in config.seats):
        raise ValueError(f"two seats are named {twice!r}.\nGive each seat a `name` of its own.")
    if twice := repeated(objective.name for objective in config.objectives):
        raise ValueError(f"two objectives are named {twice!r}.\nGive each a `name` of its own.")
    if twice := repeated(dimension.name.casefold() for dimension in config.dimensions):
        raise ValueError(f"two dimensions are named {twice!r}.\nGive each a `name` of its own.")
    if twice := repeated(target.id for target in config.targets):
        raise ValueError(f"two targets have the id {twice!r}.\nGive each an `id` of its own.")
    bins = config.search.feature_bins
    if isinstance(bins, dict) and (unknown := sorted(bins.keys() - config.search.features)):
        raise ValueError(f"`search.feature_bins` names {unknown[0]!r}.\nList it in `search.features`, or remove it.")


def _check_seats(config: Config) -> None:
    if config.seats and all(seat.role != "author" for seat in config.seats):
        raise ValueError("every seat has a `role` other than author.\nAdd a seat that writes candidates.")
    if sum(seat.role == "competitor" for seat in config.seats) != bool(config.skill):
        raise ValueError('[skill] and one seat with role = "competitor" go together.\nGive both or neither.')
    for seat in config.seats:
        if seat.weight is not None and (config.allocation != "weights" or seat.role != "author"):
            raise ValueError(
                f'seat "{seat.name}" has a `weight`, which only authors use, under `search.allocation = "weights"`.'
                "\nRemove one of those settings."
            )
        if seat.role == "solo" and not config.search.portfolio:
            raise ValueError(
                f'seat "{seat.name}" has the role solo, which is part of a portfolio.\nSet `search.portfolio`.'
            )


def _check_executor(config: Config) -> None:
    evaluator = config.evaluator
    on_ray = config.search.executor == "ray"
    for_ray = {"[ray]": config.ray != type(config.ray)(), "`evaluator.resources`": evaluator.resources}
    for_ray |= {f'`resources` of seat "{seat.name}"': seat.resources for seat in config.seats}
    for_threads = {"`evaluator.devices`": evaluator.devices, "`evaluator.cores`": evaluator.cores}
    if not on_ray and (key := next(filter(for_ray.get, for_ray), None)):
        raise ValueError(f'{key} applies only to a cluster.\nSet `search.executor = "ray"`, or remove it.')
    if on_ray and (key := next(filter(for_threads.get, for_threads), None)):
        raise ValueError(f"{key} applies only to one machine.\nOn Ray, use `evaluator.resources` instead.")
    if config.skill and (on_ray or evaluator.devices):
        raise ValueError("a skill is measured on one machine.\nRemove `search.executor` and `evaluator.devices`.")
