"""Reading the case ids, and splitting them into train, val and test."""

import hashlib
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ramet.config.model import CaseSource
from ramet.evaluation.case_files import read_rows
from ramet.records import limits
from ramet.records.errors import SetupError
from ramet.records.measurement import Cases

_DEFAULT_SPLIT = (0.4, 0.3, 0.3)


def configured_cases(source: CaseSource, project: Path) -> Cases:
    """The config's cases, by split. Empty if there are none, or if `cases.command` supplies them."""
    if source.listed:
        _check_ids([*source.train, *source.val, *source.test], "[cases]")
        return Cases(tuple(source.train), tuple(source.val), tuple(source.test))
    if source.file:
        path = project / source.file
        return split_cases(list(read_rows(path, source.id)), source, path.name)
    if source.count:
        return split_cases([str(index) for index in range(source.count)], source, "`cases.count`")
    if source.ids is not None:
        return split_cases(source.ids, source, "`cases.ids`")
    return Cases()


def split_cases(ids: Sequence[str], source: CaseSource, where: str) -> Cases:
    """Split ids into train, val and test by hash, so that adding cases does not reshuffle the existing ones."""
    _check_ids(ids, where)
    shares = source.split or _DEFAULT_SPLIT
    parts: tuple[list[str], ...] = ([], [], [])
    for id in sorted(ids, key=position):
        point = position(id) * sum(shares)
        parts[bisect_right([shares[0], shares[0] + shares[1]], point)].append(id)
    for part, share in zip(parts, shares, strict=True):  # with very few cases, chance may leave a split empty
        fullest = max(parts, key=len)
        if share and not part and (len(fullest) > 1 or part is parts[0]):
            part.append(fullest.pop())
    order = {id: index for index, id in enumerate(ids)}
    return Cases(*(tuple(sorted(part, key=order.__getitem__)) for part in parts))


def position(id: str) -> float:
    """Hash an id to a number from 0 up to 1."""
    return int.from_bytes(hashlib.sha256(id.encode(errors="replace")).digest()[:6]) / 2**48


def _check_ids(ids: Sequence[str], where: str) -> None:
    if not ids:
        raise SetupError(f"{where} gives no cases.", "Give at least one, or remove [cases].")
    if len(ids) > limits.CASES:
        raise SetupError(f"{where} gives {len(ids)} cases; the limit is {limits.CASES}.", "Use a sample of them.")
    if len(set(ids)) < len(ids):
        twice = Counter(ids).most_common(1)[0][0]
        raise SetupError(f"{where} gives the case {twice!r} more than once.", "Give each case an id of its own.")
