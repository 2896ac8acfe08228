"""Loading an agent seat's profile file: a system prompt, instructions for every call, and files to consult."""

import shutil
import tomllib
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from ramet.config.paths import expanded
from ramet.config.seat import Text
from ramet.config.table import Table, validate
from ramet.records.errors import SetupError


class _ProfileFile(Table):
    system_prompt: str = ""
    instructions: str = ""
    resources: list[Text] = Field(default_factory=list)


@dataclass(frozen=True)
class AgentProfile:
    """The content of a seat's profile file, with the paths of its resources resolved."""

    system_prompt: str = ""
    instructions: str = ""
    resources: tuple[Path, ...] = ()

    def prompt(self, brief: str, folder: Path) -> str:
        """Copy the resources to `folder`, and return the instructions, the brief and the copies' paths."""
        parts = []
        if self.instructions.strip():
            parts.append(f"# Standing instructions\n\n{self.instructions.strip()}")
        parts.append(brief)
        if self.resources:  # last, since these paths differ in every call and would defeat a prompt cache
            copies = (shutil.copyfile(resource, folder / resource.name) for resource in self.resources)
            parts.append("# Files to consult\n\n" + "\n".join(f"- {copy}" for copy in copies))
        return "\n\n".join(parts)


def load_profile(path: Path, seat: str) -> AgentProfile:
    where = f"{seat}: the profile {path}"
    try:
        data = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        fix = "Correct the seat's `profile`, which is relative to the project's folder."
        raise SetupError(f"{where} cannot be read: {error.strerror}.", fix) from None
    except ValueError as error:
        fix = "Write it as TOML, with any of `system_prompt`, `instructions` and `resources`."
        raise SetupError(f"{where} is not TOML: {error}.", fix) from None
    file = validate(_ProfileFile, data, where)
    resources = tuple(path.parent / expanded(name, where) for name in file.resources)
    names = [resource.name for resource in resources]
    for resource in resources:
        if not resource.is_file():
            raise SetupError(f"{where} lists {resource}, which is not a file.", "List files, relative to the profile.")
        if names.count(resource.name) > 1:
            raise SetupError(f"{where} lists two files named {resource.name}.", "Rename one of them.")
    return AgentProfile(file.system_prompt, file.instructions, resources)
