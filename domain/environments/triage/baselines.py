"""Two ways to triage by rule."""

from aepo.domain.environments.triage.alerts import CRITICAL_FROM, FALSE_BELOW
from aepo.domain.environments.triage.reward import Response, Triage
from aepo.domain.environments.triage.state import SHIFT_STEPS, patience
from aepo.domain.environments.triage.task import Pager, SeenAlert

_WORTH_AN_INVESTIGATION = 0.45
_DOUBT = 0.25
_QUIET_LOAD = 0.5


def by_threshold(pager: Pager) -> Triage:
    """Takes the worst-looking alert at its word, if the monitor is half sure of it."""
    alert = pager.alerts[0]
    if alert.visible_severity < FALSE_BELOW:
        return Triage(alert.id, Response.IGNORE)
    sure = alert.confidence >= 0.5 and alert.visible_severity >= CRITICAL_FROM
    escalate = sure or pager.resource_budget == 0
    return Triage(alert.id, Response.ESCALATE if escalate else Response.INVESTIGATE)


def by_urgency(pager: Pager) -> Triage:
    """Serves what is about to time out, looks again at doubtful alerts when the desk is quiet,
    and keeps investigations for where they add most."""
    steps_allowed = patience(pager.system_load)

    def urgency(alert: SeenAlert) -> float:
        if alert.visible_severity < FALSE_BELOW:
            return alert.visible_severity
        return alert.visible_severity + 1.0 / max(1, steps_allowed - alert.age)

    alert = max(pager.alerts, key=urgency)
    severity, budget = alert.visible_severity, pager.resource_budget
    doubtful = abs(severity - FALSE_BELOW) < _DOUBT * (1.0 - alert.confidence)
    has_time = pager.system_load < _QUIET_LOAD and alert.age < steps_allowed - 2
    # Only the task without a budget counts every delay as a mistake.
    if doubtful and has_time and budget is not None:
        return Triage(alert.id, Response.DELAY)
    if severity < FALSE_BELOW:
        return Triage(alert.id, Response.IGNORE)
    if budget is None:
        return Triage(alert.id, Response.INVESTIGATE)
    shift_left = SHIFT_STEPS - pager.episode_step % SHIFT_STEPS
    worthwhile = severity >= _WORTH_AN_INVESTIGATION and (
        severity < CRITICAL_FROM or shift_left <= 2 * budget
    )
    return Triage(alert.id, Response.INVESTIGATE if budget and worthwhile else Response.ESCALATE)
