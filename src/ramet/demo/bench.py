"""Report on a generated day of traffic."""

import random

from weblog.report import daily_report

rng = random.Random(1)
known = [f"v{number:05}" for number in rng.sample(range(100_000), 300)]
log = "\n".join(
    f"v{rng.randrange(100_000):05} /posts/{int(rng.expovariate(0.01)):04} {rng.randrange(200, 90_000)}"
    for _ in range(8000)
)
print(daily_report(log, known, quota=200_000_000))
