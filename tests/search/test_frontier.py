"""Properties of the frontier, each checked against its plain definition."""

import random

from hypothesis import given
from hypothesis import strategies as st

from ramet.config.model import Objective
from ramet.records.candidate import Candidate
from ramet.records.measurement import mean_metrics
from ramet.records.outcome import Outcome
from ramet.search.frontier import build_frontier
from ramet.search.goals import Goals

OBJECTIVES = [Objective(name="score", direction="max"), Objective(name="size", direction="min", at_most=3)]
CASES = ("a", "b", "c", "d")

value = st.integers(0, 4).map(float)  # few values, so that ties are common
metrics = st.fixed_dictionaries({"score": value, "size": value})
scores = st.fixed_dictionaries(dict.fromkeys(CASES, metrics))


def candidate(id, rows):
    mean = mean_metrics(rows.values())
    return Candidate(id, Outcome("accepted", scores=rows, samples=(mean,)), metrics=mean)


populations = st.lists(scores, min_size=1, max_size=9).map(lambda all: [*map(candidate, "012345678", all)])


def frontier_of(population, keys):
    goals = Goals(OBJECTIVES, population[0].metrics)
    leader = max(population, key=lambda member: goals.rank(member.metrics))
    return build_frontier(population, leader.id, goals, keys)


def within_limit(population):
    return [member for member in population if member.metrics["size"] <= 3]


def point(member):
    return member.metrics["score"], -member.metrics["size"]


def dominates(one, other):
    return one != other and one[0] >= other[0] and one[1] >= other[1]


@given(populations.filter(within_limit))
def test_by_objective_it_holds_each_trade_off_within_the_limit_once(population):
    points = {point(member) for member in within_limit(population)}
    trade_offs = [one for one in points if not any(dominates(other, one) for other in points)]
    frontier = frontier_of(population, "objective")
    assert sorted(point(population[int(id)]) for id in frontier.members) == sorted(trade_offs)
    assert point(population[int(frontier.leader)]) == max(trade_offs)


@given(populations.filter(within_limit))
def test_ranks_follow_dominance_and_the_ends_of_a_front_are_least_crowded(population):
    standing = {point(population[int(id)]): row for id, row in frontier_of(population, "objective").standing.items()}
    for one, (rank, _) in standing.items():
        assert rank == max((standing[other][0] + 1 for other in standing if dominates(other, one)), default=0)
    front = sorted(one for one, (rank, _) in standing.items() if rank == 0)
    assert all(standing[end] < standing[inner] for end in (front[0], front[-1]) for inner in front[1:-1])


@given(populations.filter(within_limit))
def test_by_case_every_best_score_is_kept_and_nobody_is_redundant(population):
    frontier, feasible = frontier_of(population, "case"), within_limit(population)
    best = {case: max(member.outcome.scores[case]["score"] for member in feasible) for case in CASES}
    led = {
        id: {case for case in CASES if population[int(id)].outcome.scores[case]["score"] == best[case]}
        for id in frontier.members
    }
    assert set().union(*led.values()) == set(CASES) and set(led) <= {member.id for member in feasible}
    for id in set(led) - {frontier.leader}:
        others = [cases for other, cases in led.items() if other not in (id, frontier.leader)]
        assert led[id].difference(*others) and frontier.leads[id] == len(led[id])


@given(populations)
def test_by_both_it_is_the_union(population):
    by_case, by_objective, by_both = (frontier_of(population, keys).members for keys in ("case", "objective", "both"))
    assert set(by_both) == {*by_case, *by_objective} and len(set(by_both)) == len(by_both)


@given(populations, st.sampled_from(["case", "objective", "both"]), st.integers())
def test_a_parent_is_within_the_limit_if_anyone_is(population, keys, seed):
    frontier = frontier_of(population, keys)
    allowed = [member.id for member in within_limit(population)] or [frontier.leader]
    assert frontier.draw(random.Random(seed)) in allowed
