"""Placeholder cases, such as `suite [0%-40%]`, for a suite that fails to load on the baseline and so lists no tests.

Such a case is in every minibatch. Nobody knows beforehand how many tests a held-out part has, so the proof takes the
test split as one workload.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from ramet.config.model import CaseSource
from ramet.evaluation.cases import position, split_cases
from ramet.records.measurement import Cases, Reference

_SHARE = re.compile(r"(.*) \[([0-9]+(?:\.[0-9]+)?)%-([0-9]+(?:\.[0-9]+)?)%\]", re.DOTALL)


def unloaded_suites(reference: Reference | None) -> tuple[str, ...]:
    """The ids of the suites that the baseline could not load."""
    return tuple((reference or {}).get("unloaded", ()))


def discovered_cases(ids: Sequence[str], reference: Reference | None, source: CaseSource) -> Cases:
    """Split the baseline's tests into train, val and test. Each gets a percentage range of each unloaded suite."""
    unloaded = unloaded_suites(reference)
    if not source.split:
        return Cases(tuple(ids), unloaded=unloaded)
    tests = [id for id in ids if id not in unloaded]
    cases = split_cases(tests, source, "The JUnit report") if tests else Cases()
    shares = []
    for index, size in enumerate(source.split):
        start = 100 * sum(source.split[:index]) / sum(source.split)
        end = 100 * sum(source.split[: index + 1]) / sum(source.split)
        shares.append(tuple(f"{suite} [{round(start, 2):g}%-{round(end, 2):g}%]" for suite in unloaded if size))
    train, val, test = shares
    return replace(
        cases, train=cases.train + train, val=cases.val + val, test=cases.test + test, unloaded=train + val + test
    )


def suite_of(case: str) -> str:
    """The suite in a case id such as `suite [0%-40%]`. Any other id is returned unchanged."""
    share = _SHARE.fullmatch(case)
    return share[1] if share else case


def is_in_share(test: str, case: str) -> bool:
    """Whether a test belongs to a case such as `suite [0%-40%]`, by the same hash that splits cases."""
    share = _SHARE.fullmatch(case)
    return not share or float(share[2]) <= 100 * position(test) < float(share[3])
