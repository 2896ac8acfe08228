"""Git's loose objects, for the steps of every proposal that would cost more to start git for than to do."""

import hashlib
import uuid
import zlib
from pathlib import Path
from typing import Literal

from ramet.workspace.files import write_new

Kind = Literal["blob", "tree", "commit"]


def read(objects: Path, kind: Kind, id: str) -> bytes | None:
    """None unless it lies there, whole and unpacked."""
    try:
        header, _, content = zlib.decompress((objects / f"{id[:2]}/{id[2:]}").read_bytes()).partition(b"\0")
    except (OSError, zlib.error):
        return None
    return content if header == _header(kind, content) else None


def write(objects: Path, kind: Kind, content: bytes) -> str:
    data = _header(kind, content) + b"\0" + content
    id = hashlib.sha1(data, usedforsecurity=False).hexdigest()
    if not (path := objects / f"{id[:2]}/{id[2:]}").exists():
        path.parent.mkdir(exist_ok=True)
        draft = path.with_name(f"tmp_obj_{uuid.uuid4().hex}")
        write_new(draft, zlib.compress(data, 1))
        draft.replace(path)
    return id


def _header(kind: Kind, content: bytes) -> bytes:
    return f"{kind} {len(content)}".encode()
