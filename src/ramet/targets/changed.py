"""Naming the functions that a change edits."""

from difflib import SequenceMatcher

from ramet.targets.functions import find_functions, function_at
from ramet.targets.source import Source


def changed_functions(before: Source, after: Source) -> list[str]:
    """The names of the functions that lose or gain a line. An inner function counts as the one around it."""
    sides = [[function for function in find_functions(source) if not function.nested] for source in (before, after)]
    matcher = SequenceMatcher(None, before.data.splitlines(), after.data.splitlines())
    names = []
    for tag, old_start, old_stop, new_start, new_stop in matcher.get_opcodes():
        if tag == "equal":
            continue
        for functions, rows in zip(sides, (range(old_start, old_stop), range(new_start, new_stop)), strict=True):
            found = (function_at(functions, row + 1) for row in rows)
            names += [function.name for function in found if function]
    return list(dict.fromkeys(names))
