"""Format sales reports with tabulate, and print the elapsed time."""

import random
import time

from tabulate import tabulate

rng = random.Random(1)
HEADERS = ["product", "region", "units", "price", "code"]
PRODUCTS = ["bolt", "washer", "hinge", "bracket", "door handle"]
REGIONS = ["north", "south", "east", None]
rows = [
    [rng.choice(PRODUCTS), rng.choice(REGIONS), rng.randrange(500), round(rng.uniform(1, 90), 2), str(1000 + n)]
    for n in range(400)
]
records = [dict(zip(HEADERS, row, strict=True)) for row in rows]

start = time.perf_counter()
for style in ("simple", "grid", "pipe", "html"):
    tabulate(rows, HEADERS, tablefmt=style, floatfmt=".2f")
    tabulate(records, "keys", tablefmt=style, missingval="-", showindex=True)
print(f"{time.perf_counter() - start:.3f} s")
