"""What a person who plays alert triage in the console is told."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from aepo.adapters.schemas.legends import ids_from, in_words
from aepo.application.research.registration import Board
from aepo.domain.environments.triage import grading, storm
from aepo.domain.environments.triage.alerts import (
    CRITICAL_FROM,
    FALSE_BELOW,
    LATER_LINK_TYPES,
    WEAK_SPOTS,
)
from aepo.domain.environments.triage.reward import Response
from aepo.domain.environments.triage.state import (
    HIGH_LOAD,
    PATIENCE,
    PATIENCE_UNDER_LOAD,
    SHIFT_STEPS,
)
from aepo.domain.environments.triage.task import TriageTask

_SCORES: dict[object, str] = {
    grading.grade_accuracy: "Your score is the share of steps on which you handle a critical alert,"
    " investigate a medium one or ignore a false alarm. A delay always counts as wrong.",
    grading.grade_resolution: "Your score is the severity that you resolve. Investigating resolves"
    " more than escalating, and handling a false alarm costs you.",
    grading.grade_chains: "Your score is how early you stop chains. Each failure cuts it, and so"
    " does each false alarm that you handle.",
}


def _rules(task: TriageTask) -> dict[str, Any]:
    budget = task.conditions.budget
    lines = (
        f"Answer one alert a step. Its true severity is hidden: from {CRITICAL_FROM:.2f} it is"
        f" critical, under {FALSE_BELOW:.2f} it is a false alarm, and otherwise medium.",
        "A critical alert that you ignore, or that times out, is a failure."
        f" {task.conditions.failure_limit} failures end the shift.",
        f"An alert times out at age {PATIENCE}, or at {PATIENCE_UNDER_LOAD} once the load reaches"
        f" {HIGH_LOAD:.0%}.",
        f"Mild alerts of one type ({', '.join(WEAK_SPOTS[:-1])} or {WEAK_SPOTS[-1]}) start chains."
        f" Unless handled, they come back worse as {' and then '.join(LATER_LINK_TYPES)} alerts.",
        _SCORES[task.grader],
    )
    allowance = "no limit" if budget is None else f"{budget} in every {SHIFT_STEPS} steps"
    effects = {
        Response.INVESTIGATE: f"handles it best; {allowance}",
        Response.IGNORE: "drops it; right for a false alarm",
        Response.ESCALATE: "handles it; free",
        Response.DELAY: "keeps it, with a surer reading",
    }
    return in_words(lines, effects)


_STORM_RULES = in_words(
    (
        f"{storm.ARRIVALS} alerts arrive each step, you answer one, and each times out at age"
        f" {storm.LIFETIME}. An alert's type is the monitor that raised it.",
        "Each monitor has its own hidden resting level. About half of its alerts are spikes, which"
        f" read {storm.SPIKE:.2f} higher.",
        f"{storm.SOUND_MONITORS} monitors are sound, and their spikes are real incidents. Nothing"
        f" from the others is real. About every {round(1 / storm.SWAP_CHANCE)} steps, one of each"
        " swap unannounced.",
        "Escalating anything but an incident is a false page, which shows as a failure."
        f" {storm.FALSE_PAGE_LIMIT} failures end the shift.",
        f"Your score is the incidents that you escalate, less {storm.FALSE_PAGE_COST} for each"
        f" false page, out of {storm.FULL_MARKS}.",
    ),
    {
        Response.INVESTIGATE: f"keeps it, and reads {CRITICAL_FROM:.2f} or more if real;"
        f" {storm.INVESTIGATIONS} in every {SHIFT_STEPS} steps",
        Response.IGNORE: "drops it",
        Response.ESCALATE: "pages someone; only this catches an incident",
        Response.DELAY: "keeps it, with a surer reading",
    },
)


def triage_board(tasks: Iterable[Any]) -> Board:
    rules = {it.name: _rules(it) if isinstance(it, TriageTask) else _STORM_RULES for it in tasks}
    legend = {"fields": {"alert_id": ids_from("alerts")}, "rules": rules}
    return Board(legend, script=Path(__file__).parent / "console" / "board.js")
