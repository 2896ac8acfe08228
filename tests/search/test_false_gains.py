"""Small runs of the simulated benchmarks. The bounds allow for their few seeds; the docs have the full figures."""

import importlib
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def benchmarks():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
        yield importlib.import_module


@pytest.fixture(scope="module")
def simulate(benchmarks):
    return benchmarks("false_gains").simulate


@pytest.mark.parametrize("scenario", ["no-op", "no-op-heavy-tails", "no-op-drift"])
def test_noise_is_not_taken_for_gain(simulate, scenario):
    tally = simulate(scenario, range(3))
    assert tally["false"] == 0 and tally["evaluations"] > 3 * 40 * 2


def test_one_true_gain_among_no_ops_is_proven(simulate):
    tally = simulate("gain-10", range(10))
    assert tally["proven"] >= 9 and tally["idle"] <= 15 and tally["evaluations"] <= 150 * 10


def test_small_gains_are_stacked_although_changes_need_and_exclude_each_other(benchmarks):
    row = benchmarks("stacking").compare("5%-300-entangled", range(4))
    assert row["ramet"] > max(0.7, row["stored"], row["remeasured"])


def test_rules_that_each_help_a_few_noisy_cases_are_stacked(benchmarks):
    module = benchmarks("noisy_cases")
    rows = module.compare({"ramet": module.simulated_ramet, "gepa": module.real_gepa}, range(2))
    scores, deliveries = rows["ramet"]
    assert sum(scores) > max(2 * 0.75, sum(rows["gepa"][0])) and all(each.evaluations <= 3000 for each in deliveries)


def test_an_evaluator_that_fails_at_random_loses_no_obvious_gain(simulate):
    assert simulate("proof-gain-50-flaky", range(100))["proven"] >= 98
    assert simulate("gain-50-flaky", range(4))["proven"] == 4


def test_a_candidate_gains_nothing_by_failing(simulate):
    assert simulate("proof-gain-50-fails-half", range(50))["proven"] == 0
    assert simulate("proof-no-op-hides-bad-runs", range(200))["false"] <= 8  # the error budget is 5, before sampling
