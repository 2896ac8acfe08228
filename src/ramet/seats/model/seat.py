"""The `model` seat, which asks a model API for edits and applies them to the workspace."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from threading import Event
from typing import Any

from ramet.briefing.brief import OWN_PART
from ramet.config.seat import SeatConfig
from ramet.records.errors import SetupError
from ramet.records.seat import Authored, Brief, SeatInfo, SeatWorkspace, TakesChanges, Usage
from ramet.replies.blocks import read_edits
from ramet.replies.reasoning import CUT_SHORT, read_answer
from ramet.seats.kind import SeatKind
from ramet.seats.model.completion import Completion, ModelFault
from ramet.seats.model.context import gather
from ramet.seats.model.edits import edited_files
from ramet.seats.model.endings import MORE_ROOM
from ramet.seats.model.files import writable, write_sources
from ramet.seats.model.one_function.choice import choose
from ramet.seats.model.one_function.outcome import finished, nothing_to_choose, take_if_sound
from ramet.seats.model.one_function.prompt import prompt_for
from ramet.seats.model.record import describe, note, paid_in, save_reply, saved_replies
from ramet.seats.model.rendering import render
from ramet.seats.model.service import Service
from ramet.seats.model.settings import ModelSettings
from ramet.targets.source import EditError
from ramet.workspace.processes import clock

_TEMPLATES = "ramet.seats.model"
_NO_BLOCK = "The reply holds no SEARCH, FUNCTION or FILE block."
_FOR_THE_USER = {
    _NO_BLOCK: f"{_NO_BLOCK} A small model may need `small = true`.",
    CUT_SHORT: f"It was cut off at the limit on tokens. {MORE_ROOM}",
}


class ModelSeat:
    """Asks a model for edit blocks and applies them. If they cannot be applied, it says why and asks again."""

    def __init__(self, config: SeatConfig) -> None:
        self._config = config
        self._settings = config.settings(ModelSettings)

    @cached_property
    def _service(self) -> Service:
        return Service(self._settings, self._config)

    def launch(self) -> SeatInfo:
        settings = self._settings
        rate = self._service.billing.cost(Usage(input=1000, output=1000))
        if rate is None and self._config.max_usd is not None:
            raise SetupError(
                f"{self._config.where} cannot honour `max_usd`: the price of {settings.model} is not known.",
                "Add price = {input = …, output = …} in dollars per million tokens, or remove `max_usd`.",
            )
        info = SeatInfo(
            version=f"{settings.sdk} {version(settings.sdk)}",
            model=settings.model,
            billing="api-key" if settings.env else "unknown",
            priced=rate is not None,
            works_on="one-function" if settings.small else "anything",
        )
        return replace(info, billing="free") if rate == 0 else info

    def complete(self, prompt: str, cancel: Event, timeout: float, usd: float | None = None) -> Completion:
        caps = [cap for cap in (usd, self._config.max_usd) if cap is not None]
        return self._service.ask([prompt], min(caps, default=None), cancel, clock.now() + timeout)

    def author(self, brief: Brief, workspace: SeatWorkspace) -> Authored:
        if self._settings.small:
            return self._rewrite_a_function(brief, workspace)
        return self._edit_files(brief, workspace)

    def salvage(self, folder: Path) -> Usage | None:
        return paid_in(folder)

    def _edit_files(self, brief: Brief, workspace: SeatWorkspace) -> Authored:
        context = gather(brief, workspace, self._settings.context_chars)
        # All of a seat's tickets share the start of the brief, and those with one parent also share its files.
        start, heading, own = brief.text.partition(OWN_PART)
        files = render(_TEMPLATES, "files.md.j2", context=context)
        shared = [self._service.blank(f"{piece.strip()}\n\n") for piece in (start, files) if piece.strip()]
        task = render(_TEMPLATES, "task.md.j2", own=heading + own, several=brief.takes_several)
        turns = ["".join(shared) + self._service.blank(task)]
        deadline = clock.now() + workspace.timeout
        saved = saved_replies(workspace.folder)
        used = Usage()
        reason = ""
        for turn in range(1, self._settings.max_turns + 1):
            note(workspace.folder, "Ramet", turns[-1])
            try:
                reply = saved.pop(0) if saved else self._ask(turns, turn, used, workspace, deadline, shared)
            except ModelFault as fault:
                return self._faulted(fault, used, reason)
            used += reply.usage
            note(workspace.folder, f"{self._settings.model}, turn {turn} ({describe(reply.usage)})", reply.text)
            try:
                return replace(_apply(reply, turns[0], workspace), usage=used)
            except EditError as error:
                reason = self._service.blank(str(error))
            turns += [_as_turn(reply, turns[0]), render(_TEMPLATES, "retry.md.j2", reason=reason)]
        note(workspace.folder, "No turns are left", reason)
        why = f"The model's last reply could not be applied. {_FOR_THE_USER.get(reason, reason)}"
        return Authored("failed", error=why, usage=used)

    def _rewrite_a_function(self, brief: Brief, workspace: SeatWorkspace) -> Authored:
        """Ask a small model for one function. It cannot correct its own reply, so each turn starts afresh."""
        if (choice := choose(brief, workspace)) is None:
            return nothing_to_choose(brief, "a `small` model")
        prompt = prompt_for(brief, choice)
        deadline = clock.now() + workspace.timeout
        prompt = replace(prompt, turns=tuple(map(self._service.blank, prompt.turns)))
        prompt.record(workspace.folder, choice)
        saved = saved_replies(workspace.folder)
        used = Usage()
        for turn in range(1, self._settings.max_turns + 1):
            try:
                reply = saved.pop(0) if saved else self._ask(prompt.turns, turn, used, workspace, deadline)
            except ModelFault as fault:
                failed = self._faulted(fault, used, "No rewrite so far was usable." if turn > 1 else "")
                return replace(failed, focus=choice.focus)
            used += reply.usage
            if take_if_sound(reply, prompt.turns[-1], choice, brief, workspace):
                return finished(choice, True, used)
        return finished(choice, False, used)

    def _ask(
        self,
        turns: Sequence[str],
        turn: int,
        used: Usage,
        workspace: SeatWorkspace,
        deadline: float,
        shared: Sequence[str] = (),
    ) -> Completion:
        cap = self._config.max_usd
        left = None if cap is None else cap - (used.usd or 0)
        try:
            reply = self._service.ask(turns, left, workspace.cancel, deadline, shared)
        except ModelFault as fault:
            note(workspace.folder, f"No reply ({fault.status})", str(fault))
            raise
        save_reply(workspace.folder, turn, reply)
        return reply

    def _faulted(self, fault: ModelFault, used: Usage, reason: str) -> Authored:
        if reason and fault.status == "denied":
            # The first request succeeded, so the seat's settings are right and this conversation has outgrown a limit.
            return Authored("failed", error=f"{reason}\n{fault}", usage=used + fault.usage)
        return fault.ends_call(used + fault.usage)


def _apply(reply: Completion, prompt: str, workspace: SeatWorkspace) -> Authored:
    """Apply the reply's edit blocks to the workspace, and hand in each change but the last. Raises EditError."""
    edits = read_edits(reply.answer(prompt))
    if not edits.blocks:
        raise EditError(_NO_BLOCK)
    root = workspace.root
    editable = set(workspace.editable())
    whole = edited_files(edits.blocks, root, editable)
    writable(root, whole)
    # Every stage is worked out from the files as they were, before any of them is written.
    stages = {}
    for end, _ in edits.further:
        with suppress(EditError):  # blocks that do not stand alone stay with the next change
            stages[end] = edited_files(edits.blocks[:end], root, editable)
    summary = edits.summary
    for end, next_summary in edits.further:
        is_handed_in = False
        if end in stages and isinstance(workspace, TakesChanges):
            write_sources(root, stages[end])
            is_handed_in = workspace.hand_in(summary or "(no summary)") is None
        summary = next_summary if is_handed_in else f"{summary}; {next_summary}"
    write_sources(root, whole)
    return Authored(summary=summary, ideas=edits.ideas)


def _as_turn(reply: Completion, prompt: str) -> str:
    """A reply without its reasoning, for the conversation's history. Some chat templates reject reasoning there."""
    try:
        return read_answer(reply.text, prompt).strip() or "(nothing)"
    except EditError:
        return "(no answer)"


def _init_keys(table: Mapping[str, Any]) -> dict[str, Any]:
    """Guess the API and its key's variable from the model's name, unless the table names a server."""
    if "base_url" in table or "cloud" in table:
        return {}
    if table.get("model", "").startswith("claude"):
        return {"api": "anthropic", "env": ["ANTHROPIC_API_KEY"]}
    return {"env": ["OPENAI_API_KEY"]}


KIND = SeatKind(
    lambda config, project, advisors: ModelSeat(config),
    ModelSettings,
    is_advisor=True,
    advises_by_default=True,
    skill_folders=(),
    init_keys=_init_keys,
)
