"""Who came."""


def unique_visitors(visitors):
    """Each visitor once, in order of first appearance."""
    result = []
    for visitor in visitors:
        if visitor not in result:
            result.append(visitor)
    return result


def new_visitors(visitors, known):
    """The visitors that are not in the list of known ones, in order."""
    result = []
    for visitor in visitors:
        if visitor not in known:
            result.append(visitor)
    return result
