"""Keeping the machine from going to sleep while a run is live."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_DELAY_SECONDS = 3
"""A run that ends sooner need not load the library."""


@contextmanager
def kept_awake() -> Iterator[None]:
    """Ask the system not to sleep for the length of the block. A machine without a desktop has nobody to ask."""
    over = threading.Event()

    def hold() -> None:
        if over.wait(_DELAY_SECONDS):
            return
        with suppress(Exception):  # a run survives sleep, so no fault here is worth a word
            from wakepy import keep

            with keep.running(on_fail="pass"):
                over.wait()

    # A thread, so that a desktop which does not answer cannot hold up the run.
    thread = threading.Thread(target=hold, name="keep-awake", daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join(1)
