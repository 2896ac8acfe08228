"""Reading from an agent's transcript which tools it called, and whether it loaded a skill."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

_TOOL_NAMES = ("name", "tool", "tool_name", "title")
_TOOL_INPUTS = ("input", "parameters", "command", "rawInput", "args")


def shows_loading(transcript: str, skill: str) -> bool:
    """Whether a tool call in the transcript loads the skill by name, or has the path of its SKILL.md as input."""
    path = re.compile(rf"(?<![\w-]){re.escape(skill)}/SKILL\.md")
    for line in transcript.split("\n"):
        try:
            calls = list(_tool_calls(json.loads(line), ""))
        except (ValueError, RecursionError):
            calls = [("", line)]  # a `command` seat's output has no structure
        if any(path.search(given) or ("skill" in tool and f'"{skill}"' in given) for tool, given in calls):
            return True
    return False


def steps_in(transcript: str) -> list[str]:
    """The transcript's tool calls in order, each as its tool's name and input. A repeat is left out."""
    steps = []
    for line in transcript.split("\n"):
        with suppress(ValueError, RecursionError):
            # Token counts are also named "input", and a call may be announced before it has one.
            calls = [call for call in _tool_calls(json.loads(line), "") if re.match(r'[\[{]*"', call[1])]
            steps += [f"{tool} {given}".strip() for tool, given in calls]
    return list(dict.fromkeys(steps))


def _tool_calls(value: object, tool: str) -> Iterator[tuple[str, str]]:
    """Yield each tool's name and input in a JSON event. Every agent puts the input beside or below the name."""
    if isinstance(value, dict) and value.get("status") != "error":
        tool = next((value[key].lower() for key in _TOOL_NAMES if isinstance(value.get(key), str)), tool)
        for key, inner in value.items():
            if key in _TOOL_INPUTS:
                yield tool, json.dumps(inner, ensure_ascii=False)
            else:
                yield from _tool_calls(inner, tool)
    elif isinstance(value, list):
        for inner in value:
            yield from _tool_calls(inner, tool)
