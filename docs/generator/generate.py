"""Writes the reference pages and the JSON Schema from the config models and the commands. Run it with `make docs`."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from typer.main import get_command

from ramet.setup.schema import config_schema
from ramet.ui.cli import app

HERE = Path(__file__).parent
TYPES = {"string": "text", "array": "list", "object": "table"}
SHARED_BY = 3
"""A parameter that this many commands take is listed once, and not under each."""
Schema = dict[str, Any]


def summary(name: str, description: str | None) -> str:
    """A description's first paragraph. The rest shows only in `--help` and in editors."""
    if not description:
        raise ValueError(f"`{name}` has no description. Give a field `description=`, and a flag or argument `help=`.")
    return " ".join(description.partition("\n\n")[0].split())


def value_of(key: Schema) -> str:
    """A key's choices or its default, which both show its type; or else the type's name."""
    if "enum" in key:
        return "/".join(f"**{choice}**" if choice == key.get("default") else choice for choice in key["enum"])
    if key.get("default", "") != "":
        return f"`{json.dumps(key['default'])}`"
    name = key["type"] if isinstance(key["type"], str) else key["type"][0]
    return TYPES.get(name, name)


def table(title: str, schema: Schema, tables: Schema, prefix: str = "") -> Iterator[str]:
    """A table's keys, followed by the tables inside it."""
    if title:
        yield f"\n{title}\n\n{summary(title, schema.get('description'))}\n"
    inner = []
    required = schema.get("required", ())
    for name, key in sorted(schema["properties"].items(), key=lambda item: item[0] not in required):
        if key is True:  # a key that every seat has
            continue
        if reference := key.get("items", key).get("$ref"):
            heading = f"[[{prefix}{name}]]" if "items" in key else f"[{prefix}{name}]"
            inner += table(f"{'###' if prefix else '##'} `{heading}`", tables[reference.split("/")[-1]], tables)
        else:
            value = value_of(key) + (", required" if name in required else "")
            yield f"- `{name}` ({value}): {summary(name, key.get('description'))}"
    yield from inner
    for rule in schema.get("allOf", ()):
        kinds = ", ".join(f"`{kind}`" for kind in rule["if"]["properties"]["kind"]["enum"])
        yield from table(f"### {kinds}", rule["then"], tables, "seats.")


def commands_in(group: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands_in(command, f"{name} ")
        else:
            yield prefix + name, command


def parameter_line(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        usage = parameter.metavar.strip("[]")
    else:
        usage = f"{'/'.join(parameter.opts)} {parameter.metavar or ''}".strip()
    note = f" (`{parameter.default}`)" if parameter.default else ""
    if parameter.required and parameter.param_type_name == "option":
        note = " (required)"
    return f"- `{usage}`{note}: {summary(usage, parameter.help)}"


def usage_of(name: str, command: Any) -> str:
    words = [each.metavar for each in command.params if each.param_type_name == "argument"]
    return " ".join([name, *words])


def command_lists() -> dict[str, str]:
    """The commands with their own parameters, and the parameters that several share, grouped by who takes them."""
    commands = dict(commands_in(get_command(app)))
    takers = defaultdict(list)
    for name, command in commands.items():
        for parameter in command.params:
            takers[parameter_line(parameter)].append(name)
    own, groups = [], defaultdict(list)
    for name, command in commands.items():
        own.append(f"- **`{usage_of(name, command)}`**: {summary(name, command.help)}")
        own += [f"  {line}" for line in map(parameter_line, command.params) if len(takers[line]) < SHARED_BY]
    for line, names in takers.items():
        if len(names) >= SHARED_BY:
            others = [name for name in commands if name not in names]
            lead, listed = ("All but", others) if len(others) < len(names) else ("For", names)
            groups[f"{lead} {', '.join(f'`{name}`' for name in listed)}:"].append(line)
    shared = ["\n".join([heading, "", *lines]) for heading, lines in groups.items()]
    return {"commands": "\n".join(own), "shared": "\n\n".join(shared)}


def pages() -> dict[Path, str]:
    schema = config_schema()
    templates = Environment(loader=FileSystemLoader(HERE), undefined=StrictUndefined, keep_trailing_newline=True)
    keys = "\n".join(table("", schema, schema["$defs"]))
    return {
        HERE.parent / "config.md": templates.get_template("config.md.jinja").render(keys=keys),
        HERE.parent / "commands.md": templates.get_template("commands.md.jinja").render(command_lists()),
        HERE.parent / "ramet.schema.json": json.dumps(schema, indent=2) + "\n",
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
