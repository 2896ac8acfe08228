"""Ending an agent early."""

import os
from collections.abc import Sequence
from pathlib import Path

# After `exec`, $$ is the agent's process id. The signal has to come from inside the sandbox.
_STOPPABLE = '(read _ < "$0" && kill $$ && sleep 2 && kill -9 $$) > /dev/null 2>&1 & exec "$@"'


class KillSwitch:
    """Stops an agent through a named pipe, so that its call still finishes and is recorded like any other."""

    def __init__(self, folder: Path) -> None:
        self.pulled = False
        self._path = folder / "brake"
        self._pipe = named_pipe(self._path)

    def wrap(self, argv: Sequence[str]) -> list[str]:
        """Wrap a command so that this object can stop it."""
        return ["/bin/sh", "-c", _STOPPABLE, str(self._path), *argv]

    def pull(self) -> None:
        if not self.pulled:
            self.pulled = True
            os.write(self._pipe, b"\n")

    def close(self) -> None:
        os.close(self._pipe)


def named_pipe(path: Path) -> int:
    """Create a named pipe and open both its ends, so that neither side blocks until the other arrives."""
    os.mkfifo(path, 0o600)
    return os.open(path, os.O_RDWR | os.O_NONBLOCK)
