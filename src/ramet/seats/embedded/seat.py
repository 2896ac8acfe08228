"""The `embedded` seat, which rewrites one function at a time."""

import random
from collections import deque
from dataclasses import replace
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from threading import Event, Lock
from typing import TYPE_CHECKING

from pydantic import Field

from ramet.config.seat import SeatConfig, Text
from ramet.config.table import Table
from ramet.records.seat import Authored, Brief, SeatInfo, SeatWorkspace, Usage
from ramet.seats.embedded.request import SamplingRequest
from ramet.seats.extras import require_extra
from ramet.seats.kind import SeatKind
from ramet.seats.model.completion import Completion, ModelFault
from ramet.seats.model.one_function.choice import Choice, choose
from ramet.seats.model.one_function.outcome import finished, nothing_to_choose, take_if_sound
from ramet.seats.model.one_function.prompt import Prompt, prompt_for
from ramet.seats.prices import FREE
from ramet.workspace.processes import clock

if TYPE_CHECKING:
    from ramet.seats.embedded.runtime import Runtime

_ROUNDS = 2
"""The most batches of samples that one call generates while it looks for a usable rewrite."""
_TICKETS_REMEMBERED = 64
_COMPLETION_TOKENS = 512


class EmbeddedSettings(Table):
    """A small model that runs inside Ramet."""

    model: Text = Field(
        default="HuggingFaceTB/SmolLM2-360M-Instruct",
        description="Hugging Face name or folder of a Llama or Qwen2 model.",
    )
    temperature: float = Field(default=0.8, gt=0, le=2, description="Sampling temperature.")
    samples: int = Field(default=8, ge=1, le=32, description="Rewrites generated per batch.")
    threads: int | None = Field(
        default=None, ge=1, le=256, description="CPU threads. Default: half the cores, at most 4."
    )


class EmbeddedSeat:
    """Samples rewrites of a function from a local model, and keeps the first usable one."""

    def __init__(self, config: SeatConfig, project: Path) -> None:
        config.refuse("max_usd")
        self._settings = config.settings(EmbeddedSettings)
        self._config = config
        self._project = project
        self._loading = Lock()
        self._remembering = Lock()
        self._loaded: Runtime | None = None
        self._unused: dict[tuple[int, Prompt], deque[Completion]] = {}

    def launch(self) -> SeatInfo:
        self._runtime()
        return SeatInfo(f"ctranslate2 {version('ctranslate2')}", self._settings.model, "free", priced=True)

    def complete(self, prompt: str, cancel: Event, timeout: float, usd: float | None = None) -> Completion:
        request = SamplingRequest((prompt,), _COMPLETION_TOKENS, self._settings.temperature, random.getrandbits(32))
        return self._runtime().write(request, cancel, clock.now() + timeout)[0]

    def author(self, brief: Brief, workspace: SeatWorkspace) -> Authored:
        choice = choose(brief, workspace)
        if choice is None:
            return nothing_to_choose(brief, "the embedded model")
        prompt = prompt_for(brief, choice)
        deadline = clock.now() + workspace.timeout
        prompt.record(workspace.folder, choice)
        unused = self._unused_samples(brief.ticket, prompt)
        used = FREE
        seeds = random.Random(f"{brief.seed} {brief.attempt}")
        taken = _take_first_sound(unused, prompt, choice, brief, workspace)
        for _ in range(_ROUNDS):
            if taken:
                break
            try:
                unused += self._sample(prompt, seeds.getrandbits(32), workspace.cancel, deadline)
            except ModelFault as fault:
                return replace(fault.ends_call(used), focus=choice.focus)
            used = sum((sample.usage for sample in unused), used)
            taken = _take_first_sound(unused, prompt, choice, brief, workspace)
        return finished(choice, taken, used)

    def salvage(self, folder: Path) -> Usage | None:
        return FREE

    def _sample(self, prompt: Prompt, seed: int, cancel: Event, deadline: float) -> list[Completion]:
        runtime = self._runtime()
        settings = self._settings
        # Limit samples to a little over the original's length: longer ones are useless, and delay the whole batch.
        limit = runtime.count(prompt.code) * 5 // 4 + 60
        request = SamplingRequest(prompt.turns, limit, settings.temperature, seed, settings.samples, prompt.opening)
        return runtime.write(request, cancel, deadline)

    def _unused_samples(self, ticket: int, prompt: Prompt) -> deque[Completion]:
        """The samples left over from a ticket's last batch, which its next attempt uses first."""
        with self._remembering:
            if len(self._unused) > _TICKETS_REMEMBERED:
                del self._unused[next(iter(self._unused))]
            return self._unused.setdefault((ticket, prompt), deque())

    def _runtime(self) -> "Runtime":
        with self._loading:
            self._loaded = self._loaded or self._load()
            return self._loaded

    def _load(self) -> "Runtime":
        require_extra(self._config, "embedded", "ctranslate2", "huggingface_hub", "tokenizers")
        from ramet.seats.embedded.cache import converted, fetch
        from ramet.seats.embedded.runtime import Runtime

        checkpoint = fetch(self._settings.model, self._project)
        return Runtime(checkpoint, converted(checkpoint, self._settings.model), self._settings.threads)


def _take_first_sound(
    samples: deque[Completion], prompt: Prompt, choice: Choice, brief: Brief, workspace: SeatWorkspace
) -> bool:
    """Pop samples until one passes validation, and write it to the workspace. Returns whether one did."""
    while samples:
        sample = samples.popleft()
        code = prompt.opening.partition("\n")[2] + sample.text
        if take_if_sound(replace(sample, text=code), prompt.turns[-1], choice, brief, workspace):
            return True
    return False


KIND = SeatKind(
    lambda config, project, advisors: EmbeddedSeat(config, project),
    EmbeddedSettings,
    works_on="one-function",
    is_advisor=True,
    skill_folders=(),
    is_installed=lambda: find_spec("ctranslate2") is not None,
    init_keys=lambda table: {"attempts": 6},  # a small model needs many tries, and they are free
    uses_every_core=True,
)
