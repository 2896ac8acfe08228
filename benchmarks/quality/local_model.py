"""The embedded seat's default model, served by llama.cpp.

Ramet's own runtime is made for short prompts. On the peers' long ones it writes several times more slowly than
llama.cpp, which also keeps a prompt's beginning between calls.
"""

import socket
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmarks.environments import FOLDER
from benchmarks.quality.gguf import write_gguf
from benchmarks.quality.models import Model, Reply, Service
from ramet.seats.embedded.cache import fetch
from ramet.seats.embedded.seat import EmbeddedSettings

NAME = EmbeddedSettings().model
_TOKENS_PER_LANE = 2048
_SAMPLING = {"top_k": 40, "top_p": 1, "min_p": 0}
"""As in the embedded seat."""
_END_OF_CODE = "\n```\n\n"
"""This model goes on to explain its code at length, which no tool reads."""


@contextmanager
def serve(program: str, lanes: int, threads: int, settings: dict) -> Iterator[Callable[[int], Model]]:
    """Gives the model of each lane. A lane keeps its last prompt, so it should get runs that are alike."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --threads {threads} --parallel {lanes} --threads-http {lanes + 2}"
    options += f" --ctx-size {lanes * _TOKENS_PER_LANE} --no-kv-unified --flash-attn off --cache-ram 0"
    command = [program, "--model", _weights(), "--offline", "--no-jinja", *options.split()]
    url = f"http://127.0.0.1:{port}/v1"
    with (FOLDER / "llama-server.log").open("a") as log, subprocess.Popen(command, stdout=log, stderr=log) as server:
        try:
            _await(server, url)
            settings = settings | _SAMPLING | {"stop": [_END_OF_CODE]}
            yield lambda lane: _closing_its_code(Service(url, settings | {"id_slot": lane}))
        finally:
            server.kill()


def _weights() -> Path:
    checkpoint, file = fetch(NAME, Path.cwd()), FOLDER / f"{Path(NAME).name}.gguf"
    if not file.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        write_gguf(checkpoint, file)
    return file


def _await(server: subprocess.Popen, url: str) -> None:
    while server.poll() is None:
        with suppress(OSError), urllib.request.urlopen(f"{url}/health"):
            return
        time.sleep(0.2)
    raise SystemExit(f"llama-server did not start. See {FOLDER / 'llama-server.log'}.")


def _closing_its_code(model: Model) -> Model:
    def write(messages: list[dict], seed: int) -> Reply:
        reply = model(messages, seed)
        # The server leaves out the text that it stopped at.
        return Reply(f"{reply.text.rstrip()}\n```") if reply.text.count("```") % 2 and not reply.cut_short else reply

    return write
