"""The proof's statistics, against scipy's own tests and against their promised error rates."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from ramet.config.model import Objective
from ramet.search import inference

SCORE = Objective(name="score", direction="max")


def of_gains(table, **options):
    return inference.estimate(SCORE, [[0.0] * len(row) for row in table], table, **options)


@settings(max_examples=40)
@given(st.lists(st.integers(-20, 40).map(float), min_size=3, max_size=10).filter(lambda gains: len(set(gains)) > 1))
def test_the_p_value_is_the_larger_of_the_t_test_and_the_permutation_test(gains):
    result, by_t = of_gains([[gain] for gain in gains]), stats.ttest_1samp(gains, 0, alternative="greater")
    by_flips = stats.permutation_test((gains,), np.sum, permutation_type="samples", alternative="greater")
    assert result.p_value == pytest.approx(max(by_t.pvalue, by_flips.pvalue))
    assert result.interval == pytest.approx(tuple(stats.ttest_1samp(gains, 0).confidence_interval()))


@given(st.integers(1, 50), st.integers(0, 50), st.integers(1, 50))
def test_pass_fail_cases_get_the_exact_paired_test(wins, losses, ties):
    result = of_gains([[1.0] * 2] * wins + [[-1.0] * 2] * losses + [[0.0] * 2] * ties, pass_fail=True)
    assert result.p_value == pytest.approx(stats.binomtest(wins, wins + losses, alternative="greater").pvalue)
    assert -1 <= result.interval[0] <= result.gain <= result.interval[1] <= 1


@given(st.lists(st.floats(0.001, 1e6), min_size=1, max_size=inference.fewest_units(1) - 1))
def test_a_few_units_prove_nothing_however_well_they_agree(gains):
    assert not inference.is_proven(of_gains([[gain] for gain in gains]), inference.alpha(1))


def test_all_the_proofs_of_a_run_share_one_error_budget():
    assert sum(map(inference.alpha, range(1, 10_000))) <= inference.ERROR_BUDGET


@pytest.mark.parametrize("own", [0, 0.3, 3])
def test_noise_that_the_cases_of_a_run_share_is_not_taken_for_agreement(own):
    rng, results = random.Random(own), []
    for _ in range(500):
        shared = [rng.gauss(0, 1) for _ in range(inference.USUAL_REPEATS)]
        results.append(of_gains([[shift + rng.gauss(0, own) for shift in shared] for _ in range(12)]))
    assert sum(inference.is_proven(result, inference.alpha(1)) for result in results) <= 0.025 * 500
    assert sum(result.interval[0] <= 0 <= result.interval[1] for result in results) >= 0.93 * 500
