"""The commands that hand a candidate's files to the user."""

import sys
from functools import partial
from pathlib import Path

from ramet.records.errors import SetupError
from ramet.ui.inspecting import find_run
from ramet.ui.output import emit, some, text
from ramet.views.lookup import tree_to_hand_over
from ramet.views.next_steps import command
from ramet.workspace.delivery.apply import apply_to_working_tree
from ramet.workspace.delivery.export import export_folder
from ramet.workspace.git.store import Store

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan", "d": "bold"}


def diff(id: str | None, run_id: str | None, as_json: bool) -> None:
    run = find_run(run_id)[1]
    state = run.state()
    candidate, tree, proven = tree_to_hand_over(state, id)
    patch = Store(run.store).patch(state.origin.tree, tree)
    if not as_json and not sys.stdout.isatty():
        sys.stdout.buffer.write(patch)  # byte for byte, so that `git apply` takes it
        return
    content = patch.decode(errors="replace")
    lines = (text(line.removesuffix("\r"), _DIFF_STYLES.get(line[:1], "")) for line in content.split("\n")[:-1])
    emit({"candidate": candidate.id, "proven": proven, "diff": content}, lines, as_json)


def apply(id: str | None, run_id: str | None, as_json: bool) -> None:
    home, run = find_run(run_id)
    state = run.state()
    candidate, tree, proven = tree_to_hand_over(state, id)
    if id is None and not proven:
        again = command(f"apply {candidate.id}", run_id)
        raise SetupError(f"Run {run.id} has no proven result.", f"To take its leader all the same, run `{again}`.")
    if candidate.outcome.status == "rejected-scope":
        read = command(f"diff {candidate.id}", run_id)
        raise SetupError(
            f"{candidate.id} is out of scope: {candidate.outcome.reason}.",
            f"Read it with `{read}`, and pipe that to `git apply` if you do want it.",
        )
    files = apply_to_working_tree(home.path.parent, Store(run.store), state.origin.tree, tree)
    lines = [text("Your files already have it.")]
    if files:
        lines = [text(f"Applied {candidate.id} to {some(files)}. Nothing is staged.")]
    if not proven:
        lines.append(text(f"warning: {candidate.id} is not proven better.", "yellow"))
    emit({"candidate": candidate.id, "proven": proven, "files": files}, lines, as_json)


def export(id: str, folder: Path, run_id: str | None, as_json: bool) -> None:
    run = find_run(run_id)[1]
    candidate, tree, proven = tree_to_hand_over(run.state(), id)
    export_folder(folder, partial(Store(run.store).export, tree))
    document = {"candidate": candidate.id, "proven": proven, "folder": str(folder.resolve())}
    emit(document, [text(f"Copied {candidate.id} to {folder}, without private and git-ignored files.")], as_json)
