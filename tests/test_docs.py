"""The manual against the product."""

import re
import tomllib
from pathlib import Path
from typing import get_args

from pydantic import BaseModel
from typer.main import get_command

from ramet.config.load import build_config
from ramet.config.model import Config
from ramet.ui.cli import app

TOP = Path(__file__).parent.parent
PAGES = [*TOP.glob("*.md"), *TOP.glob("docs/*.md"), *TOP.glob("examples/**/README.md")]


def keys_of(model):
    for name, field in model.model_fields.items():
        yield name
        for inner in (field.annotation, *get_args(field.annotation)):
            if isinstance(inner, type) and issubclass(inner, BaseModel):
                yield from keys_of(inner)


def test_every_key_and_command_is_in_the_reference():
    config = (TOP / "docs/config.md").read_text() + (TOP / "docs/skills.md").read_text()
    assert [key for key in keys_of(Config) if not re.search(rf"[`\[.\n]{key}[`\] ]", config)] == []
    commands = (TOP / "docs/commands.md").read_text()
    assert [name for name in get_command(app).commands if not re.search(rf"`{name}\b", commands)] == []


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
