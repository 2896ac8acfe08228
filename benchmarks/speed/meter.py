"""Run one command, and measure its time and disk."""

import os
import shutil
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Thread

import psutil

SAMPLE_SECONDS = 0.05
TIMEOUT_SECONDS = 3600


@dataclass
class Usage:
    exit_code: int = 0
    seconds: float = 0
    peak_disk_bytes: int = 0
    """The rise in the file system's used space. Reading it is one system call, where a walk would slow the tool."""
    final_disk_bytes: int = 0


def run_metered(command: list[str], folder: Path, variables: dict[str, str], logs: Path) -> Usage:
    usage, ended = Usage(), Event()
    os.sync()  # the writes that set the run up must not be flushed during it
    used_before = shutil.disk_usage(folder).used

    def sample() -> None:
        while not ended.wait(SAMPLE_SECONDS):
            usage.peak_disk_bytes = max(usage.peak_disk_bytes, shutil.disk_usage(folder).used - used_before)
            if time.monotonic() - began > TIMEOUT_SECONDS:
                _end(child)

    with (logs / "stdout").open("w") as out, (logs / "stderr").open("w") as err:
        began = time.monotonic()
        child = subprocess.Popen(command, cwd=folder, env=variables, stdin=subprocess.DEVNULL, stdout=out, stderr=err)
    sampler = Thread(target=sample)
    sampler.start()
    try:
        usage.exit_code = child.wait()
        usage.seconds = time.monotonic() - began
    finally:
        ended.set()
        sampler.join()
        _end(child)
    usage.final_disk_bytes = shutil.disk_usage(folder).used - used_before
    return usage


def disk_bytes(folder: Path) -> int:
    """The blocks that a folder takes, with hard links counted once."""
    done = subprocess.run(["du", "-sk", folder], env={"PATH": os.defpath}, capture_output=True, check=True)
    return int(done.stdout.split()[0]) * 1024


def _end(child: subprocess.Popen[bytes]) -> None:
    if child.poll() is None:
        with suppress(psutil.Error):
            for process in [*psutil.Process(child.pid).children(recursive=True), child]:
                with suppress(psutil.Error):
                    process.kill()
