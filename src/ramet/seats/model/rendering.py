"""Prompts from the template files that ship with a seat."""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jinja2 import Environment


def render(package: str, template: str, **values: object) -> str:
    return _environment(package).get_template(template).render(values).strip()


def fence(text: str) -> str:
    """A code fence that nothing in `text` can close."""
    return "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])


@cache
def _environment(package: str) -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader(package), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["fence"] = fence
    return environment
