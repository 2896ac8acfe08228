"""The `model` seat's keys in ramet.toml."""

import re
from typing import Annotated, Literal, Self
from urllib.parse import parse_qsl, urlsplit

from pydantic import Field, ValidatorFunctionWrapHandler, WrapValidator, field_validator, model_validator

from ramet.config.seat import Text, WebAddress
from ramet.config.table import Table
from ramet.records.seat import Usage

_CACHE_WRITE_RATE = 1.25
"""What Anthropic and OpenAI charge for a token that is written to their cache, relative to a fresh one."""


def _may_have_api_version(url: object, check_address: ValidatorFunctionWrapHandler) -> object:
    """Allow the one query that Azure's addresses have. Any other may hold a key."""
    check_address(re.sub(r"\?api-version=[\w.-]+\Z", "", url) if isinstance(url, str) else url)
    return url


class Price(Table):
    """A `model` seat's dollars per million tokens. Default: the published price."""

    input: float = Field(ge=0, description="For prompt tokens.")
    output: float = Field(ge=0, description="For reply tokens.")
    cache_read: float | None = Field(default=None, ge=0, description="For cache reads. Default: `input`.")
    cache_write: float | None = Field(default=None, ge=0, description="For cache writes. Default: 1.25 times `input`.")

    def of(self, usage: Usage) -> float:
        cache_read = self.input if self.cache_read is None else self.cache_read
        cache_write = self.input * _CACHE_WRITE_RATE if self.cache_write is None else self.cache_write
        prompt = usage.input * self.input + usage.cache_read * cache_read + usage.cache_write * cache_write
        return round((prompt + usage.output * self.output) / 1e6, 9)


class ModelSettings(Table):
    """A model that Ramet calls through an API."""

    api: Literal["openai", "responses", "anthropic"] = Field(
        default="openai", description="The protocol. `openai` means Responses at OpenAI, Chat Completions elsewhere."
    )
    model: Text = Field(description="The model's name at the service.")
    base_url: Annotated[WebAddress, WrapValidator(_may_have_api_version)] | None = Field(
        default=None, description="Address of a gateway or local server."
    )
    cloud: Literal["bedrock", "vertex", "azure"] | None = Field(
        default=None, description="Use this cloud's usual login.\n\nIf `env` names a key, that is used instead."
    )
    env: list[str] = Field(default_factory=list, description="The name of the variable that holds the API key.")
    effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = Field(
        default=None, description="Reasoning effort."
    )
    temperature: float | None = Field(default=None, ge=0, le=2, description="Sampling temperature.")
    max_tokens: int | None = Field(default=None, ge=1, description="Most tokens per reply, reasoning included.")
    max_turns: int = Field(default=3, ge=1, description="Most replies per call.")
    idle_timeout: float | None = Field(
        default=None,
        gt=0,
        description="Seconds of silence that end a request.\n\n"
        "It is unset because a model may reason in silence for a long time.",
    )
    context_chars: int = Field(default=100_000, ge=1000, description="Most characters of code shown.")
    small: bool = Field(default=False, description="Ask for one function at a time, for weak models.")
    price: Price | None = None

    @property
    def sdk(self) -> str:
        return "anthropic" if self.api == "anthropic" else "openai"

    @property
    def url(self) -> str | None:
        """The service's address without its query. None if the SDK makes it from the cloud's region."""
        if self.base_url:
            return self.base_url.partition("?")[0]
        if self.cloud:
            return None
        return "https://api.anthropic.com" if self.api == "anthropic" else "https://api.openai.com/v1"

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.base_url or "").query))

    @property
    def is_claude(self) -> bool:
        return "claude" in self.model.lower()

    @field_validator("env")
    @classmethod
    def _one_name(cls, names: list[str]) -> list[str]:
        # The value is not shown, in case it is the key itself.
        if len(names) > 1 or not all(name.isidentifier() for name in names):
            raise ValueError("this is not one variable's name.\nName only the variable that holds the API key.")
        return names

    @model_validator(mode="before")
    @classmethod
    def _env_is_a_list(cls, data: dict[str, object]) -> dict[str, object]:
        if isinstance(data.get("env"), str):
            raise ValueError('`env` is not a list.\nPut the name of the key\'s variable in one: env = ["NAME"].')
        return data

    @model_validator(mode="after")
    def _fits_the_api(self) -> Self:
        if not (self.env or self.base_url or self.cloud):
            raise ValueError(
                "no API key is named, and Ramet reads none unless it is.\n"
                f'Add env = ["{self.sdk.upper()}_API_KEY"], or set `cloud`, or a `base_url` that needs no key.'
            )
        if not self.base_url and (self.cloud == "azure" or (self.cloud == "vertex" and self.api != "anthropic")):
            raise ValueError(
                f"`base_url` is missing, and this API has no one address on {self.cloud}.\n"
                'Add the address of your endpoint. For Claude, also set api = "anthropic".'
            )
        if self.api == "anthropic" and self.effort in ("none", "minimal"):
            raise ValueError(f"Anthropic's API has no effort `{self.effort}`.\nUse low, medium, high, xhigh or max.")
        return self
