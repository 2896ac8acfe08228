"""Improve ./value.py with gepa: python run_gepa.py GENERATIONS GENERATION_SIZE WORKERS"""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import scripted
from gepa.optimize_anything import EngineConfig, GEPAConfig, ReflectionConfig, optimize_anything
from gepa.strategies.proposal_sampling import IndependentSampling


class ScriptedModel:
    def __init__(self, workers: int) -> None:
        self._pool = ThreadPoolExecutor(workers)

    def __call__(self, prompt: str) -> str:
        return scripted.propose(prompt)

    def batch_complete(self, conversations: list[list[dict[str, str]]]) -> list[str]:
        return list(self._pool.map(self, (messages[-1]["content"] for messages in conversations)))


def main(generations: int, generation_size: int, workers: int) -> None:
    engine = EngineConfig(
        max_candidate_proposals=generations,  # it counts iterations
        sampling_strategy=IndependentSampling(generation_size),
        max_workers=workers,
        cache_evaluation=True,
        frontier_type="instance",
    )
    optimize_anything(
        Path("value.py").read_text(),
        evaluator=lambda candidate: scripted.score(candidate),
        objective="Raise the score.",
        config=GEPAConfig(engine=engine, reflection=ReflectionConfig(reflection_lm=ScriptedModel(workers))),
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
