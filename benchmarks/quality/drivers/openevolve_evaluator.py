"""The evaluator, as OpenEvolve calls it."""

from pathlib import Path

from assignment import Assignment
from openevolve.evaluation_result import EvaluationResult
from trial import speed


def evaluate(program_path: str) -> EvaluationResult:
    score, error = speed(Assignment.read().project, Path(program_path).read_text())
    # OpenEvolve's result leaves out the starting score, which its claim is measured against.
    with Path("scores.txt").open("a") as scores:
        print(score, file=scores)
    return EvaluationResult({"combined_score": score}, {"error": error} if error else {})
