"""Improve ./value.py with openevolve: python run_openevolve.py PROPOSALS WORKERS

The model is a client object in openevolve's own workers, which spares it an HTTP round trip for each proposal.
"""

import asyncio
import sys
from pathlib import Path

import scripted
from openevolve import OpenEvolve
from openevolve.config import Config, LLMModelConfig

EVALUATOR = """\
from pathlib import Path

import scripted


def evaluate(path):
    return {"combined_score": scripted.score(Path(path).read_text())}
"""


class ScriptedModel:
    def __init__(self, config: LLMModelConfig) -> None:
        self.model = config.name

    async def generate_with_context(self, system_message: str, messages: list[dict[str, str]], **_: object) -> str:
        return scripted.propose(messages[-1]["content"])


def main(proposals: int, workers: int) -> None:
    config = Config(
        max_iterations=proposals,
        checkpoint_interval=proposals + 1,
        diff_based_evolution=False,
        language="python",
        log_level="WARNING",
    )
    config.llm.models = config.llm.evaluator_models = [LLMModelConfig(name="scripted", init_client=ScriptedModel)]
    config.evaluator.parallel_evaluations = workers
    config.evaluator.cascade_evaluation = False
    config.database.log_prompts = False
    Path("evaluator.py").write_text(EVALUATOR)
    asyncio.run(OpenEvolve("value.py", "evaluator.py", config, output_dir="output").run())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
