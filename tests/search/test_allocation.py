import runpy
from pathlib import Path

SIMULATION = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/allocation.py"))


def test_the_bandit_reaches_a_gain_for_less_than_taking_turns():
    ratios = {title: SIMULATION["cost_ratio"](seats, 100) for title, seats in SIMULATION["SCENARIOS"].items()}
    assert ratios.pop("four equal seats") < 1.15
    assert max(ratios.values()) <= 0.6, ratios
