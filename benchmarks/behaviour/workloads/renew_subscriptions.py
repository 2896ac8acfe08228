"""Work out when subscriptions renew with isodate. It prints nothing."""

import random

import isodate

rng = random.Random(1)
TERMS = ["P1M", "P3M", "P1Y", "P2W", "P1Y6M", "P30DT12H"]
ZONES = ["Z", "+01:00", "-05:00", "+05:30"]

for _ in range(3500):
    day = f"{rng.randrange(2019, 2026)}-{rng.randrange(1, 13):02}-{rng.randrange(1, 29):02}"
    clock = f"{rng.randrange(24):02}:{rng.randrange(60):02}:{rng.randrange(60):02}"
    start = isodate.parse_datetime(f"{day}T{clock}{rng.choice(ZONES)}")
    term = isodate.parse_duration(rng.choice(TERMS))
    renewal = start + term
    isodate.datetime_isoformat(renewal)
    isodate.date_isoformat(renewal.date())
    isodate.duration_isoformat(term)
