"""A few cells of benchmarks/exploration. docs/results.md has the figures."""

import os
import subprocess
import sys
from pathlib import Path


def test_the_default_crosses_a_plateau_and_a_trap_on_which_a_plain_loop_stays(tmp_path):
    options = "--runs 2 --no-openevolve --strategies auto --landscapes plateau trap"
    command = [sys.executable, "-m", "benchmarks.exploration", *options.split()]
    env = {"PATH": os.defpath, "HOME": str(tmp_path)}
    table = subprocess.check_output(command, cwd=Path(__file__).parent.parent, env=env, text=True)
    rows = [line.split(" | ") for line in table.splitlines() if " | 1 | " in line]
    assert len(rows) == 2
    for _, _, merging, on_one_line, loop, *_ in rows:
        assert min(float(merging), float(on_one_line)) >= 6 and float(loop) == 1
