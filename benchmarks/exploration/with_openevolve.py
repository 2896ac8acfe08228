"""OpenEvolve on some problems: python with_openevolve.py 'JSON list of [landscape, most_flips, seed]'

It prints the best score on each. The controller, database and prompts are OpenEvolve's own, with default settings.
Its one worker is a thread in place of a process, which changes no decision and takes far less time.
"""

import asyncio
import json
import logging
import re
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import count
from pathlib import Path

from landscapes import PROPOSALS, Problem, from_text
from openevolve import OpenEvolve, process_parallel
from openevolve.config import Config, LLMModelConfig

EVALUATOR = """\
from pathlib import Path

from landscapes import Problem, from_text

PROBLEM = {problem!r}


def evaluate(path):
    return {{"combined_score": PROBLEM.score(from_text(Path(path).read_text().split('"')[1]))}}
"""


class InThread(ThreadPoolExecutor):
    def __init__(self, initializer, initargs, **_):
        super().__init__(1, initializer=initializer, initargs=initargs)

    def submit(self, *call):
        future = super().submit(*call)
        wait([future])  # or the controller would sleep until its next poll
        return future


class BlindAuthor:
    problem = None
    calls = None

    def __init__(self, config):
        self.model = config.name

    async def generate_with_context(self, system_message, messages, **_):
        current = messages[-1]["content"].rpartition("# Current Program\n")[2]
        bits = from_text(re.search(r'BITS = "([01]+)"', current)[1])
        return f"```python\n{program(self.problem, self.problem.mutate(bits, next(self.calls)))}```"


def program(problem, bits):
    return f'BITS = "{problem.as_text(bits)}"\n'


def best_score(problem):
    BlindAuthor.problem = problem
    BlindAuthor.calls = count()
    config = Config(
        max_iterations=PROPOSALS,
        checkpoint_interval=PROPOSALS + 1,
        diff_based_evolution=False,
        language="python",
        random_seed=problem.seed,
    )
    config.llm.models = config.llm.evaluator_models = [LLMModelConfig(name="blind", init_client=BlindAuthor)]
    config.evaluator.cascade_evaluation = False
    config.database.log_prompts = False
    evaluator = Path(f"evaluate_{problem.landscape}_{problem.most_flips}_{problem.seed}.py")
    evaluator.write_text(EVALUATOR.format(problem=problem))
    Path("program.py").write_text(program(problem, frozenset()))
    best = asyncio.run(OpenEvolve("program.py", str(evaluator), config, output_dir="output").run())
    assert next(BlindAuthor.calls) == PROPOSALS
    return best.metrics["combined_score"]


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    process_parallel.ProcessPoolExecutor = InThread
    print(json.dumps([best_score(Problem(*row)) for row in json.loads(sys.argv[1])]))
