"""Checks a packing in exact arithmetic and adds up its radii. It trusts nothing that the candidate says."""

import json
import math
import os
import sys
from fractions import Fraction
from itertools import combinations
from pathlib import Path

import ramet_isolate

COUNT = 26
SECONDS = 60


def exact(circles):
    """The circles as fractions. NaN has to be refused by name, because it fails no comparison."""
    if not isinstance(circles, (list, tuple)) or len(circles) != COUNT:
        sys.exit(f"pack({COUNT}) must return a list of {COUNT} circles")
    for index, circle in enumerate(circles):
        if not isinstance(circle, (list, tuple)) or len(circle) != 3:
            sys.exit(f"circle {index} is not (x, y, radius)")
        if not all(type(value) is int or (type(value) is float and math.isfinite(value)) for value in circle):
            sys.exit(f"circle {index} holds something other than finite numbers")
    return [tuple(map(Fraction, circle)) for circle in circles]


def check(circles):
    for index, (x, y, radius) in enumerate(circles):
        if radius <= 0:
            sys.exit(f"circle {index} has no positive radius")
        if min(x, y, 1 - x, 1 - y) < radius:
            sys.exit(f"circle {index} leaves the square")
    for (one, (x1, y1, r1)), (other, (x2, y2, r2)) in combinations(enumerate(circles), 2):
        if (x1 - x2) ** 2 + (y1 - y2) ** 2 < (r1 + r2) ** 2:
            sys.exit(f"circles {one} and {other} overlap")


def main():
    try:
        with ramet_isolate.Candidate("packing", timeout=SECONDS) as candidate:
            circles = exact(candidate.call("pack", COUNT))
    except ramet_isolate.CandidateError as error:
        sys.exit(str(error))
    check(circles)
    radii = [radius for _, _, radius in circles]
    covered = math.pi * sum(radius**2 for radius in radii)
    feedback = f"The radii run from {float(min(radii)):.4f} to {float(max(radii)):.4f} and cover {covered:.1%}."
    Path(os.environ["RAMET_RESULT"]).write_text(json.dumps({"radii": float(sum(radii)), "feedback": feedback}))


if __name__ == "__main__":
    main()
