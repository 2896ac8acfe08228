import os
import shutil
from itertools import count

import pytest

from ramet.config.seat import SeatConfig
from ramet.seats import load_seats
from support.agent_fakes import FAKES, PlainStudio, install, log_in
from support.agent_namespace import Namespace
from support.model_studio import brief

_TOOLS = ("bash", "sh", "cat", "dirname", "env", "mkdir", "mv", "sleep", "tee", "wc")


class Bench:
    """Calls seats in the test's own process, which has a scratch HOME and no agents on its path but stand-ins."""

    def __init__(self, folder):
        self.folder, self.home, self.bin = folder, folder / "home", folder / "bin"
        self._numbers = count()
        for made in (self.home, self.bin):
            made.mkdir()
        for tool in _TOOLS:
            (self.bin / tool).symlink_to(shutil.which(tool))

    def load(self, kind, **settings):
        given = {"kind": kind, **dict(FAKES[kind].settings), **settings}
        config = SeatConfig.model_validate({key: value for key, value in given.items() if value is not None})
        return load_seats([config], self.folder)[kind]

    def seat(self, kind, script="", **settings):
        """A seat whose agent is installed and logged in."""
        fake = FAKES[kind]
        install(self.bin, fake, script)
        if fake.login and not (self.home / fake.login).exists():
            log_in(self.home, fake)
        return self.load(kind, **settings)

    def studio(self, **fields):
        self.last = PlainStudio(self.folder / f"call{next(self._numbers)}", **fields)
        return self.last

    def call(self, kind, script, text="THE BRIEF", **settings):
        return self.seat(kind, script, **settings).author(brief(text=text), self.studio())


@pytest.fixture
def namespace():
    with Namespace() as made:
        yield made


@pytest.fixture
def bench(tmp_path, monkeypatch):
    made = Bench(tmp_path)
    for name in list(os.environ):
        if not name.startswith("PYTEST"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(made.home))
    monkeypatch.setenv("PATH", str(made.bin))
    return made
