"""An agent seat's keys in ramet.toml."""

from typing import Annotated

from pydantic import AfterValidator, Field

from ramet.config.seat import Reach, Text, WebAddress


def _one_word(name: str) -> str:
    if name.startswith("-") or not name.isprintable():
        raise ValueError("this is not a name.\nGive the name alone, as the agent spells it.")
    return name


Name = Annotated[Text, AfterValidator(_one_word)]


class AgentSettings(Reach):
    """The keys of a coding agent's seat."""

    model: Name | None = None
    effort: Name | None = None
    profile: Text | None = None
    base_url: WebAddress | None = None
    max_turns: int | None = Field(default=None, ge=1)
    # An agent prints nothing while its model thinks or a command runs, and a command may take ten minutes.
    idle_timeout: float = Field(default=900, gt=0)
    command: Text | None = None
    own_sandbox: bool = True
    """Whether Codex runs commands in its own sandbox when Ramet has none."""
