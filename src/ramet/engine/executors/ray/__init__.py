"""The Ray executor: tickets and measurements run in Ray actors on the nodes of a cluster.

The coordinator is one Python process, so it has one core. If a ticket costs it C seconds of CPU and lasts T seconds, it
can feed T / (2 C) workers while half idle. Files travel as git bundles, in one piece and through memory, which limits
the packed baseline to 2 GB.
"""

import os

# Ray reads this when it is imported. Under `uv run` it would copy the project to every node, private files and all.
os.environ["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] = "0"
