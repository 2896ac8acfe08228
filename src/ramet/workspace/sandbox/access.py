"""Looking up what a sandbox policy allows for one path."""

import os
from pathlib import Path
from typing import Literal

from ramet.records.sandbox import Policy

Access = Literal["writable", "readable", "hidden"]


def rule_for(policy: Policy, path: Path) -> tuple[Access, Path]:
    """What a program may do with `path`, and the listed path that decides it. Links are followed."""
    real = Path(os.path.realpath(path))
    for place in (real, *real.parents):
        if place in policy.writable or (policy.overlay and place == policy.overlay.folder):
            return "writable", place
        if place in policy.readable:
            return "readable", place
        if place in policy.hidden:
            return "hidden", place
    return "readable", Path("/")
