"""Compare Ramet's search with its peers', on the same tasks with the same model and number of calls."""

import argparse
import os
import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from benchmarks.quality import local_model
from benchmarks.quality.contest import Contest
from benchmarks.quality.models import Command, Model, Service
from benchmarks.quality.table import report
from benchmarks.quality.task import TASKS, Task
from benchmarks.quality.tools import TOOLS

_LOCAL_REPLY_TOKENS, _HOSTED_REPLY_TOKENS = 320, 4096


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality", description=__doc__)
    parser.add_argument("--results", type=Path, required=True, help="a JSONL file; runs already in it are kept")
    parser.add_argument("--tools", nargs="+", choices=TOOLS)
    parser.add_argument("--tasks", nargs="+", type=Path, default=TASKS, help="files like those in benchmarks/tasks")
    parser.add_argument("--seeds", type=int, default=5, help="0 only installs, and prints the table so far")
    parser.add_argument("--calls", type=int, default=4, help="model calls in each run")
    parser.add_argument("--temperature", type=float, default=0.8)
    parser.add_argument("--max-tokens", type=int, help="the longest reply")
    parser.add_argument("--at-once", type=int, default=12, help="runs in progress at one time")
    parser.add_argument("--llama-server", default="llama-server", help="the program that serves the embedded model")
    parser.add_argument("--threads", type=int, default=1, help="for that program")
    other = parser.add_mutually_exclusive_group()
    other.add_argument("--base-url", help="use this chat-completions service instead, with --model")
    other.add_argument("--command", help="use this agent instead; it reads a prompt on stdin and prints its reply")
    parser.add_argument("--model", help="the model's name at --base-url")
    parser.add_argument("--key-env", help="the variable that holds the service's key, which no tool sees")
    options = parser.parse_args()
    options.local = not (options.base_url or options.command)
    options.tools = options.tools or [name for name in TOOLS if options.local or name != "ramet-embedded"]
    if bool(options.base_url) != bool(options.model):
        parser.error("--base-url and --model go together")
    if options.key_env and not os.environ.get(options.key_env):
        parser.error(f"{options.key_env} is not set")
    if "ramet-embedded" in options.tools and not options.local:
        parser.error("the embedded seat cannot use another model")
    if options.local and not shutil.which(options.llama_server):
        parser.error("install llama.cpp, or give the path of its server with --llama-server")
    return options


def open_model(options: argparse.Namespace, lanes: int) -> AbstractContextManager[Callable[[int], Model]]:
    limit = options.max_tokens or (_LOCAL_REPLY_TOKENS if options.local else _HOSTED_REPLY_TOKENS)
    settings = {"temperature": options.temperature, "max_tokens": limit}
    if options.local:
        return local_model.serve(options.llama_server, lanes, options.threads, settings)
    if options.command:
        return nullcontext(lambda _: Command(options.command))
    key = os.environ[options.key_env] if options.key_env else None
    return nullcontext(lambda _: Service(options.base_url, settings | {"model": options.model}, key))


def main() -> None:
    options = read_options()
    name = options.model or options.command or local_model.NAME
    contest = Contest(options.results, name, options.calls, options.temperature, options.seeds)
    lanes = [(tool, Task.read(file)) for tool in options.tools for file in options.tasks]
    for tool in options.tools:
        TOOLS[tool].python()
    with open_model(options, len(lanes)) as model_of:
        failures = contest.hold(lanes, model_of, options.at_once)
    print(f"{name}, {options.calls} calls a run\n\n{report(contest.rows())}")
    if failures:
        raise SystemExit(f"{failures} runs failed and are not in the table. Start again to repeat them.")


if __name__ == "__main__":
    main()
