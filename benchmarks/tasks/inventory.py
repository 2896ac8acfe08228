def restock_list(levels, minimum):
    """The items whose level is below the minimum, sorted."""
    return sorted(item for item in levels if levels[item] < minimum)


def missing_items(ordered, shipped):
    """The ordered items that were not shipped, in order."""
    missing = []
    for item in ordered:
        if item not in shipped:
            missing.append(item)
    return missing


def total_value(levels, prices):
    """The value of the stock."""
    total = 0
    for item in levels:
        total += levels[item] * prices[item]
    return total


def label(item):
    """The item's number as printed on a shelf."""
    return "SKU-" + str(item).zfill(6)


# workload
def run(rng, size):
    items = rng.sample(range(size * 900), size * 450)
    levels = {item: rng.randrange(20) for item in items[:50]}
    missing = missing_items(items + items[:2], rng.sample(items, len(items) // 2))
    return missing, restock_list(levels, 5), total_value(levels, levels), [label(item) for item in missing[:9]]
