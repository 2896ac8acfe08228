"""Finding where a binary file differs from the baseline's by more than the baseline's own runs differ."""

import gzip
import io
import zlib
from collections.abc import Sequence

import numpy as np

from ramet.behaviour.outputs.text import Mismatch
from ramet.behaviour.outputs.tokens import Rules
from ramet.records import limits

_FIELD_BYTES = 8
"""Of a number or date that varies, some bytes stay the same by chance."""
_SHOWN_BYTES = 12


def is_binary(content: bytes) -> bool:
    return b"\0" in content


def unzipped(content: bytes) -> bytes:
    """The content of a gzip file, whose header holds the time of writing. Anything else as it is."""
    if not content.startswith(b"\x1f\x8b"):
        return content
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(content)) as file:
            return file.read(8 * limits.MEGABYTE)
    except (OSError, EOFError, zlib.error):
        return content


def compare_binary(references: Sequence[bytes], found: bytes, rules: Rules) -> Mismatch | None:
    """`references` are the files of the baseline's runs, which must be equally long."""
    first = references[0]
    if found in references or _are_close_arrays(first, found, rules):
        return None
    ours = np.frombuffer(first, np.uint8)
    varies = np.zeros(len(first), bool)
    for other in references[1:]:
        varies |= ours != np.frombuffer(other, np.uint8)
    if len(found) != len(first):
        if varies.any():  # what varies may be a number in digits
            return None
        return Mismatch(f"{len(first)} bytes", f"{len(found)} bytes", may_be_timing=True)
    near = np.convolve(varies, np.ones(2 * _FIELD_BYTES + 1, bool))[_FIELD_BYTES:-_FIELD_BYTES]
    differing = np.flatnonzero((ours != np.frombuffer(found, np.uint8)) & ~near)
    if not len(differing):
        return None
    offset = int(differing[0])
    return Mismatch(_excerpt(first, offset), _excerpt(found, offset), may_be_timing=True)


def _are_close_arrays(expected: bytes, found: bytes, rules: Rules) -> bool:
    """Whether both are NumPy files of floating-point numbers that are within the tolerance."""
    try:
        ours = np.lib.format.read_array(io.BytesIO(expected))
        theirs = np.lib.format.read_array(io.BytesIO(found))
    except (ValueError, MemoryError, SyntaxError):
        return False
    if ours.dtype.kind not in "fc" or (ours.dtype, ours.shape) != (theirs.dtype, theirs.shape):
        return False
    return bool(np.allclose(theirs, ours, rtol=rules.tolerance, atol=rules.near_zero, equal_nan=True))


def _excerpt(content: bytes, offset: int) -> str:
    return f"from byte {offset}: {content[offset : offset + _SHOWN_BYTES].hex(' ')}"
