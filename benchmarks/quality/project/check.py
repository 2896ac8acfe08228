"""Fails unless the library gives the original's results."""

import random

import original
import workload

for size in (1, 2, 3):
    if workload.run(random.Random(size), size) != original.run(random.Random(size), size):
        raise SystemExit("The results differ from the original's.")
