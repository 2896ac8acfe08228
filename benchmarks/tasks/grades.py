def mean(scores):
    """The mean of the scores."""
    return sum(scores) / len(scores)


def letter(score):
    """The grade for a score."""
    if score >= 80:
        return "A"
    return "B" if score >= 50 else "C"


def curve(scores):
    """Each score as a percentage of the best one."""
    curved = []
    for score in scores:
        curved.append(100 * score / max(scores))
    return curved


def passed(scores, mark):
    """How many scores reach the mark."""
    return len([score for score in scores if score >= mark])


# workload
def run(rng, size):
    curved = curve([rng.randrange(1, 90) for _ in range(size * 300)])
    return (
        [round(value, 6) for value in curved],
        round(mean(curved), 6),
        [*map(letter, curved[:30])],
        passed(curved, 50),
    )
