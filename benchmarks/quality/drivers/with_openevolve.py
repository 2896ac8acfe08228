"""OpenEvolve, set for a small model and few calls: whole files, one island, and no other programs in the prompt."""

from pathlib import Path

from assignment import Answer, Assignment
from openevolve import run_evolution
from openevolve.config import Config

if __name__ == "__main__":
    job = Assignment.read()
    settings = {
        "random_seed": job.seed,
        "diff_based_evolution": False,
        "llm": {"api_base": job.url, "api_key": "none", "models": [{"name": "served"}], "timeout": 3600, "retries": 0},
        "prompt": {"system_message": job.goal, "num_top_programs": 0, "num_diverse_programs": 0},
        "database": {"num_islands": 1},
        "evaluator": {"cascade_evaluation": False, "parallel_evaluations": 1, "timeout": 3600},
    }
    evaluator = Path(__file__).with_name("openevolve_evaluator.py")
    result = run_evolution(job.project / "library.py", evaluator, Config.from_dict(settings), job.calls, "output")
    first = float(Path("scores.txt").read_text().split()[0])
    job.hand_in(Answer(result.best_code, result.best_score / first))
