"""The four responses to an alert, and what each earns."""

from enum import StrEnum
from typing import NamedTuple

from aepo.domain.environments.triage.alerts import CRITICAL_FROM, FALSE_BELOW, Alert

LOWEST, HIGHEST = -8.0, 15.0


class Response(StrEnum):
    INVESTIGATE = "INVESTIGATE"
    IGNORE = "IGNORE"
    ESCALATE = "ESCALATE"
    DELAY = "DELAY"


# Looking a member up on its class is slow before Python 3.12.
INVESTIGATE, IGNORE, ESCALATE, DELAY = Response
HANDLING = (INVESTIGATE, ESCALATE)


class Triage(NamedTuple):
    """Without an alert, the step just passes."""

    alert_id: str | None
    action_type: Response


def _for_severity(alert: Alert, response: Response) -> dict[str, float]:
    if alert.true_severity >= CRITICAL_FROM:
        if response in HANDLING:
            return {"critical_handled": 10.0}
        return {"missed_critical": -8.0} if response is IGNORE else {"risky_delay": -2.4}
    if response is DELAY:
        return {}
    if alert.true_severity < FALSE_BELOW:
        if response is IGNORE:
            return {"false_positive_ignored": 3.0}
        wasted = "investigation" if response is INVESTIGATE else "escalation"
        return {f"unnecessary_{wasted}": -2.0}
    if response is IGNORE:
        return {"medium_ignored": -2.0 * alert.true_severity}
    weight = 2.0 if response is INVESTIGATE else 1.0
    return {"medium_handled": weight * alert.true_severity}


def reward_parts(alert: Alert, response: Response) -> dict[str, float]:
    """Before the task's multiplier."""
    parts = _for_severity(alert, response)
    if alert.link and response in HANDLING:
        parts["failure_prevented"] = 5.0
    return parts
