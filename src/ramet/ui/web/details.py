"""Everything about one candidate, for the page."""

from ramet.journal.home import RunFolder
from ramet.journal.state import RunState
from ramet.records.candidate import Candidate
from ramet.records.errors import SetupError
from ramet.records.ticket import BASELINE
from ramet.views.candidates import candidate_detail
from ramet.views.documents import Document
from ramet.views.lookup import find_candidate, tree_to_hand_over
from ramet.views.next_steps import command
from ramet.views.wording import log_text

_LONGEST_TEXT = 200_000


def detail(run: RunFolder, state: RunState, candidate: Candidate, longest: int = _LONGEST_TEXT) -> Document:
    found = candidate_detail(run, state, candidate)
    del found["prompt"], found["transcript"]  # the last attempt repeats them
    in_full = command(f"show {candidate.id}", run.id)
    for attempt in found["attempts"]:
        del attempt["patch"]
        for key in ("prompt", "transcript", "reason"):
            attempt[key] = _readable(attempt[key] or "", longest, in_full)
    for measurement in found["measurements"]:
        del measurement["log"]
    for key in ("reason", "summary"):
        found[key] = _readable(found[key], longest, in_full)
    return found


def trees(state: RunState, old: str, new: str) -> tuple[str, str]:
    """The trees of the candidates `old` and `new`. Against the baseline, `new` is trimmed, as in `ramet diff`."""
    sides = [find_candidate(state, id) for id in (old, new)]
    for side in sides:
        if side.outcome.tree is None:
            raise SetupError(f"{side.id} left no files.", "Choose another candidate.")
    if old == BASELINE:
        return sides[0].tree, tree_to_hand_over(state, new)[1]
    return sides[0].tree, sides[1].tree


def _readable(content: str, longest: int, in_full: str) -> str:
    if (excess := len(content) - longest) > 0:
        gap = f"\n\n[{excess:,} characters are left out here; `{in_full}` prints them]\n\n"
        content = content[: longest // 2] + gap + content[-longest // 2 :]
    return log_text(content)
