"""What can stand behind the counting proxy: a chat-completions service or a command."""

import json
import subprocess
import tempfile
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass

_PATIENCE = 3600


@dataclass(frozen=True)
class Reply:
    text: str
    cut_short: bool = False


Model = Callable[[list[dict], int], Reply]
"""Takes the messages and a seed."""


@dataclass(frozen=True)
class Service:
    base_url: str
    settings: dict
    """Sent with every request, whatever the tool asked for."""
    key: str | None = None

    def __call__(self, messages: list[dict], seed: int) -> Reply:
        body = json.dumps({**self.settings, "messages": messages, "seed": seed}).encode()
        request = urllib.request.Request(
            f"{self.base_url.rstrip('/')}/chat/completions", body, {"Content-Type": "application/json"}
        )
        if self.key:
            request.add_unredirected_header("Authorization", f"Bearer {self.key}")
        with urllib.request.urlopen(request, timeout=_PATIENCE) as response:
            choice = json.load(response)["choices"][0]
        return Reply(choice["message"]["content"] or "", choice["finish_reason"] == "length")


@dataclass(frozen=True)
class Command:
    """An agent as a model: it runs in an empty folder, reads the conversation on stdin and prints its reply."""

    line: str

    def __call__(self, messages: list[dict], seed: int) -> Reply:
        prompt = "\n\n".join(message["content"] for message in messages)
        with tempfile.TemporaryDirectory() as folder:
            return Reply(
                subprocess.check_output(self.line, shell=True, cwd=folder, input=prompt, text=True, timeout=_PATIENCE)
            )
