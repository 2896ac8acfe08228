"""The daily report."""

from weblog.pages import count_views, most_viewed
from weblog.parse import parse_log
from weblog.traffic import requests_within, running_totals
from weblog.visitors import new_visitors, unique_visitors


def daily_report(log, known, quota):
    """The report on one day's log, given the visitors known from earlier days."""
    hits = parse_log(log)
    visitors = unique_visitors([hit.visitor for hit in hits])
    views = count_views([hit.page for hit in hits])
    totals = running_totals([hit.size for hit in hits if hit.size])  # a cached page sends nothing
    lines = [
        f"{len(hits)} requests, {requests_within(totals, quota)} sent within the quota",
        f"{len(visitors)} visitors, {len(new_visitors(visitors, known))} new",
    ]
    lines += [f"{views[page]} {page}" for page in most_viewed(views, 3)]
    return "\n".join(lines)
