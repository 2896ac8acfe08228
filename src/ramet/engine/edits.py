"""What a seat left in its workspace, kept beside the call's receipt so that a crash cannot lose it."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from ramet.engine.site import Site
from ramet.records import limits
from ramet.workspace.files import read_regular, remove, write_atomically
from ramet.workspace.patterns import ACTIVATION_FILE
from ramet.workspace.process import read_receipt
from ramet.workspace.workspace import Unstorable, Workspace

CLAIM = "claim"
"""A file beside a workspace, which names the receipt of the call that is at work in it."""


@dataclass(frozen=True)
class Edits:
    tree: str | None
    unstorable: str | None
    activation: str | None


def collect(site: Site, workspace: Workspace, receipt: Path) -> Edits:
    """They are saved before the workspace can go to another call."""
    written = read_regular(workspace.root / site.baseline.project / ACTIVATION_FILE, limits.MEGABYTE)
    sign = None if written is None else written.decode(errors="replace")
    try:
        edits = Edits(workspace.snapshot(), None, sign)
    except Unstorable as error:
        edits = Edits(None, str(error), sign)
    if read_receipt(receipt):
        write_atomically(_saved(receipt), json.dumps(asdict(edits)).encode())
    return edits


def rescued(receipt: Path) -> Edits | None:
    """Those of a call that had finished before a crash. A receipt without them is void."""
    if read_receipt(receipt) and _saved(receipt).exists():
        return Edits(**json.loads(_saved(receipt).read_bytes()))
    receipt.unlink(missing_ok=True)
    return None


def rescue_edits(site: Site) -> None:
    """After a crash, store the edits of each seat that had finished, before its workspace is reused."""
    for claim in site.authors.folder.glob(f"*/{CLAIM}"):
        receipt = site.receipts / claim.read_text()
        if receipt.is_file() and read_receipt(receipt) and not _saved(receipt).exists():
            collect(site, Workspace(claim.parent, site.authors.layout), receipt)
    remove(site.authors.folder)
    remove(site.benches.folder)


def _saved(receipt: Path) -> Path:
    return receipt.with_name(receipt.name + ".edits")
