"""Git's loose objects, for the two steps of every proposal that would cost more to start git for than to do."""

import hashlib
import uuid
import zlib
from pathlib import Path


def read_blob(objects: Path, id: str) -> bytes | None:
    """None unless it lies there, whole and unpacked."""
    try:
        header, _, content = zlib.decompress((objects / id[:2] / id[2:]).read_bytes()).partition(b"\0")
    except (OSError, zlib.error):
        return None
    return content if header == b"blob %d" % len(content) else None


def write_commit(objects: Path, body: bytes) -> str:
    data = b"commit %d\0%s" % (len(body), body)
    id = hashlib.sha1(data, usedforsecurity=False).hexdigest()
    if not (path := objects / id[:2] / id[2:]).exists():
        path.parent.mkdir(exist_ok=True)
        draft = path.with_name(f"tmp_obj_{uuid.uuid4().hex}")
        draft.write_bytes(zlib.compress(data, 1))
        draft.replace(path)
    return id
