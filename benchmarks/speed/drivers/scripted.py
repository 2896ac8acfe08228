"""The benchmark's seat and evaluator scripts, for tools that pass a text instead of a folder."""

import json
import os
import re
import subprocess
from pathlib import Path
from tempfile import NamedTemporaryFile

SCRIPTS = Path(__file__).parents[1] / "scripts"


def propose(prompt: str) -> str:
    """A model's reply. Both tools put the parent after any other candidate in the prompt."""
    parent = re.findall(r"SCORE, PROPOSAL = \d+, -?\d+", prompt)[-1]
    _, child = _run("seat.sh", parent)
    return f"```python\n{child}```"


def score(text: str) -> float:
    output, _ = _run("evaluate.sh", text)
    return float(json.loads(output)["score"])


def _run(script: str, text: str) -> tuple[str, str]:
    """The script's output, and the text as the script left it."""
    with NamedTemporaryFile("w", suffix=".py") as file:
        print(text.strip(), file=file, flush=True)
        variables = os.environ | {"BENCH_FILE": file.name}
        output = subprocess.check_output(["sh", SCRIPTS / script], env=variables, text=True)
        return output, Path(file.name).read_text()
