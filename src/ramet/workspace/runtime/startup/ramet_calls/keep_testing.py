"""A pytest plug-in for the recording: it goes on after a failure, even with `-x`."""

from typing import Any


def pytest_configure(config: Any) -> None:
    config.option.maxfail = 0
