def to_celsius(readings):
    """The readings, from tenths of a kelvin."""
    return [reading / 10 - 273 for reading in readings]


def clip(readings, low, high):
    """The readings, kept within bounds."""
    return [min(high, max(low, reading)) for reading in readings]


def spread(readings):
    """The distance from the lowest reading to the highest."""
    return max(readings) - min(readings)


def has_repeat(stamps):
    """Whether any time stamp occurs twice."""
    for i in range(len(stamps)):
        for j in range(i + 1, len(stamps)):
            if stamps[i] == stamps[j]:
                return True
    return False


# workload
def run(rng, size):
    stamps = rng.sample(range(10**6), size * 220)
    readings = clip(to_celsius([rng.randrange(2500, 3300) for _ in range(40)]), -10, 40)
    return has_repeat(stamps), has_repeat([*stamps, stamps[0]]), has_repeat([]), readings, spread(readings)
