"""Comparing and printing the descriptions of values that `ramet_calls.observing` makes."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ramet.workspace.runtime.startup.ramet_calls.observing import UNKNOWN

Path = tuple[str, ...]
"""The way to a part of a value, in pieces such as `[2]` and `.name`."""

_FLOAT = re.compile(r"(-?\d+\.\d+(?:e[-+]?\d+)?|-?\d+e-\d+)")
_LONG_FLOAT = 13
_ROUNDING = 1e-4
"""The share of the tolerance, relative to the inputs, that a result near zero may be off by."""
_SINGLE_PRECISION = 1e-5


@dataclass(frozen=True)
class Comparer:
    """Compares the descriptions of two values, allowing for rounding."""

    tolerance: float
    source: str
    """The case's source. A key that stands in it is data, and any other is the name of a field."""
    scale: float = 1.0
    """The size of the largest number that went into the call."""

    def unequal(self, old: Any, new: Any, path: Path = ()) -> Iterator[tuple[Path, Any, Any]]:
        """The smallest parts in which two descriptions differ."""
        if old == UNKNOWN or new == UNKNOWN or (isinstance(old, list) and old[0] == "fails"):
            return
        if not isinstance(old, list) or not isinstance(new, list):
            if not self._are_equal_scalars(old, new):
                yield path, old, new
        elif old[0] != new[0] or (old[0] in ("object", "mapping", "set", "array") and old[1] != new[1]):
            yield path, old, new
        elif old[0] == "object":
            for name in filter(new[2].__contains__, old[2]):
                yield from self.unequal(old[2][name], new[2][name], (*path, f".{name}"))
        elif old[0] == "mapping":
            yield from self._mappings(old, new, path)
        elif old[0] == "array" and old[1] in ("float32", "float16") and 0 < self.tolerance < _SINGLE_PRECISION:
            yield from Comparer(_SINGLE_PRECISION, self.source, self.scale * 1e3).unequal(old[2], new[2], path)
        elif old[0] in ("array", "iterator", "table", "stream"):
            yield from self.unequal(old[-1], new[-1], path)
        elif isinstance(old[-1], list) and len(old[-1]) == len(new[-1]):
            for position, (one, other) in enumerate(zip(old[-1], new[-1], strict=True)):
                yield from self.unequal(one, other, (*path, f"[{position}]"))
        elif old != new:
            yield path, old, new

    def _mappings(self, old: Any, new: Any, path: Path) -> Iterator[tuple[Path, Any, Any]]:
        old_keys, old_values = old[2:]
        new_keys, new_values = new[2:]
        are_fields = all(isinstance(key, str) and key.isidentifier() for key in (*old_keys, *new_keys))
        is_reordered = are_fields and old_keys != new_keys and sorted(old_keys) == sorted(new_keys)
        if is_reordered and not all(re.search(rf"\b{key}\b", self.source, re.IGNORECASE) for key in old_keys):
            new_values = [new_values[new_keys.index(key)] for key in old_keys]
        elif any(self.unequal(["list", old_keys], ["list", new_keys])):
            yield path, old, new
            return
        for key, one, other in zip(old_keys, old_values, new_values, strict=True):
            yield from self.unequal(one, other, (*path, f"[{show(key)}]"))

    def _are_equal_scalars(self, old: Any, new: Any) -> bool:
        if type(old) is float and type(new) is float:
            return self._are_close(old, new)
        if type(old) is str and type(new) is str:
            return old == new or self._are_close_texts(old, new)
        if {type(old), type(new)} == {int, float}:  # `sum` of no floats is an int
            return 0 in (old, new) and abs(old) < 1 and abs(new) < 1 and self._are_close(old, new)
        return type(old) is type(new) and bool(old == new)

    def _are_close(self, old: float, new: float) -> bool:
        if math.isnan(old) or math.isnan(new):
            return math.isnan(old) and math.isnan(new)
        return math.isclose(old, new, rel_tol=self.tolerance, abs_tol=self.tolerance * _ROUNDING * self.scale)

    def _are_close_texts(self, old: str, new: str) -> bool:
        """Whether two texts differ only in the last digits of floats that are printed in full."""
        old_parts = _FLOAT.split(old)
        new_parts = _FLOAT.split(new)
        if old_parts[::2] != new_parts[::2]:
            return False
        return all(
            one == other or (max(len(one), len(other)) >= _LONG_FLOAT and self._are_close(float(one), float(other)))
            for one, other in zip(old_parts[1::2], new_parts[1::2], strict=True)
        )


def show(description: Any) -> str:
    """A description, much as Python would print the value."""
    if not isinstance(description, list):
        return repr(description)
    tag = description[0]
    last = description[-1]
    if description == UNKNOWN or tag == "more":
        return "..."
    if tag in ("value", "int"):
        return str(last)
    if tag in ("bytes", "bytearray"):
        return repr(last.encode("latin-1")) if tag == "bytes" else f"bytearray({last.encode('latin-1')!r})"
    if tag == "fails":
        return f"<raises {last}>"
    if tag == "object":
        text = last.get("repr()", last.get("str()"))
        return f"<{description[1]}: {text}>" if isinstance(text, str) else f"<{description[1]}>"
    if tag == "iterator":
        return f"an iterator over {show(last)}"
    if tag in ("array", "table", "stream"):
        return f"{tag}({show(last)})"
    if tag == "mapping":
        pairs = ", ".join(f"{show(key)}: {show(value)}" for key, value in zip(description[2], last, strict=False))
        return f"{{{pairs}}}" if description[1] == "dict" else f"{description[1]}({{{pairs}}})"
    items = ", ".join(map(show, last))
    if tag == "list":
        return f"[{items}]"
    if tag == "tuple":
        return f"({items},)" if len(last) == 1 else f"({items})"
    return f"{description[1] if tag == 'set' else tag}([{items}])"
