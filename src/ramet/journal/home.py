"""The `.ramet/` folder: the paths of each run's files, and the lock that allows one live run at a time."""

import fcntl
import json
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ramet.records.errors import SetupError

if TYPE_CHECKING:
    from ramet.journal.state import RunState

_PARTS = "dimensions"


@dataclass(frozen=True)
class RunFolder:
    """The paths of one run, or of one dimension of a run."""

    path: Path

    @property
    def id(self) -> str:
        if self.whole == self:
            return self.path.name
        return f"{self.whole.id}/{self.path.name}"

    @property
    def whole(self) -> "RunFolder":
        """The parent run's folder if this is a dimension's, and otherwise this folder."""
        if self.path.parent.name == _PARTS:
            return RunFolder(self.path.parent.parent)
        return self

    @property
    def top(self) -> Path:
        return next(folder for folder in self.whole.path.parents if folder.name == ".ramet").parent

    @property
    def journal(self) -> Path:
        return self.path / "journal.sqlite"

    @property
    def store(self) -> Path:
        return self.whole.path / "store.git"

    @property
    def work(self) -> Path:
        """Workspaces and whatever else only a live or crashed run needs."""
        return self.path / "work"

    @property
    def pid_files(self) -> Path:
        """The folder with a file for each running child, by which a later process ends those that survive a crash."""
        return self.work / "badges"

    @property
    def live(self) -> Path:
        return self.path / "live.json"

    @property
    def marker(self) -> Path:
        """An empty `.git` folder. It makes `git clean` and `git stash` skip the run as a nested repository."""
        return self.whole.path / ".git"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Take the run's own lock, which marks it as live even if `git clean` removes `.ramet/lock`."""
        with (self.marker / "lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def is_locked(self) -> bool:
        with suppress(OSError), (self.marker / "lock").open() as lock:
            return not _try_lock(lock.fileno(), fcntl.LOCK_SH)
        return False

    def restore_folders(self) -> None:
        """Make the empty folders that the run's git store needs, since `git stash pop` and some copies lose them."""
        with suppress(OSError):
            for name in ("refs", "objects"):
                (self.store / name).mkdir(exist_ok=True)

    def job(self, job: str) -> Path:
        return self.path / "jobs" / job

    def memory(self, project: str) -> Path:
        folder = self.top / ".ramet/memory" / project
        return folder if self.whole == self else folder / _PARTS / self.path.name

    def part(self, dimension: str) -> "RunFolder":
        return RunFolder(self.path / _PARTS / dimension)

    def with_parts(self) -> list["RunFolder"]:
        return [self, *map(RunFolder, sorted((self.path / _PARTS).glob("*")))]

    def state(self) -> "RunState":
        # Imported late, since `ramet status` can often answer without them.
        from ramet.journal.log import Journal
        from ramet.journal.state import RunState

        with closing(Journal(self.journal)) as journal:
            return RunState.fold(journal.read())

    def last_activity(self) -> dict[str, Any]:
        """Read `live.json`, in which the run's process reports its current activity. Empty if it is unreadable."""
        try:
            return dict(json.loads(self.live.read_bytes()))
        except (OSError, ValueError):
            return {}


class Home:
    """A repository's `.ramet/` folder, which contains all of its runs."""

    def __init__(self, top: Path) -> None:
        self.path = top / ".ramet"
        self.runs_path = self.path / "runs"
        self.ignore_file = self.path / ".gitignore"
        self.memory_marker = self.path / "memory/.git"
        """An empty `.git` folder. It makes `git clean` and `git stash` skip the memory folder."""
        self._lock = self.path / "lock"

    def runs(self) -> list[RunFolder]:
        """List the runs, oldest first. A folder without a journal is left by a failed start, and is not a run."""
        return [RunFolder(journal.parent) for journal in sorted(self.runs_path.glob("*/journal.sqlite"))]

    def hide_from_git(self) -> None:
        """Make git ignore this folder, and keep `git stash --all` from converting line endings in it."""
        rules = {self.ignore_file: "*\n", self.path / ".gitattributes": "* -text -filter -ident\n"}
        for file, rule in rules.items():
            if not file.exists() or not file.stat().st_size:
                file.write_text(rule)

    def new_run(self) -> RunFolder:
        now = time.time()
        # The fraction keeps runs of the same second in order.
        name = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime(now))}-{int(now % 1 * 256):02x}{secrets.token_hex(1)}"
        return RunFolder(self.runs_path / name)

    def trial_run(self) -> RunFolder:
        """The folder for the run that `ramet doctor` makes, which is never listed."""
        return RunFolder(self.path / "doctor")

    def is_latest(self, id: str) -> bool:
        """Whether a command that names no run would use this one."""
        return id in [run.id for run in self.runs()[-1:]]

    def find(self, id: str | None) -> RunFolder:
        runs = self.runs()
        if not runs:
            raise SetupError(
                "This repository has no run yet, or its `.ramet` folder was removed, as by `git clean -x`.",
                "Start one with `ramet run`. After `git stash --all`, `git stash pop` brings the runs back. "
                "Delivered branches stay either way: `git branch --list 'ramet*'`.",
            )
        parts = [part for run in runs for part in run.with_parts() if part.journal.exists()] if id else runs
        if found := [run for run in parts if id is None or run.id == id.removeprefix("ramet/").removeprefix("ramet-")]:
            found[-1].restore_folders()
            return found[-1]
        raise SetupError(f"There is no run {id!r}.", f"Use one of: {', '.join(run.id for run in runs[-10:])}.")

    @contextmanager
    def locked(self) -> Iterator[None]:
        if not self._lock.exists() and any(run.is_locked() for run in self.runs()):
            raise _already_running([])
        try:
            self.path.mkdir(exist_ok=True)
            self.hide_from_git()
            lock = self._lock.open("a")
        except OSError as error:
            raise SetupError(
                f"{self.path} cannot be written: {error.strerror}.", "Ramet keeps its runs there; make room for it."
            ) from None
        with lock:
            patience = time.monotonic() + 0.5  # a `status` holds the lock for an instant
            while not _try_lock(lock.fileno(), fcntl.LOCK_EX):
                if time.monotonic() > patience:
                    raise _already_running(self._lock.read_text().split())
                time.sleep(0.02)
            if any(run.is_locked() for run in self.runs()):  # `git stash pop` has put a copy of the lock here
                raise _already_running([])
            self._sign(str(os.getpid()))
            yield

    def mark_live(self, run: RunFolder) -> None:
        self._sign(f"{os.getpid()} {run.id}")

    def _sign(self, holder: str) -> None:
        with suppress(OSError):  # on a full disk, `clean` must still get the lock
            self._lock.write_text(holder)

    def is_live(self, run: RunFolder) -> bool:
        if run.is_locked():
            return True
        with suppress(OSError), self._lock.open() as lock:
            return not _try_lock(lock.fileno(), fcntl.LOCK_SH) and run.whole.id in lock.read().split()
        return False


def _already_running(holder: list[str]) -> SetupError:
    which = f" (process {holder[0]})" if holder else ""
    return SetupError(
        f"Another Ramet is already running in this repository{which}.",
        "Watch it with `ramet status`, or stop it first with Ctrl-C.",
    )


def _try_lock(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
