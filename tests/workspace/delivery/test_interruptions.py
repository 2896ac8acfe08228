"""An error or a signal at each file operation of `apply` and `export`, on random trees."""

import errno
import os
import random
import shutil
import signal
import subprocess
from contextlib import contextmanager
from functools import cache, partial
from itertools import count

import pytest

from ramet.records.errors import SetupError
from ramet.workspace.delivery.apply import apply_to_working_tree, refuse_after_killed_apply
from ramet.workspace.delivery.export import export_folder
from support.trees import contents, stored_pair

FILE_OPERATIONS = ("open", "write", "fsync", "mkdir", "rmdir", "replace", "link", "symlink", "unlink", "chmod", "utime")


@pytest.fixture(autouse=True)
def usual_umask():
    earlier = os.umask(0o022)
    yield
    os.umask(earlier)


@contextmanager
def mishap_at(number, mishap):
    """The nth file operation is preceded by the mishap. Yields a list that says whether it came to that."""
    counter = count()
    happened = []

    def intercept(real, *arguments, **options):
        if next(counter) == number:
            happened.append(True)
            mishap()
        return real(*arguments, **options)

    with pytest.MonkeyPatch.context() as patch:
        for name in FILE_OPERATIONS:
            patch.setattr(os, name, partial(intercept, getattr(os, name)))
        yield happened


def disk_error():
    raise OSError(errno.EIO, os.strerror(errno.EIO))


def attempt(action, number, mishap):
    """Returns whether the mishap happened, and how the action ended."""
    with mishap_at(number, mishap) as happened:
        try:
            action()
        except (SetupError, KeyboardInterrupt):
            return bool(happened), "refused"
    return bool(happened), "done"


def attempt_with(mishap, action, number):
    """A signal that may be fatal is sent to a child process."""
    if callable(mishap):
        return attempt(action, number, mishap)
    endings = [(False, "done"), (True, "done"), (True, "refused")]
    if (child := os.fork()) == 0:
        try:
            os._exit(endings.index(attempt(action, number, partial(signal.raise_signal, mishap))))
        finally:
            os._exit(len(endings))
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status < 0:
        return True, "killed" if status == -signal.SIGKILL else "refused"
    return endings[status]


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


every_mishap = pytest.mark.parametrize("mishap", [disk_error, ctrl_c, signal.SIGTERM, signal.SIGKILL])


@pytest.mark.parametrize(
    ("seed", "mishap"),
    [(0, signal.SIGKILL), (1, signal.SIGTERM), (3, disk_error), (5, ctrl_c)],
)
def test_apply_cut_off_at_any_step_leaves_all_or_nothing(tmp_path, seed, mishap):
    store, old, new = stored_pair(random.Random(seed), tmp_path)
    untouched, updated = contents(tmp_path / "old"), contents(tmp_path / "new")
    top = tmp_path / "top"
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    store.changes = cache(store.changes)  # or each of hundreds of tries would start git
    apply = partial(apply_to_working_tree, top, store, old, new)
    endings = set()

    for number in count():
        shutil.copytree(tmp_path / "old", top, symlinks=True)
        (top / ".ramet").mkdir()
        happened, ending = attempt_with(mishap, apply, number)
        endings.add(ending)
        found = contents(top, without=[".ramet"])
        if ending != "killed":
            assert found == (updated if ending == "done" else untouched)
        elif found not in (untouched, updated):
            with pytest.raises(SetupError, match="killed halfway"):
                refuse_after_killed_apply(top)
            attempt_with(mishap, apply, number // 3)  # the undoing may be cut off too

        if found != updated or contents(top / ".ramet") or not happened:
            apply()
        assert contents(top, without=[".ramet"]) == updated and contents(top / ".ramet") == {}
        shutil.rmtree(top)
        if not happened:
            break
    assert len(endings) == 2


@every_mishap
@pytest.mark.parametrize("name", ["", "new/folder"])
def test_export_cut_off_at_any_step_leaves_all_or_nothing(tmp_path, name, mishap):
    stored_pair(random.Random(0), tmp_path)
    whole = contents(tmp_path / "new")
    place = tmp_path / "place"

    def fill(draft):
        for entry in (tmp_path / "copy").iterdir():
            entry.replace(draft / entry.name)

    def export():
        shutil.rmtree(tmp_path / "copy", ignore_errors=True)
        shutil.copytree(tmp_path / "new", tmp_path / "copy", symlinks=True)
        return partial(export_folder, place / name, fill)

    for number in count():
        place.mkdir()
        happened, ending = attempt_with(mishap, export(), number)
        if ending == "refused":
            assert contents(place) == {}
        elif ending == "killed":
            assert not name or not (place / "new").exists() or contents(place / name) == whole
            attempt(export(), -1, disk_error)
        if ending != "refused":
            leftovers = [path.name for path in place.glob(".ramet-export-*")]
            assert contents(place / name, without=leftovers) == whole
        shutil.rmtree(place)
        if not happened:
            assert leftovers == []
            break
