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
    """A coding agent that you have installed."""

    model: Name | None = Field(default=None, description="The model. `opencode` requires it, as `PROVIDER/MODEL`.")
    effort: Name | None = Field(default=None, description="Reasoning effort, as the agent spells it.")
    profile: Text | None = Field(
        default=None, description="TOML file with a `system_prompt`, `instructions` or `resources`."
    )
    base_url: WebAddress | None = Field(default=None, description="Another server for the agent, which gets your key.")
    max_turns: int | None = Field(default=None, ge=1, description="Most model replies per call.")
    # An agent prints nothing while its model thinks or a command runs, and a command may take ten minutes.
    idle_timeout: float = Field(default=900, gt=0, description="Seconds of silence that end a call.")
    command: Text | None = Field(default=None, description="For `acp`: the command that starts the agent.")
    own_sandbox: bool = Field(default=True, description="For `codex`: use its own sandbox when Ramet has none.")
