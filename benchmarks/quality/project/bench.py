"""Writes the workload's CPU time, which other programs disturb less than its wall time."""

import json
import os
import random
import time

import workload

began = time.process_time()
results = workload.run(random.Random(int(os.environ.get("INPUT_SEED", 0))), int(os.environ.get("INPUT_SIZE", 8)))
seconds = time.process_time() - began
with open(os.environ["RAMET_RESULT"], "w") as file:  # noqa: PTH123
    json.dump({"seconds": seconds} | ({"results": results} if "INPUT_SEED" in os.environ else {}), file)
