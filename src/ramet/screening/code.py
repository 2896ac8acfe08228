"""The screens that parse a change: for syntax errors, formatting-only differences, and edits outside the target."""

import hashlib
from collections.abc import Iterator

from ramet.records.baseline import EXECUTABLE, REGULAR, FileChange
from ramet.records.outcome import Rejection
from ramet.records.screen import Change
from ramet.records.target import Place
from ramet.records.ticket import UNCHANGED_SHAPE
from ramet.targets.confinement import change_outside
from ramet.targets.languages import PYTHON, language_of
from ramet.targets.shape import shape_of
from ramet.targets.source import Source
from ramet.targets.syntax import parse, syntax_error

_LARGEST_PARSED = 1_000_000


def bad_syntax(change: Change, *, compiled: bool) -> Rejection | None:
    """Reject a new syntax error. With `compiled`, C and C++ are left to the build, which knows their macros."""
    for _, before, after in _code(change):
        assert after.language
        if compiled and after.language.name in ("c", "cpp"):
            continue
        error = syntax_error(after, before)
        # The project may use newer Python syntax than Ramet's interpreter knows, so tree-sitter must reject it too.
        newer = after.language is PYTHON and error and "syntax" in error and not parse(after).has_error
        if error and not newer:
            return Rejection("rejected-check", "syntax", f"{after.path} has a syntax error at {error}")
    return None


def shape(change: Change) -> str:
    """A hash that is equal for two changes which differ only in the formatting or comments of code."""
    parts = {file.path: f"{file.new_mode} {file.new_blob}" for file in change.files}
    for file, before, after in _code(change):
        if (form := shape_of(after)) is not None:
            parts[file.path] = f"{file.new_mode} {form}"
            if before and file.old_mode == file.new_mode and shape_of(before) == form:
                del parts[file.path]
    if not parts:
        return UNCHANGED_SHAPE
    return f"shape-{hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]}"


def off_target(change: Change, project: str, place: Place, original: Source | None) -> Rejection | None:
    """Reject a change that goes beyond the file or function that its ticket was given."""
    reason = None
    if others := [file.path for file in change.files if file.path != project + place.file]:
        reason = f"it changes {others[0]}, and its target is {place}"
    elif change.files[0].deleted:
        reason = f"it removes {place.file}"
    elif place.function:
        before, after = (Source.decode(place.file, content) for content in change.contents[0])
        reason = "it is not text"
        if before and after:
            reason = change_outside(place.function, before, after, original)
    return Rejection("rejected-scope", "target", reason) if reason else None


def _code(change: Change) -> Iterator[tuple[FileChange, Source | None, Source]]:
    """Each changed file in a known language, with its source before and after."""
    for file, (old, new) in zip(change.files, change.contents, strict=True):
        is_code = language_of(file.path) and file.new_mode in (REGULAR, EXECUTABLE) and len(new) <= _LARGEST_PARSED
        if is_code and (after := Source.decode(file.path, new)):
            yield file, None if file.added else Source.decode(file.path, old), after
