"""The manual against the product."""

import re
import runpy
import tomllib
from pathlib import Path
from typing import get_args

import pytest
import typer
from typer.main import get_command

from ramet.config.load import build_config
from ramet.records.outcome import Status

TOP = Path(__file__).parent.parent
PAGES = [*TOP.glob("*.md"), *TOP.glob("docs/*.md"), *TOP.glob("examples/**/README.md")]


@pytest.fixture(scope="module")
def generator():
    return runpy.run_path(str(TOP / "docs/generator/generate.py"))


def test_the_generated_pages_are_current(generator):
    for path, text in generator["pages"]().items():
        assert path.read_text() == text, f"{path.name} is stale. Run `make docs`."


def test_a_key_or_flag_needs_a_description(generator):
    with pytest.raises(ValueError, match="`depth` has no description"):
        list(generator["table"]("", {"properties": {"depth": {"type": "integer"}}}, {}))
    bare = typer.Typer(add_completion=False)

    @bare.command()
    def dig(deep: bool = False): ...

    with pytest.raises(ValueError, match="`--deep` has no description"):
        generator["parameter_line"](get_command(bare).params[0])


def test_every_outcome_is_explained():
    page = (TOP / "docs/commands.md").read_text()
    assert {status for status in get_args(Status) if f"`{status}`" not in page} == {"conflict", "withdrawn", "measured"}


def test_the_config_examples_are_valid():
    def examples(name):
        return map(tomllib.loads, re.findall(r"```toml\n(.*?)```", (TOP / "docs" / name).read_text(), re.DOTALL))

    (smallest,) = examples("config.md")
    for example in (example for name in ("seats.md", "search.md") for example in examples(name)):
        assert build_config(smallest | example, {}, "example").goal


def test_every_link_leads_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
            assert not anchor or anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
