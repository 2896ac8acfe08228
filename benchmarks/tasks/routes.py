def distance(a, b):
    """The number of blocks between two corners."""
    return abs(a[0] - b[0]) + abs(a[1] - b[1])


def count_paths(east, north):
    """How many shortest paths lead across a grid."""
    if east == 0 or north == 0:
        return 1
    return count_paths(east - 1, north) + count_paths(east, north - 1)


def route_length(stops):
    """The length of a route through the stops."""
    return sum(distance(stops[i], stops[i + 1]) for i in range(len(stops) - 1))


def nearest(stops, place):
    """The first stop that is nearest to the place."""
    return min(stops, key=lambda stop: distance(stop, place))


# workload
def run(rng, size):
    stops = [(rng.randrange(50), rng.randrange(50)) for _ in range(20)]
    return count_paths(size + 1, size + 2), count_paths(0, 3), route_length(stops), nearest(stops, (9, 9))
