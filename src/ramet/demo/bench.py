"""Report on a generated day of traffic."""

import random

from weblog.report import daily_report

rng = random.Random(1)
known = [f"v{number:05}" for number in rng.sample(range(100_000), 300)]
sizes = [0 if rng.random() < 0.6 else rng.randrange(200, 90_000) for _ in range(8000)]
log = "\n".join(f"v{rng.randrange(100_000):05} /posts/{int(rng.expovariate(0.01)):04} {size}" for size in sizes)
print(daily_report(log, known, quota=100_000_000))
