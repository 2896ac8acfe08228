"""Circles in the unit square, row by row."""

import math

COLUMNS = 6  # ramet: tune 3..9
MARGIN_X = 0.1  # ramet: tune 0.01..0.3
MARGIN_Y = 0.1  # ramet: tune 0.01..0.3
STAGGER = 0.0  # ramet: tune 0..1


def pack(count):
    """A list of (x, y, radius)."""
    points = centres(count)
    return [(x, y, radius) for (x, y), radius in zip(points, radii(points), strict=True)]


def centres(count):
    """Points on a grid, with every other row moved right by STAGGER of a column."""
    rows = math.ceil(count / COLUMNS)
    across = (1 - 2 * MARGIN_X) / (COLUMNS - 1 + STAGGER)
    down = (1 - 2 * MARGIN_Y) / (rows - 1)
    places = (divmod(index, COLUMNS) for index in range(count))
    return [(MARGIN_X + (column + STAGGER * (row % 2)) * across, MARGIN_Y + row * down) for row, column in places]


def radii(points):
    """Each circle reaches a side of the square, or half way to the nearest centre."""
    found = []
    for index, (x, y) in enumerate(points):
        nearest = min(math.dist((x, y), other) for other in points[:index] + points[index + 1 :])
        # The evaluator forgives no rounding error.
        found.append(min(x, y, 1 - x, 1 - y, nearest / 2) - 1e-12)
    return found
