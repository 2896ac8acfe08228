"""Calls a function evaluator inside a measuring process: python -m ramet.ui.api.call FILE MODULE:FUNCTION OBJECTIVE

Stored runs contain that command, so it must keep working. Keep imports few: they run for every measurement.
"""

import json
import os
import sys
from collections.abc import Callable, Mapping
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from ramet.ui.api.evaluation import LOADING, Evaluation


def main(file: str, name: str, objective: str) -> None:
    root = Path.cwd()
    result = Path(os.environ["RAMET_RESULT"])
    split = os.environ["RAMET_SPLIT"]
    seed = int(os.environ["RAMET_SEED"])
    cases_file = os.environ.get("RAMET_CASES")
    rows_file = os.environ.get("RAMET_ROWS")
    rows = json.loads(Path(rows_file).read_bytes()) if rows_file else {}
    function = _load(root / file, name)

    def measure(case: str | None) -> dict[str, Any]:
        returned = function(Evaluation(root=root, case=case, split=split, seed=seed, row=rows.get(case)))
        return dict(returned) if isinstance(returned, Mapping) else {objective: returned}

    if cases_file:
        document = {"cases": {case: measure(case) for case in json.loads(Path(cases_file).read_bytes())}}
    else:
        document = measure(None)
    result.write_text(json.dumps(document, default=_number))


def _load(file: Path, name: str) -> Callable[[Evaluation], object]:
    module, _, attribute = name.partition(":")
    if not file.is_file():
        sys.exit(f"{file} is not among the candidate's files. Is it git-ignored, or in `scope.omit`?")
    depth = module.count(".") + (file.name == "__init__.py")
    # Import from the evaluator's folder first, then from the candidate's files, then from installed packages.
    home = str(file.resolve().parents[depth])
    sys.path[:0] = [str(Path.cwd())] if home in sys.path else [home, str(Path.cwd())]
    sys.argv[:] = [str(file)]
    os.environ[LOADING] = "1"
    loaded = _load_script(file) if module == "__main__" else import_module(module)
    del os.environ[LOADING]
    if not file.samefile(loaded.__file__ or "/"):
        sys.exit(f"{loaded.__file__} was imported in place of the evaluator, {file}.")
    function: Callable[[Evaluation], object] = attrgetter(attribute)(loaded)
    return function


def _load_script(file: Path) -> ModuleType:
    """Import a script under another name, so that its `if __name__ == "__main__":` block does not run."""
    spec = spec_from_file_location("__ramet_main__", file)
    assert spec and spec.loader
    module = module_from_spec(spec)
    sys.modules[spec.name] = module
    spec.loader.exec_module(module)
    return module


def _number(value: Any) -> float:
    """Convert a value that JSON cannot encode, such as a NumPy scalar or a fraction, to a float."""
    if not hasattr(value, "__float__"):
        raise TypeError(f"the evaluator returned a {type(value).__name__}, where a number or text belongs")
    return float(value)


if __name__ == "__main__":
    main(*sys.argv[1:])
