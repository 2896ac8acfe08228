"""What every strategy must do. RAMET_TEST_STRATEGY=module:Class adds one of your own to those tested."""

import copy
import os
import random
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ramet.config.model import Objective, Search
from ramet.records.candidate import Candidate
from ramet.records.change import Pair
from ramet.records.measurement import Cases, mean_metrics
from ramet.records.outcome import Outcome
from ramet.records.ticket import NoiseScale
from ramet.search.acceptance import decide
from ramet.search.changes import ChangePool
from ramet.search.frontier import build_frontier
from ramet.search.goals import Goals
from ramet.search.strategies import BUILT_IN, load_strategy
from ramet.search.strategies.plugin import Plugin
from ramet.search.strategy import Population, Room
from support.project import by_ticket

PLUGINS = Path(__file__).parents[2] / "examples/plugins"
TOY = "tournament:Tournament"
NAMES = [*BUILT_IN, TOY, *os.environ.get("RAMET_TEST_STRATEGY", "").split()]
OBJECTIVES = [Objective(name="score", direction="max"), Objective(name="size", direction="min", at_most=3)]
CASES = ("a", "b", "c")

value = st.integers(0, 4).map(float)
scores = st.fixed_dictionaries(dict.fromkeys(CASES, st.fixed_dictionaries({"score": value, "size": value})))


@st.composite
def candidates(draw, id, status="accepted"):
    rows = draw(scores)
    mean = mean_metrics(rows.values())
    features = draw(st.fixed_dictionaries({}, optional={"size": value, "diff": value}))
    outcome = Outcome(status, scores=rows, samples=(mean,), gained=draw(st.booleans()), features=features)
    if id == "c0":  # it stands for the baseline
        return Candidate(id, outcome, metrics=mean)
    return Candidate(id, outcome, draw(st.integers(0, 40)), ("c0",), operator="mutate", metrics=mean)


@st.composite
def populations(draw):
    members = [draw(candidates(f"c{number}")) for number in range(draw(st.integers(1, 6)))]
    goals = Goals(OBJECTIVES, members[0].metrics)
    leader = max(members, key=lambda member: goals.rank(member.metrics))
    members += draw(st.lists(candidates("stone", "stepping-stone"), max_size=1))
    frontier = build_frontier(members, leader.id, goals, "both")
    changes = {member.id: frozenset([member.id] if member is not members[0] else []) for member in members}
    pairs = [Pair(frozenset(), changes[each.id], members[0].metrics, each.metrics) for each in members[1:]]
    noise = dict.fromkeys(("score", "size"), NoiseScale(0.5, 1.0))
    pool = ChangePool(list(changes)[1:], pairs, [], changes[leader.id], goals, noise, [1.0] * len(pairs))
    return Population(
        members={member.id: member for member in members},
        leader=leader,
        frontier=lambda: frontier,
        pool=lambda: pool,
        ancestry={member.id: (1 << number) // 2 for number, member in enumerate(members)},
        merged=frozenset([frozenset(["c1", "c2"])]),
        goals=goals,
        cases=Cases(train=CASES),
        settings=Search(),
        deterministic=draw(st.booleans()),
        proposals=draw(st.integers(0, 50)),
        imports=0,
        plateau=draw(st.integers(0, 20)),
        rejected={"worse": draw(candidates("worse", "rejected-no-gain"))},
        tries={"c0": 9},
        duplicates={"c0": draw(st.integers(0, 9))},
    )


@pytest.fixture(scope="module", params=NAMES)
def strategy(request):
    """The wrapper for plug-ins raises on any answer that is not valid."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(PLUGINS)
        return Plugin(request.param, load_strategy(request.param))


def answers(strategy, population, child, seed):
    room = Room(pairs=seed % 50, proposals=seed % 3)
    return (
        strategy.parent(population, random.Random(seed)),
        strategy.operator(population, population.plateau, random.Random(seed)),
        strategy.admit(population, child, population.leader),
        strategy.pairs(population, room),
        strategy.measure_next(population, room, random.Random(seed)),
    )


@given(populations(), candidates("child"), st.integers())
def test_its_answers_are_valid_repeat_and_change_nothing(strategy, population, child, seed):
    before = copy.deepcopy(population)
    first = answers(strategy, population, child, seed)
    answers(strategy, population, child, seed + 1)
    assert answers(strategy, population, child, seed) == first
    assert population == before


@given(populations(), candidates("child"))
def test_it_does_no_input_or_output(strategy, population, child):
    answers(strategy, population, child, 0)  # the first call may import modules
    called = []

    def watch(frame, event, function):
        if event == "c_call" and getattr(function, "__module__", None) in ("io", "_io", "posix", "_socket"):
            called.append(function)

    sys.setprofile(watch)
    try:
        answers(strategy, population, child, 0)
    finally:
        sys.setprofile(None)
    assert called == []


@given(populations(), candidates("child"), st.data())
def test_the_lead_never_passes_beyond_a_hard_limit(strategy, population, child, data):
    rival = data.draw(st.sampled_from(list(population.members.values())))
    excess = population.goals.excess
    decision = decide(strategy, population, child, rival)
    if excess(child.metrics) and not excess(rival.metrics):
        assert decision.rejection or decision.is_undecided
    if decision.leads:
        assert excess(child.metrics) <= excess(population.leader.metrics)


def test_a_strategy_from_outside_the_package_runs_a_search(project):
    """The second proposal only ties, which this strategy accepts and the default does not."""
    seat = by_ticket("echo 2 > src/a.txt", "echo '# tie' > src/b.txt", "echo 5 > src/a.txt")
    project.simple(seat, search={"strategy": TOY}, budget={"proposals": 3})
    result = project.run(env={"PYTHONPATH": PLUGINS})
    assert (result["verdict"], result["objectives"]["score"]["value"]) == ("improved", 5)
    assert result["outcomes"] == {"accepted": 3}


def test_a_strategy_that_is_unknown_or_answers_wrongly_gets_a_clear_error(project):
    project.simple(search={"strategy": "atuo"})
    assert "Did you mean `auto`?" in project.refused()
    mistaken = "from tournament import Tournament\nclass Wrong(Tournament):\n    def parent(self, *_): return 'c9'\n"
    (project.notes / "mistaken.py").write_text(mistaken)
    project.simple(search={"strategy": "mistaken:Wrong"})
    ran = project.ramet("run", code=2, env={"PYTHONPATH": f"{PLUGINS}:{project.notes}"})
    assert "returned 'c9' from `parent`, which must return a member's id" in ran.err
