def balance(amounts):
    """What is left after all the payments."""
    total = 0
    for amount in amounts:
        total += amount
    return total


def largest_gap(amounts):
    """The largest difference between any two amounts."""
    best = 0
    for a in amounts:
        for b in amounts:
            if a - b > best:
                best = a - b
    return best


def debits(amounts):
    """The amounts that are below zero."""
    return [amount for amount in amounts if amount < 0]


def in_euros(cents):
    """An amount as text."""
    return f"{cents / 100:.2f} EUR"


# workload
def run(rng, size):
    amounts = [rng.randrange(-9000, 9000) for _ in range(size * 170)]
    return largest_gap(amounts), largest_gap([5]), debits(amounts[:30]), in_euros(balance(amounts))
