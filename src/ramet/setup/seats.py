"""The seats that this machine can offer, and the table for the one that the user names."""

import shutil
from importlib.util import find_spec

from ramet.seats import agents
from ramet.seats.agents.seat import AgentSeat
from ramet.setup.conversion import Tables

AGENTS: dict[str, type[AgentSeat]] = {
    "claude": agents.ClaudeSeat,
    "codex": agents.CodexSeat,
    "cursor": agents.CursorSeat,
    "gemini": agents.GeminiSeat,
    "opencode": agents.OpenCodeSeat,
}


def installed_seats() -> list[str]:
    """By looking only: no agent is started, and no login is read."""
    found = [kind for kind, agent in AGENTS.items() if shutil.which(agent.programs[0])]
    return [*found, "embedded"] if find_spec("ctranslate2") else found


def complete_seat(seat: Tables, base_url: str | None) -> Tables:
    """Add what a seat of this kind cannot do without."""
    if seat["kind"] == "embedded":  # a small model needs many tries, and they are free
        return seat | {"attempts": 6}
    if base_url and (seat["kind"] == "model" or seat["kind"] in AGENTS):
        return seat | {"base_url": base_url}
    if seat["kind"] != "model":
        return seat
    if seat.get("model", "").startswith("claude"):
        return seat | {"api": "anthropic", "env": ["ANTHROPIC_API_KEY"]}
    return seat | {"env": ["OPENAI_API_KEY"]}
