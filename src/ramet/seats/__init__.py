"""The registry of kinds of seat, and building a run's seats from its config."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from ramet.config.model import Config
from ramet.config.seat import SeatConfig
from ramet.records.errors import SetupError
from ramet.records.seat import Seat, SeatInfo
from ramet.seats.advisor import Advisor, Advisors
from ramet.seats.function import FunctionSeat
from ramet.seats.kind import SeatKind
from ramet.seats.plugins import find_function, registered_kinds

Hosted = Mapping[str, Callable[[SeatConfig], Seat]]
"""By kind, builders for the seats that the calling program supplies, such as `function` and `mcp` seats."""

BUILT_IN = {
    "acp": ".agents.acp",
    "claude": ".agents.claude",
    "codex": ".agents.codex",
    "cursor": ".agents.cursor",
    "gemini": ".agents.gemini",
    "opencode": ".agents.opencode",
    "command": ".command",
    "embedded": ".embedded.seat",
    "function": ".function",
    "gepa": ".gepa.seat",
    "mcp": ".mcp",
    "model": ".model.seat",
    "tune": ".tune.seat",
}
"""For each kind's name, the module that defines its `KIND`. A module is imported on first use."""


def is_kind(name: str) -> bool:
    """Whether this is a kind of seat, Ramet's own or one that an installed package registers."""
    return name in BUILT_IN or name in registered_kinds()


def seat_kind(name: str) -> SeatKind:
    """Look up what a kind of seat can do. A name that is not built in is assumed to be a plug-in function."""
    if name not in BUILT_IN:
        return SeatKind(_build_plugin)
    kind: SeatKind = import_module(BUILT_IN[name], __name__).KIND
    return kind


def default_advisor(config: Config) -> str | None:
    """The seat for Ramet's own questions: the first with the role `advisor`, else the first `model` seat, else None."""
    able = [seat for seat in config.seats if seat.role == "advisor"]
    able += [seat for seat in config.seats if seat_kind(seat.kind).advises_by_default]
    return able[0].name if able else None


def refuse_unfit_analysts(config: Config) -> None:
    """Raise SetupError unless every name in `brief.analysts` is a seat that can answer in text."""
    advisors = [seat.name for seat in config.seats if seat_kind(seat.kind).is_advisor]
    for name in config.brief.analysts:
        if name not in advisors:
            raise SetupError(f"The analyst {name!r} is not a `model` or `embedded` seat.", "Name one that is.")


def load_seats(configs: Sequence[SeatConfig], project: Path, hosted: Hosted | None = None) -> dict[str, Seat]:
    """Build the seats and validate their settings. Paths in the settings are relative to `project`."""
    seats: dict[str, Seat] = {}
    advisors: dict[str, Advisor] = {}
    # Advisors are built first, because other seats consult them.
    for config in sorted(configs, key=lambda config: not seat_kind(config.kind).is_advisor):
        kind = seat_kind(config.kind)
        _refuse_unusable_keys(config, kind)
        if hosted and config.kind in hosted:
            seat = hosted[config.kind](config)
        else:
            seat = kind.build(config, project, advisors)
        if isinstance(seat, Advisor):
            advisors[config.name] = seat
        elif config.role == "advisor":
            raise SetupError(f"{config.where} cannot be an advisor.", "Use a seat of kind `model` or `embedded`.")
        seats[config.name] = seat
    return {config.name: seats[config.name] for config in configs}


def launch(config: SeatConfig, seat: Seat) -> SeatInfo:
    """Launch a seat and return its SeatInfo, with `works_on` set if its kind restricts what it can change."""
    info = seat.launch()
    works_on = seat_kind(config.kind).works_on
    return info if works_on == "anything" else replace(info, works_on=works_on)


def _refuse_unusable_keys(config: SeatConfig, kind: SeatKind) -> None:
    if config.resources and (kind.hosted or not config.takes_tickets):
        raise SetupError(f'Seat "{config.name}" has no worker of its own on a node.', "Remove its `resources`.")
    if kind.works_on != "anything":  # such a seat never reads the brief
        config.refuse("activation", "slice", "brief_chars")
        if config.role in ("merge", "solo", "reviewer"):
            config.refuse("role")


def _build_plugin(config: SeatConfig, project: Path, advisors: Advisors) -> Seat:
    # A generator, so that the built-in kinds are imported only if an error needs to suggest one.
    suggestions = (name for name in BUILT_IN if not seat_kind(name).hosted)
    return FunctionSeat(config, find_function(config, project, suggestions))
