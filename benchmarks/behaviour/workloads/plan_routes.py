"""Measure flight routes, their waypoints and some fields with geographiclib, and print the totals."""

import random

from geographiclib.geodesic import Geodesic

rng = random.Random(1)
earth = Geodesic.WGS84
airports = [(rng.uniform(-60, 70), rng.uniform(-180, 180)) for _ in range(30)]

metres = 0.0
northmost = -90.0
for origin in airports:
    for destination in airports:
        if origin < destination:
            metres += earth.Inverse(*origin, *destination)["s12"]
            line = earth.InverseLine(*origin, *destination)
            northmost = max(northmost, *(line.Position(line.s13 * step / 8)["lat2"] for step in range(9)))

area = 0.0
for centre in airports:
    field = earth.Polygon()
    for azimuth in range(0, 360, 15):
        corner = earth.Direct(*centre, azimuth, rng.uniform(2000, 3000))
        field.AddPoint(corner["lat2"], corner["lon2"])
    area += abs(field.Compute()[2])
print(f"{metres / 1e3:.1f} km, up to {northmost:.3f} degrees, {area / 1e6:.2f} km2")
