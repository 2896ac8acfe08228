"""A case as a program that a person can read and run."""

import re
from collections.abc import Sequence

from ramet.workspace.runtime.startup.ramet_calls.steps import Step, numbered, source, used

_LONGEST_LINE = 1500
_DEFINED = re.compile(r"^(?:from \S+ import |import |def |class )?(\w+)", re.MULTILINE)


def program(steps: Sequence[Step], position: int) -> str:
    """If the step at `position`, which differs, is not the last, a comment marks it."""
    steps = numbered(steps)
    read = {name for step in steps for name in used(step)}
    setups = [_needed_setup(step) for step in steps]
    lines = list(dict.fromkeys(line for setup in setups for line in setup if line.startswith(("import ", "from "))))
    for number, (step, setup) in enumerate(zip(steps, setups, strict=True)):
        lines += [line for line in setup if line not in lines]
        line = source(step)
        if len(line) > _LONGEST_LINE:
            line = f"{line[:_LONGEST_LINE]}... ({len(line) - _LONGEST_LINE} more characters)"
        is_marked = number == position and position < len(steps) - 1
        if step["name"] and (step["name"] in read or is_marked):
            line = f"{step['name']} = {line}"
        lines.append(f"{line}  # this one differs" if is_marked else line)
    return "\n".join(lines)


def _needed_setup(step: Step) -> list[str]:
    """The step's imports and definitions, but for those of arguments that shrinking has removed."""
    mentioned = set(re.findall(r"\w+", source(step)))
    needed = []
    for line in reversed(step["setup"]):
        if not mentioned.isdisjoint(_DEFINED.findall(line)):
            needed.append(line)
            mentioned.update(re.findall(r"\w+", line))
    return needed[::-1]
