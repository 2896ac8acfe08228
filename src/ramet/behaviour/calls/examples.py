"""A case as a program that a person can read and run."""

from collections.abc import Sequence

from ramet.workspace.runtime.startup.ramet_calls.steps import Step, numbered, source, used

_LONGEST_LINE = 1500


def program(steps: Sequence[Step], position: int) -> str:
    """If the step at `position`, which differs, is not the last, a comment marks it."""
    steps = numbered(steps)
    read = {name for step in steps for name in used(step)}
    imports = [line for step in steps for line in step["setup"] if line.startswith(("import ", "from "))]
    lines = list(dict.fromkeys(imports))
    for number, step in enumerate(steps):
        lines += [line for line in step["setup"] if line not in lines]
        line = source(step)
        if len(line) > _LONGEST_LINE:
            line = f"{line[:_LONGEST_LINE]}... ({len(line) - _LONGEST_LINE} more characters)"
        is_marked = number == position and position < len(steps) - 1
        if step["name"] and (step["name"] in read or is_marked):
            line = f"{step['name']} = {line}"
        lines.append(f"{line}  # this one differs" if is_marked else line)
    return "\n".join(lines)
