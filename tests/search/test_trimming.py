"""Which hunks stay."""

from hypothesis import given
from hypothesis import strategies as st

from ramet.search.trimming import MOST_PAIRS, Removal, is_idle, trim

hunk = st.integers(0, 7)


@given(st.sets(hunk, min_size=1), st.sets(st.tuples(hunk, hunk).filter(lambda pair: pair[0] > pair[1])))
def test_exactly_the_useful_hunks_and_what_they_use_stay(useful, uses):
    def without(gone):
        if any(used in gone and user not in gone for user, used in uses):
            return Removal("breaks")
        return Removal("loses", 1.0) if gone & useful else Removal("idle")

    needed = set(useful)
    for user, used in sorted(uses, reverse=True):
        needed |= {used} if user in needed else set()
    assert set(trim(8, without)) == needed


def test_of_two_hunks_that_do_the_same_job_one_stays():
    assert set(trim(3, lambda gone: Removal("loses", 1.0) if {0, 2} <= gone else Removal("idle"))) == {2}


def test_under_noise_only_a_loss_shown_to_be_small_lets_a_hunk_go():
    assert is_idle([0.1, -0.1, 0.05], allowed=1) is True
    assert is_idle([3, -3, 0], allowed=1) is None
    assert is_idle([3, -3] * (MOST_PAIRS // 2), allowed=1) is False
    assert is_idle([0.5, 0.5, 0.5], allowed=1) is False
