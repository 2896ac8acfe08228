"""Running the real coding agents in a test's project, against a scripted server."""

import os
from contextlib import closing

from ramet.journal.log import Journal
from ramet.records import events
from ramet.records.steps import Call
from support.agent_namespace import AGENT_PROGRAMS

KEY = "sk-scripted-0123456789"
# For each kind: a model that has a price, the variable for its key, and what follows the server's address.
REAL_AGENTS = {
    "claude": ("claude-sonnet-4-6", "ANTHROPIC_API_KEY", ""),
    "codex": ("gpt-5.5", "OPENAI_API_KEY", "/v1"),
    "gemini": ("gemini-3.1-pro-preview", "GEMINI_API_KEY", ""),
    "opencode": ("gateway/scripted", "GATEWAY_API_KEY", "/v1"),
}


def real_seat(kind, server, **settings):
    """A seat for `Project.simple`. None removes a key."""
    model, key, path = REAL_AGENTS[kind]
    seat = {"kind": kind, "model": model, "env": [key], "base_url": server.url + path, "attempts": 1} | settings
    return {name: value for name, value in seat.items() if value is not None}


def inside(namespace, project):
    """Options for `Project.run` and the like. Only with these are the real agents on the path."""
    keys = {key: KEY for _, key, _ in REAL_AGENTS.values()}
    return {"prefix": namespace.prefix, "env": keys | {"PATH": f"{AGENT_PROGRAMS}{os.pathsep}{project.env['PATH']}"}}


def recorded(project, kind):
    """The journal's entries for events of one kind."""
    with closing(Journal(project.run_folder / "journal.sqlite")) as journal:
        return [entry for entry in journal.read() if isinstance(entry.event, kind)]


def calls(project):
    """How each call to a seat ended, in order."""
    steps = [entry.event.step for entry in recorded(project, events.StepDone)]
    return [step.authored for step in steps if isinstance(step, Call)]


def files_holding(project, text):
    files = [path for path in (project.root / ".ramet").rglob("*") if path.is_file()]
    return [path for path in files if text.encode() in path.read_bytes()]
