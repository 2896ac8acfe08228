"""One timed run of one tool, checked against the scripts' own count of their calls."""

import shlex
import shutil
import tempfile
from pathlib import Path

from benchmarks.speed.meter import Usage, disk_bytes, run_metered
from benchmarks.speed.results import Sample, Trial
from benchmarks.speed.tools import TOOLS
from benchmarks.speed.trial_site import Site

MEGABYTE = 1e6
SHARE_THAT_A_PEER_MAY_DROP = 0.05
"""helix drops a few proposals in most parallel runs. That only shortens its time, so the run still counts."""


def run_trial(trial: Trial, scratch: Path, keep: Path | None) -> Sample:
    tool, work = TOOLS[trial.tool], trial.work
    kept = keep is not None and trial.tool == "ramet"
    name = f"{trial.tool}-p{work.proposals}-w{work.workers}-f{work.files}-"
    folder = Path(tempfile.mkdtemp(prefix=name, dir=keep if kept else scratch))
    site = Site(folder, scratch / "templates", work, seed=trial.repeat)
    command = tool.prepare(site)

    before = disk_bytes(site.ground)
    usage = run_metered(command, site.project, site.variables, folder)
    figures = _figures(site, usage, disk_bytes(site.ground) - before)
    findings = tool.inspect(site)
    if usage.exit_code:
        findings.faults.insert(0, f"exit {usage.exit_code}: {site.output('stderr')[-2000:]}")
    may_drop = 0 if trial.tool == "ramet" else SHARE_THAT_A_PEER_MAY_DROP * work.proposals
    sample = Sample(trial, figures | findings.figures, findings.faults + site.notes.faults(may_drop))

    if kept:
        _write_rerun_script(site, command)
    else:
        shutil.rmtree(folder)
    return sample


def _figures(site: Site, usage: Usage, left_bytes: int) -> dict[str, float]:
    work, starts = site.work, site.notes.seat_starts()
    figures = {
        "seconds": usage.seconds,
        "whole_ms": 1000 * usage.seconds / work.proposals,
        "sleep_percent": 100 * work.sleep_seconds() / (work.workers * usage.seconds),
        "evaluations": len(site.notes.evaluations()),
        "dropped": site.notes.dropped(),
        "left_mb": left_bytes / MEGABYTE,
        "peak_mb": max(usage.peak_disk_bytes, left_bytes) / MEGABYTE,
        # The peak is read from the whole file system, so it is only as good as this is small.
        "stray_mb": abs(usage.final_disk_bytes - left_bytes) / MEGABYTE,
    }
    if len(starts) > 1:
        figures["marginal_ms"] = 1000 * (starts[-1] - starts[0]) / (len(starts) - 1)
    return figures


def _write_rerun_script(site: Site, command: list[str]) -> None:
    interpreter, _, *arguments = command
    variables = [f"{name}={value}" for name, value in site.variables.items()]
    (site.folder / "rerun.sh").write_text(f"""\
# Repeats this run from the start. Arguments go to Python: sh rerun.sh -m cProfile -o ../../profile
cd {shlex.quote(str(site.project))} || exit
rm -rf .ramet ../../notes/claims ../../notes/evaluations ../../trace.jsonl
mkdir ../../notes/claims
exec env -i {shlex.join([*variables, interpreter])} -P "$@" {shlex.join(arguments)}
""")
