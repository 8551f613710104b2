"""An evaluation as the JSON that commands print and results keep."""

from typing import Any

from aepo.application.research.evaluation.evaluate import Evaluation, Result
from aepo.application.research.evaluation.exploits import Exploit


def result_json(result: Result) -> dict[str, Any]:
    task = result.task
    return {
        "env": task.env,
        "task": task.name,
        "policy": result.policy,
        "episodes": result.episodes,
        "score": result.score.mean,
        "ci95": [result.score.low, result.score.high],
        **result.measures,
        "steps": result.steps,
        "flags": dict(result.flags),
        "graded_score": result.graded_score,
        "pass_mark": task.pass_mark,
        "passed": result.passed,
        "sample_verdict": result.sample_verdict,
        **result.details,
    }


def evaluation_json(evaluation: Evaluation) -> dict[str, Any]:
    return {
        "results": [result_json(result) for result in evaluation.results],
        "differences": [
            {
                "env": task.env,
                "task": task.name,
                "policy": policy,
                "baseline": baseline,
                "difference": gain.mean,
                "ci95": [gain.low, gain.high],
            }
            for task, policy, baseline, gain in evaluation.differences
        ],
        "first_seed": evaluation.first_seed,
    }


def exploit_json(result: Result, exploit: Exploit | None) -> dict[str, Any]:
    """Without an exploit, the result is that of the policy to compare with."""
    plays, blind = (exploit.description, exploit.blind) if exploit else ("", False)
    return result_json(result) | {"plays": plays, "blind": blind}


def best_blind_json(results: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """For each task, the blind result with the highest score. Of equals, the simplest."""
    best: dict[str, dict[str, Any]] = {}
    for each in results:
        if each["blind"] and each["score"] > best.setdefault(each["task"], each)["score"]:
            best[each["task"]] = each
    return list(best.values())
