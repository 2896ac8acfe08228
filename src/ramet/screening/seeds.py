"""The screen that rejects a change to nothing but a seed, which could only win by luck."""

from ramet.records.outcome import Rejection
from ramet.records.screen import Change
from ramet.targets.seeding import SEED_WORDS, differs_only_in_seeds
from ramet.targets.shape import shape_of
from ramet.targets.source import Source

_LARGEST_PARSED = 1_000_000


def only_a_seed(change: Change) -> Rejection | None:
    """Reject a change whose every edit sets a seed, or only touches the layout or comments of code."""
    reseeded = []
    others = []
    for file, (old, new) in zip(change.files, change.contents, strict=True):
        if file.old_mode != file.new_mode or max(len(old), len(new)) > _LARGEST_PARSED:
            return None
        before = Source.decode(file.path, old)
        after = Source.decode(file.path, new)
        if before is None or after is None:
            return None
        if _may_set_a_seed(before, after) and differs_only_in_seeds(before, after):
            reseeded.append(file.path)
        else:
            others.append((before, after))
    if not reseeded or not all(_is_same_code(before, after) for before, after in others):
        return None
    reason = f"it changes nothing but a random seed, in {reseeded[0]}, so any gain would be luck"
    return Rejection("rejected-scope", "seed", reason)


def _may_set_a_seed(before: Source, after: Source) -> bool:
    text = (before.text + after.text).lower()
    return any(word.lower() in text for word in SEED_WORDS)


def _is_same_code(before: Source, after: Source) -> bool:
    shape = shape_of(after)
    return shape is not None and shape == shape_of(before)
