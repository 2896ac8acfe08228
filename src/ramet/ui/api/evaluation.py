"""What a function evaluator is given. This is public, as `ramet.Evaluation`: add fields, and rename nothing."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

LOADING = "RAMET_LOADING_EVALUATOR"
"""The environment variable that is set while a measuring process imports the evaluator's file."""


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """One call to an evaluator: measure the files under `root`.

    The evaluator returns the objective's value, or a mapping with a number for each objective and optionally
    `feedback`, `cost_usd` and `retry`.

    Each measurement imports it by name in a new, sandboxed process, and calls it once for each case. So it must be a
    `def` at the top level of a .py file that git does not ignore. It sees nothing that your process set at run time,
    and of your own environment variables only those in `evaluator.env`.

    Only its own file is protected from edits, so list its helpers in `evaluator.files`. Seats can read the file unless
    it is in `scope.private`. Build paths from `root`: without the sandbox, an absolute path reaches your checkout.
    """

    root: Path
    """The project's folder in a clean copy of the candidate. It is the working directory, and on `sys.path`."""
    case: str | None
    """The case to run, or None if the run has no cases."""
    split: str
    """The set of cases that is being measured: "train", "val" or "test"."""
    seed: int
    """The seed for any randomness in the evaluator. Both runs of a compared pair get the same one."""
    row: dict[str, Any] | None = None
    """The case's row, if the cases come from a file."""
