"""Adding up the CPU time and the peak memory of a command and all its descendants.

Peak memory is the larger of two figures: the kernel's peak for the largest process, and a sampled sum over all of them.
"""

import resource
import sys
from collections.abc import Collection
from contextlib import suppress

import psutil

from ramet.workspace.processes.memory import proportional

_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Usage:
    """What a tree of processes has used, from the kernel's totals for ended processes and from samples of live ones.

    The kernel's totals miss a process that the sandbox ends. Its peak memory is that of the largest single process.
    """

    def __init__(self) -> None:
        self._ended_cpu = 0.0
        self._sampled_cpu = 0.0
        self.peak_bytes = 0

    @property
    def cpu_seconds(self) -> float:
        return max(self._ended_cpu, self._sampled_cpu)

    def add_ended(self, used: resource.struct_rusage) -> None:
        self._ended_cpu += used.ru_utime + used.ru_stime
        # A child inherits this process's peak, so only a higher value is its own.
        if used.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss:
            self.peak_bytes = max(self.peak_bytes, used.ru_maxrss * _MAXRSS_UNIT)

    def sample_cpu(self, processes: Collection[psutil.Process]) -> None:
        total = self._ended_cpu
        # Parents are read first, so a child that ends in between is left out and not counted twice.
        for process in sorted(processes, key=lambda process: process.pid):
            with suppress(psutil.Error):
                times = process.cpu_times()
                total += times.user + times.system + times.children_user + times.children_system
        self._sampled_cpu = max(self._sampled_cpu, total)

    def sample_memory(self, processes: Collection[psutil.Process]) -> None:
        self.peak_bytes = max(self.peak_bytes, sum(map(proportional, processes)))
