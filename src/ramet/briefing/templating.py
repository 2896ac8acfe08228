"""Rendering prompts from Jinja templates, any of which the user can override."""

from collections.abc import Sequence
from functools import cache
from math import ceil
from pathlib import Path
from typing import TypeVar

from jinja2 import (
    ChoiceLoader,
    DictLoader,
    Environment,
    PackageLoader,
    StrictUndefined,
    TemplateSyntaxError,
    pass_context,
)
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment

from ramet.config.load import read_text
from ramet.config.model import Config
from ramet.config.paths import expanded
from ramet.config.table import suggest
from ramet.records import limits
from ramet.records.errors import SetupError
from ramet.records.fences import fence
from ramet.records.measurement import Metrics

T = TypeVar("T")

_SUFFIX = ".md.jinja"
_SHORTEST_EXCERPT = 40


class Templates:
    """The prompt templates: the shipped ones, overridden by files of the same name in the user's folder.

    Each gets `scale`, from 1 down to 0, by which the filters `cut`, `first_few` and `last_few` shrink their input.
    """

    def __init__(self, folder: Path | None) -> None:
        shipped = PackageLoader("ramet.briefing")
        own = _read(folder, shipped.list_templates()) if folder else {}
        environment_class = SandboxedEnvironment if own else Environment
        self._environment = environment_class(
            loader=ChoiceLoader([DictLoader(own), shipped]),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            auto_reload=False,
        )
        filters = (fenced, figures, duration, one_line, cut, first_few, last_few)
        self._environment.filters |= {function.__name__: function for function in filters}
        for name in own:
            try:
                self._environment.get_template(name)
            except TemplateSyntaxError as error:
                raise SetupError(f"The template {name}, line {error.lineno}: {error.message}", "Correct it.") from None

    def render(self, name: str, scale: float = 1.0, **values: object) -> str:
        try:
            return self._environment.get_template(name + _SUFFIX).render(values, scale=scale)
        except Exception as error:  # a template can fail in any way that an expression can
            raise SetupError(
                f"The template {name}{_SUFFIX}, or one that it includes, failed: {error}",
                "Correct it in the folder that `brief.templates` names.",
            ) from None


@cache
def shipped_templates() -> Templates:
    """The templates with no overrides. Cached, since compiling them takes a tenth of a second."""
    return Templates(None)


def _read(folder: Path, known: Sequence[str]) -> dict[str, str]:
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*.jinja")}
    if not files:
        raise SetupError(f"`brief.templates`: {folder} holds no template.", f"Add any of: {', '.join(known)}.")
    if unknown := sorted(set(files).difference(known)):
        raise SetupError(f"`brief.templates`: {unknown[0]} replaces no template.", suggest(unknown[0], known))
    return {name: read_text(path, limits.CONFIG_BYTES) for name, path in files.items()}


def fenced(text: str, language: str = "") -> str:
    """Wrap the text in a Markdown code block whose fence the text cannot close."""
    return f"{fence(text)}{language}\n{text.rstrip()}\n{fence(text)}"


def exact(value: float) -> str:
    """A number with every digit that is not a float's rounding error."""
    return f"{value:.15g}"


def figures(metrics: Metrics) -> str:
    return ", ".join(f"{name} = {exact(value)}" for name, value in metrics.items())


def duration(seconds: float) -> str:
    if seconds >= 600:
        return f"{seconds // 60:.0f} minutes"
    return f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.2g} s"


def one_line(text: str, most: int = 240) -> str:
    line = " ".join(text.split())
    return line if len(line) <= most else line[:most] + " [cut]"


@pass_context
def cut(context: Context, text: str, most: int, least: int = 0) -> str:
    room = max(least, int(most * context["scale"]))
    if len(text) <= room:
        return text
    if room < _SHORTEST_EXCERPT:
        return ""
    return f"{text[:room]}\n[cut: {len(text) - room} more characters]"


@pass_context
def first_few(context: Context, items: Sequence[T], most: int) -> Sequence[T]:
    return items[: ceil(most * context["scale"] ** 0.5)]


@pass_context
def last_few(context: Context, items: Sequence[T], most: int, least: int = 0) -> Sequence[T]:
    count = max(least, ceil(most * context["scale"] ** 0.5))
    return items[max(0, len(items) - count) :]


def templates_for(config: Config, project: Path) -> Templates:
    """The shipped templates, overridden by any in the folder that `brief.templates` names."""
    if config.brief.templates:
        return Templates(project / expanded(config.brief.templates, "`brief.templates`"))
    return shipped_templates()
