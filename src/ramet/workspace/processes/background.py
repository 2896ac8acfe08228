"""Running a function in the background, once or repeatedly."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from threading import Event, Thread
from typing import TypeVar

T = TypeVar("T")


def in_background(work: Callable[[], T], name: str) -> Future[T]:
    """Run `work` on a daemon thread. Unlike an executor's thread, it cannot keep Python alive if it never ends."""
    result: Future[T] = Future()

    def run() -> None:
        try:
            result.set_result(work())
        except BaseException as error:  # sys.exit() in there must not end the run
            result.set_exception(error)

    Thread(target=run, name=name, daemon=True).start()
    return result


@contextmanager
def repeatedly(look: Callable[[], None], seconds: float = 0.1) -> Iterator[None]:
    """Call `look` at this interval on another thread, until the block ends."""
    over = Event()

    def watch() -> None:
        while not over.wait(seconds):
            look()

    watching = in_background(watch, "ramet-watch")
    try:
        yield
    finally:
        over.set()
        wait([watching])
    watching.result()
