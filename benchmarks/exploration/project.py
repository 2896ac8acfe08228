"""The seat and the evaluator of a whole run: python project.py seat|evaluate LANDSCAPE MOST_FLIPS SEED

The bits are in the folder `bits`, in one file each or all on one line.
"""

import json
import os
import sys
from pathlib import Path

from landscapes import Problem, from_text

role, landscape, most_flips, seed = sys.argv[1:]
problem = Problem(landscape, int(most_flips), int(seed))
files = sorted(Path("bits").iterdir())
digits = "".join(file.read_text().strip() for file in files)
if len(digits) != problem.size or digits.strip("01"):
    sys.exit("The bits are damaged.")
bits = from_text(digits)
if role == "evaluate":
    print(json.dumps({"score": problem.score(bits), "ones": len(bits)}))
else:
    text = problem.as_text(problem.mutate(bits, int(os.environ["RAMET_TICKET"])))
    for file, part in zip(files, [text] if len(files) == 1 else text, strict=True):
        file.write_text(f"{part}\n")
