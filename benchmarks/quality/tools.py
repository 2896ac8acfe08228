"""The tools that are compared, and running one in a scratch folder with an emptied environment."""

import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from threading import Event

import ramet
from benchmarks.environments import environment
from benchmarks.quality.drivers.assignment import Answer, Assignment

_LONGEST_RUN = 4 * 3600


@dataclass(frozen=True)
class Tool:
    label: str
    driver: tuple[str, ...]
    peer: str | None = None
    """The environment that it runs in, if not Ramet's."""

    def python(self) -> Path:
        return environment(self.peer) / "python" if self.peer else Path(sys.executable)

    def solve(self, job: Assignment, over: Event) -> Answer:
        folder, (script, *arguments) = Path(job.folder), self.driver
        (folder / "assignment.json").write_text(json.dumps(asdict(job)))
        command = [self.python(), Path(__file__).parent / "drivers" / script, *arguments]
        with (folder / "log.txt").open("w") as log:
            run = subprocess.Popen(
                command, cwd=folder, env=self._variables(folder), stdout=log, stderr=log, process_group=0
            )
            deadline = time.monotonic() + _LONGEST_RUN
            while run.poll() is None:
                if over.wait(0.1) or time.monotonic() > deadline:
                    os.killpg(run.pid, signal.SIGKILL)
                    break
        if run.wait():
            raise RuntimeError(f"{self.label} failed:\n{(folder / 'log.txt').read_text()[-2000:]}")
        return Answer(**json.loads((folder / "answer.json").read_text()))

    def _variables(self, folder: Path) -> dict[str, str]:
        (home := folder / "home").mkdir()
        variables = {"PATH": os.environ["PATH"], "HOME": str(home), "OPENBLAS_NUM_THREADS": "1"}
        if not self.peer:
            variables["PYTHONPATH"] = str(Path(ramet.__file__).parents[1])
        if "embedded" in self.driver:
            from huggingface_hub.constants import HF_HUB_CACHE

            cache = os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache")
            variables |= {"HF_HUB_CACHE": HF_HUB_CACHE, "XDG_CACHE_HOME": cache}
        return variables


TOOLS = {
    "ramet-model": Tool("Ramet, `model` seat", ("with_ramet.py", "model")),
    "ramet-small": Tool("Ramet, `model` seat, `small`", ("with_ramet.py", "small")),
    "ramet-embedded": Tool("Ramet, `embedded` seat", ("with_ramet.py", "embedded")),
    "openevolve": Tool("OpenEvolve", ("with_openevolve.py",), "openevolve"),
    "gepa": Tool("GEPA", ("with_gepa.py",), "gepa"),
    "keep-if-better": Tool("Keep-if-better", ("keep_if_better.py",)),
}
