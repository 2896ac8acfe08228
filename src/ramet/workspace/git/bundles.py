"""Moving trees and commits from one store to another, as git bundles."""

import uuid
from collections.abc import Sequence
from dataclasses import replace

from ramet.workspace.git.command import git_version, settings
from ramet.workspace.git.store import Store

_FEWEST_TO_KEEP_PACKED = 100
"""Bundles with fewer objects are stored as loose objects, since many small packs slow git down."""


def pack(
    store: Store, trees: Sequence[str], commits: Sequence[str], known: Sequence[str], *, private: bool = False
) -> bytes:
    """Bundle the trees and commits, omitting the `known` commits that the receiver has. `known[0]` is the baseline."""
    git = store.private_git if private else store.git
    # A bundle needs a ref and may not be empty, so wrap each tree in a new commit.
    tip = list(commits or known[:1])
    name = uuid.uuid4().hex
    for tree in trees or [git.line("rev-parse", f"{commits[0]}^{{tree}}")]:
        tip = [store.commit(tree, [*known[:1], *tip], name, private=private)]
    ref = store.folder / "refs" / name
    ref.write_text(tip[0] + "\n")
    try:
        return git("bundle", "create", "--quiet", "-", f"refs/{name}", *(f"^{commit}" for commit in known))
    finally:
        ref.unlink()


def unpack(store: Store, bundle: bytes, *, private: bool = False) -> None:
    """Add a bundle's objects to the store."""
    git = store.private_git if private else store.git
    objects = bundle.partition(b"\n\n")[2]
    object_count = int.from_bytes(objects[8:12])  # from the pack's header
    if object_count < _FEWEST_TO_KEEP_PACKED:
        # Git fsyncs packs by default but not loose objects, and the journal is about to refer to these.
        fsync = "core.fsync=loose-object" if git_version() >= (2, 36) else "core.fsyncObjectFiles=true"
        replace(git, options=settings(fsync))("unpack-objects", "-q", stdin=objects)
    else:
        git("index-pack", "--stdin", "--fix-thin", stdin=objects)
