"""Measuring whether a group of processes uses more memory than a limit."""

import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import psutil

_SHARE_OF_TIME = 0.01
_LONGEST_REST = 5.0
_CGROUP_LIMITS = {"": "/sys/fs/cgroup{}/memory.max", "memory": "/sys/fs/cgroup/memory{}/memory.limit_in_bytes"}
"""Where versions 2 and 1 of cgroups keep a group's limit, by the controller's name in /proc/self/cgroup."""


def total_memory() -> int:
    """The bytes of memory that the machine has, or the limit of the container or job that Ramet runs in."""
    limits = [psutil.virtual_memory().total]
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controller, group = line.split(":", 2)
            if controller in _CGROUP_LIMITS:
                # A parent's limit holds too, and a container may see its own group at the top.
                for each in (group, *Path(group).parents):
                    with suppress(OSError, ValueError):
                        limits.append(int(Path(_CGROUP_LIMITS[controller].format(each)).read_text()))
    return min(limits)


class MemoryGauge:
    """Tells whether some processes together exceed a memory limit, counting each shared page once.

    RSS is cheap to read, but counts a shared page in every process. PSS is exact, but reading it walks the
    process's page tables, which can stall the process. So PSS is read only while the total RSS is over the
    limit, and then rarely enough to take about 1% of the time.
    """

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._shared = 0
        """Total RSS minus total PSS, in bytes, when PSS was last read."""
        self._due = 0.0

    def is_over(self, processes: Collection[psutil.Process]) -> bool:
        resident = sum(map(_resident, processes))
        if resident <= self._limit:
            return False
        began = time.monotonic()
        if began < self._due and resident - self._shared <= self._limit:
            return False
        used = sum(map(proportional, processes))
        self._shared = resident - used
        self._due = began + min(_LONGEST_REST, (time.monotonic() - began) / _SHARE_OF_TIME)
        # A process that exits during the reading hands its share to the others, so it may be counted twice.
        return used > self._limit and sum(map(proportional, processes)) > self._limit


def _resident(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        return int(process.memory_info().rss)
    return 0


def proportional(process: psutil.Process) -> int:
    """A process's proportional set size, or its resident size on systems that do not report that."""
    with suppress(psutil.Error, AttributeError):
        return int(process.memory_full_info().pss)
    return _resident(process)
