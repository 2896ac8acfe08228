"""What they read."""


def count_views(pages):
    """A dict from each page to the number of times that it occurs."""
    views = {}
    for page in pages:
        views[page] = pages.count(page)
    return views


def most_viewed(views, limit):
    """The pages with the most views. Ties are in alphabetical order."""
    return sorted(views, key=lambda page: (-views[page], page))[:limit]
