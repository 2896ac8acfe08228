"""The settings that every seat has. Each kind of seat declares the rest."""

from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import urlsplit

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from ramet.config.paths import why_unusable
from ramet.config.table import Table, validate
from ramet.records.errors import SetupError

Settings = TypeVar("Settings", bound=Table)


def _variable_name(name: str) -> str:
    if not name.isidentifier():
        raise ValueError("this is not a variable's name.\nList names alone; values come from your environment.")
    return name


def _absolute(folder: str) -> str:
    if problem := why_unusable(folder):
        raise ValueError(problem)
    path = Path(folder).expanduser()
    if not path.is_absolute():
        raise ValueError(f"{folder!r} is relative.\nGive an absolute path; the workspace is writable anyway.")
    return str(path)


def _not_blank(text: str) -> str:
    if not text.strip() or "\0" in text:
        raise ValueError("it is empty or holds a NUL character.\nFill it in with plain text.")
    return text


def _web_address(url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not url.isprintable() or " " in url:
        raise ValueError('this is not a web address.\nGive one such as "http://localhost:11434/v1".')
    if parts.username or parts.password or parts.query:
        raise ValueError("it holds a login or a query.\nRemove that, and name the key's variable in `env`.")
    return url


def _schedulable(resources: dict[str, float]) -> dict[str, float]:
    for name, amount in resources.items():
        if name not in ("cpus", "gpus") and (plural := name.lower().removesuffix("s") + "s") in ("cpus", "gpus"):
            raise ValueError(f"there is no resource {name!r}.\nWrite `{plural}`.")
        if name in ("memory", "object_store_memory"):
            raise ValueError(f"{name!r} cannot be reserved.\nRemove it; `sandbox.memory_mb` caps each program.")
        if (amount > 1 and amount % 1) or 0 < amount < 0.001:
            raise ValueError(f"{name} is {amount:g}.\nGive a whole number, or a fraction from 0.001 to 1.")
    return resources


Text = Annotated[str, AfterValidator(_not_blank)]
WebAddress = Annotated[str, AfterValidator(_web_address)]
Resources = Annotated[dict[Text, Annotated[float, Field(ge=0)]], AfterValidator(_schedulable)]
"""What a worker reserves on its Ray node: `cpus`, `gpus`, and the cluster's custom resources."""


class Reach(Table):
    """The environment variables and folders that a program may use beyond its workspace."""

    env: list[Annotated[str, AfterValidator(_variable_name)]] = Field(
        default_factory=list, description="Names of environment variables to pass on."
    )
    writable: list[Annotated[str, AfterValidator(_absolute)]] = Field(
        default_factory=list, description="Absolute paths of existing folders that it may also write."
    )


class SeatConfig(Table):
    """Who writes the changes. Each kind has further keys, listed below."""

    model_config = ConfigDict(extra="allow")

    name: Text = Field(description="A unique name. Default: the kind.")
    kind: Text = Field(description="One of the built-in kinds, `module:function`, or a plug-in's name.")
    timeout: float = Field(default=1800, gt=0, description="Seconds that one call may take.")
    attempts: int = Field(default=3, ge=1, description="Calls per proposal. Each is told why the last was rejected.")
    max_usd: float | None = Field(
        default=None,
        ge=0,
        description="Most dollars that one call may cost.\n\nUnder `budget.usd`, each call reserves this much.",
    )
    retries: int = Field(default=5, ge=0, description="Rounds of waiting after failures, before the seat is dropped.")
    max_wait: float = Field(default=6 * 3600, ge=0, description="Most seconds to wait for a rate limit.")
    lens: str = Field(
        default="", description="Your own text, added to its briefs.\n\nRamet's rules hold whatever it says."
    )
    role: Literal["author", "merge", "solo", "advisor", "competitor", "reviewer"] = Field(
        default="author", description="Its job. A run needs at least one `author`, which writes changes."
    )
    weight: float | None = Field(
        default=None, gt=0, description="Its fixed share of proposals, relative to other seats."
    )
    activation: bool = Field(default=False, description="Require it to show that its changed code really runs.")
    slice: Literal["all", "mechanics", "prompts"] = Field(
        default="all", description="Which analyses of train results it sees: all, those on code, or those on prompts."
    )
    brief_chars: int = Field(default=40_000, ge=2000, description="Most characters in a brief.")
    resources: Resources = Field(default_factory=dict, description="What each of its workers reserves on Ray.")

    @model_validator(mode="before")
    @classmethod
    def _name_after_kind(cls, data: Any) -> Any:
        if isinstance(data, dict) and "kind" in data:
            return {"name": data["kind"], **data}
        return data

    def settings(self, model: type[Settings]) -> Settings:
        """Validate the keys that belong to this kind of seat. Any other key is an error."""
        return validate(model, self.model_extra or {}, self.where, also_known=SeatConfig.model_fields)

    def refuse(self, *keys: str) -> None:
        """Raise SetupError if any of `keys`, which this kind of seat does not support, differs from its default."""
        for key in keys:
            if getattr(self, key) != SeatConfig.model_fields[key].get_default(call_default_factory=True):
                raise SetupError(f"{self.where} cannot honour `{key}`.", f"Remove `{key}` from that seat.")

    @property
    def takes_tickets(self) -> bool:
        """False for a seat that only answers questions."""
        return self.role not in ("advisor", "reviewer")

    @property
    def variables(self) -> list[str]:
        """The environment variable names in the seat's `env` setting. Empty if it has none."""
        return list((self.model_extra or {}).get("env", ()))

    @property
    def where(self) -> str:
        """The seat's name and kind, as the start of an error message."""
        return f'Seat "{self.name}" (kind {self.kind})'
