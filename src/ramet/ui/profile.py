"""The baseline's profile, as `ramet doctor` shows it."""

from dataclasses import asdict
from typing import Any

from rich.text import Text

from ramet.records.steps import Profile
from ramet.ui.output import text

_FUNCTIONS_SHOWN = 3
_FUNCTIONS_IN_JSON = 10


def describe_profile(profile: Profile) -> list[Text]:
    """A row for each of the hottest functions, and advice on getting a better profile."""
    rows = []
    for spot in profile.hottest_functions[:_FUNCTIONS_SHOWN]:
        place = f"in {spot.function} ({spot.file}:{spot.line})"
        if not spot.function:
            place = f"outside any named function of {spot.file}"
        rows.append(f"{spot.share:.0%} of the run is spent {place}")
    if profile.profilers and not rows:
        rows.append("shows no time in the code that may change")
    if profile.cut_short:
        rows.append("covers only the start, since the profiled run failed or reached its time limit")
    lines: list[Text] = []
    for row in rows:
        label = "" if lines else "profile"
        lines.append(text(f"  {label:<17} ", "dim") + text(row))
    lines += [text(f"note: {advice}", "yellow") for advice in profile.advice]
    return [*lines, text("")]


def profile_document(profile: Profile) -> dict[str, Any]:
    return {
        "profilers": profile.profilers,
        "hotspots": [asdict(spot) for spot in profile.hottest_functions[:_FUNCTIONS_IN_JSON]],
        "cut_short": profile.cut_short,
        "advice": profile.advice,
    }
