"""An agent seat's keys in ramet.toml."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from ramet.config.seat import Reach, Text


def _web_address(url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not url.isprintable() or " " in url:
        raise ValueError('this is not a web address.\nGive one such as "http://localhost:4000".')
    if parts.username or parts.password or parts.query:
        raise ValueError("it holds a login or a query.\nRemove that, and name the key's variable in `env`.")
    return url


def _one_word(name: str) -> str:
    if name.startswith("-") or not name.isprintable():
        raise ValueError("this is not a name.\nGive the name alone, as the agent spells it.")
    return name


Name = Annotated[Text, AfterValidator(_one_word)]


class AgentSettings(Reach):
    model: Name | None = None
    effort: Name | None = None
    profile: Text | None = None
    base_url: Annotated[str, AfterValidator(_web_address)] | None = None
    max_turns: int | None = Field(default=None, ge=1)
    # An agent prints nothing while its model thinks or a command runs, and a command may take ten minutes.
    idle_timeout: float = Field(default=900, gt=0)
    command: Text | None = None
