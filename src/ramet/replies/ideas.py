"""Reading the lines on which an author names ideas that it did not try."""

import re

_IDEA = re.compile(r"[\s>*+`_-]*(?:\d+[.)]\s*)?[*`_]*idea[*`_]*:(?:[*`_]+(?=\s))?\s*(?P<text>.*)", re.IGNORECASE)


def split_ideas(text: str) -> tuple[str, list[str]]:
    """Return the text without its lines that start with "Idea:", and those ideas."""
    rest = []
    ideas = []
    for line in text.split("\n"):
        if found := _IDEA.match(line):
            ideas.append(found["text"].strip())
        else:
            rest.append(line)
    return "\n".join(rest), ideas
