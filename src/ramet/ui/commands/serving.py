"""The `ramet mcp` command."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

commands = typer.Typer()


@commands.command()
def mcp(folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="The project's folder.")] = Path()) -> None:
    """Let an agent drive runs, over MCP on stdio."""
    from ramet.records.errors import SetupError

    if find_spec("mcp") is None:
        raise SetupError("The MCP SDK is not installed.", "Install Ramet again as 'ramet[mcp]'.")
    from ramet.ui.mcp.server import serve

    serve(folder.resolve())
