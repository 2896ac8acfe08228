"""The page's HTML, with its styles and scripts inside it."""

import base64
import hashlib
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from ramet.views.documents import Document
from ramet.views.snapshot import as_json

_STATIC = Path(__file__).with_name("static")
_STYLES = ("theme", "layout", "parts")
_SCRIPTS = (
    *("patch", "dom", "format", "source", "commands", "plots", "parts", "verdict", "changes"),
    *("overview", "candidates", "lineage", "frontier", "workers", "seats", "steering", "candidate", "app"),
)


def plotly_script() -> Path:
    """The path of plotly's JavaScript, found without importing plotly, which is slow."""
    package = find_spec("plotly")
    assert package and package.origin
    return Path(package.origin).with_name("package_data") / "plotly.min.js"


def live_page() -> str:
    return _render(f"script-src 'self' {_hash(_script())}; connect-src 'self'", plotly=None, data=None)


def standalone_page(data: Document) -> str:
    plotly = plotly_script().read_text(encoding="utf-8")
    embedded = as_json(data).decode().replace("<", "\\u003c")
    return _render(f"script-src {_hash(_script())} {_hash(plotly)}", plotly=plotly, data=embedded)


def _render(allowed: str, **values: str | None) -> str:
    # Plotly needs inline styles, and draws a heat map as an image.
    policy = f"default-src 'none'; style-src 'unsafe-inline'; img-src data: blob:; base-uri 'none'; {allowed}"
    style = "\n".join((_STATIC / f"{name}.css").read_text(encoding="utf-8") for name in _STYLES)
    templates = Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined)
    return templates.get_template("page.html.jinja").render(policy=policy, style=style, script=_script(), **values)


@cache
def _script() -> str:
    parts = ((_STATIC / f"{name}.js").read_text(encoding="utf-8") for name in _SCRIPTS)
    return "\n".join(['"use strict";', "{", *parts, "}"])


def _hash(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
