"""Ramet from this checkout, in its sandbox, with every screen, the trim and the proof at their defaults."""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import tomlkit

from benchmarks.speed.repository import check_out
from benchmarks.speed.trial_site import Findings, Site

SOURCE = Path(__file__).resolve().parents[3] / "src"
RAMET = [sys.executable, "-P", "-m", "ramet"]
JUDGED = ("accepted", "stepping-stone", "rejected-no-gain")


def prepare(site: Site) -> list[str]:
    work = site.work
    reach = {"env": list(site.notes.variables()), "writable": [str(site.notes.folder)]}
    config = {
        "goal": "Raise the score.",
        "evaluator": {"command": "sh evaluate.sh", "format": "json", "parallel": work.workers, **reach},
        "scope": {"edit": ["src/**"]},
        "seats": [{"kind": "command", "command": "sh seat.sh", **reach}],
        "budget": {"proposals": work.proposals},
        "search": {"workers": work.workers},
        "sandbox": {"mode": "on"},
    }
    check_out(work, site.templates, site.project, {"ramet.toml": tomlkit.dumps(config)})
    site.variables["PYTHONPATH"] = str(SOURCE)
    # Only sleeping seats have a busy share to report, so the instant runs do not pay for a trace.
    trace = ["--trace", str(site.folder / "trace.jsonl")] if work.agent_median_seconds else []
    return [*RAMET, "run", "--json", *trace]


def inspect(site: Site) -> Findings:
    candidates = _ask(site, "log").get("candidates", [])
    outcomes = Counter(row["outcome"] for row in candidates if row["id"].startswith("c"))
    lost = site.work.proposals - sum(outcomes[outcome] for outcome in JUDGED)

    findings = Findings()
    if (verdict := _ask(site, "status").get("verdict")) != "improved":
        findings.faults.append(f"the verdict is {verdict}")
    if lost:
        findings.faults.append(f"the proposals ended as {dict(outcomes)}")
    if not findings.faults and (trace := site.folder / "trace.jsonl").exists():
        findings.figures |= _search_figures(trace, site)
    return findings


def _ask(site: Site, command: str) -> dict[str, Any]:
    """Read the run from its journal, which also works after a crash."""
    done = subprocess.run([*RAMET, command, "--json"], cwd=site.project, env=site.variables, capture_output=True)
    return json.loads(done.stdout or "{}")


def _search_figures(trace: Path, site: Site) -> dict[str, float]:
    """The search lasts from the start of the first ticket to the end of the last, idle tail included."""
    ends = [record for record in map(json.loads, trace.read_text().splitlines()) if record["event"] == "end"]
    tickets = [end for end in ends if end["span"] == "proposal"]
    began = min(end["monotonic"] - end["duration_seconds"] for end in tickets)
    ended = max(end["monotonic"] for end in tickets)
    calls = [end for end in ends if end["span"] in ("agent", "evaluate") and began < end["monotonic"] <= ended]
    worker_seconds = site.work.workers * (ended - began)
    return {
        "search_seconds": ended - began,
        "search_busy_percent": 100 * sum(call["duration_seconds"] for call in calls) / worker_seconds,
        "search_sleep_percent": 100 * site.work.sleep_seconds() / worker_seconds,
    }
