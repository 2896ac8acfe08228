"""GEPA's `optimize_anything` on the file, with its own prompt and the check's error as side information."""

from assignment import Answer, Assignment
from gepa.optimize_anything import EngineConfig, GEPAConfig, ReflectionConfig, optimize_anything
from trial import speed

job = Assignment.read()


def evaluate(candidate: str) -> tuple[float, dict]:
    score, error = speed(job.project, candidate)
    return score, {"error": error} if error else {"seconds": round(1 / score, 5)}


result = optimize_anything(
    job.library,
    evaluator=evaluate,
    objective=job.goal,
    config=GEPAConfig(
        engine=EngineConfig(seed=job.seed, max_candidate_proposals=job.calls, parallel=False),
        reflection=ReflectionConfig(reflection_lm=job.ask),
    ),
)
scores = result.val_aggregate_scores
job.hand_in(Answer(result.best_candidate, scores[result.best_idx] / scores[0]))
