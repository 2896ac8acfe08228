"""Builds a filter from random keys in one process and queries it in another, so only its bytes carry the keys."""

import json
import os
import random
import sys
from pathlib import Path

import ramet_isolate

MEMBERS = 1000
STRANGERS = 5000


def call(function, *arguments):
    try:
        with ramet_isolate.Candidate("keyfilter", timeout=20) as candidate:
            return candidate.call(function, *arguments)
    except ramet_isolate.CandidateError as error:
        sys.exit(str(error))


def main():
    # A candidate that knew the seed could draw the keys again, and would need no filter.
    rng = random.Random(int(os.environ.pop("RAMET_SEED")))
    keys = [rng.randbytes(16) for _ in range(MEMBERS + STRANGERS)]
    members = set(keys[:MEMBERS])
    table = call("build", keys[:MEMBERS])
    if not isinstance(table, bytes):
        sys.exit("build must return bytes")
    rng.shuffle(keys)
    answers = call("query", table, keys)
    if not isinstance(answers, list) or len(answers) != len(keys):
        sys.exit("query must return a list with one answer for each key")
    claimed = {key for key, answer in zip(keys, answers, strict=True) if answer}
    if missed := members - claimed:
        sys.exit(f"the filter misses {len(missed)} of the keys that it was given")
    result = {"false_positives": len(claimed - members) / STRANGERS, "bits_per_key": 8 * len(table) / MEMBERS}
    Path(os.environ["RAMET_RESULT"]).write_text(json.dumps(result))


if __name__ == "__main__":
    main()
