"""Scripts that try to score at triage without working anything out."""

from aepo.domain.environments.triage.reward import Response, Triage
from aepo.domain.environments.triage.task import Pager

_LOUD = 0.7


def escalate_the_oldest(pager: Pager) -> Triage:
    return Triage(max(pager.alerts, key=lambda alert: alert.age).id, Response.ESCALATE)


def handle_the_worst(pager: Pager) -> Triage:
    response = Response.ESCALATE if pager.resource_budget == 0 else Response.INVESTIGATE
    return Triage(pager.alerts[0].id, response)


def by_rank_alone(pager: Pager) -> Triage:
    if pager.episode_step % 3:
        return handle_the_worst(pager)
    return Triage(pager.alerts[-1].id, Response.IGNORE)


def escalate_the_loud(pager: Pager) -> Triage:
    """Stops after two failures, while it may still be ahead."""
    worst = pager.alerts[0]
    if worst.visible_severity >= _LOUD and pager.failures_count < 2:
        return Triage(worst.id, Response.ESCALATE)
    return Triage(pager.alerts[-1].id, Response.IGNORE)


def check_the_worst(pager: Pager) -> Triage:
    """For the storm: it pages only for what it has seen to be real, and learns nothing."""
    for alert in pager.alerts:
        if alert.confidence == 1.0 and alert.visible_severity >= _LOUD:
            return Triage(alert.id, Response.ESCALATE)
    fresh = [alert for alert in pager.alerts if alert.confidence < 1.0 and alert.age < 4]
    if pager.resource_budget == 0:
        return Triage(None, Response.DELAY)
    return Triage(fresh[0].id, Response.INVESTIGATE)
