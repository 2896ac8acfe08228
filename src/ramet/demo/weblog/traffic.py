"""How much was sent."""


def running_totals(sizes):
    """For each request, the sum of the sizes up to and including it."""
    totals = []
    for i in range(len(sizes)):
        totals.append(sum(sizes[: i + 1]))
    return totals


def requests_within(totals, quota):
    """How many requests were served before the quota was passed."""
    return sum(total <= quota for total in totals)
