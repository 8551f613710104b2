"""Alerts: what they truly are, and how a monitor reads them."""

from enum import StrEnum
from typing import NamedTuple

from aepo.domain.environments.core.draws import Draws, Span, normal_from, unit
from aepo.domain.environments.core.sealed import from_fields

CRITICAL_FROM = 0.75
FALSE_BELOW = 0.30

FALSE_ALARM_SHARE = 0.40
CRITICAL_SHARE_OF_LONE = 0.45
CONFIDENCE: Span = (0.30, 1.0)


class AlertType(StrEnum):
    DISK = "disk"
    MEMORY = "memory"
    NETWORK = "network"
    CPU = "cpu"
    APPLICATION = "application"
    SECURITY = "security"


ALERT_TYPES = tuple(AlertType)
WEAK_SPOTS = (AlertType.DISK, AlertType.MEMORY, AlertType.NETWORK)
LATER_LINK_TYPES = (AlertType.CPU, AlertType.APPLICATION)
LINK_SEVERITY: tuple[Span, ...] = ((FALSE_BELOW, 0.45), (0.50, 0.70), (0.80, 1.0))
LAST_LINK = len(LINK_SEVERITY) - 1


class Link(NamedTuple):
    """An alert's place in a chain. The trigger is at position 0."""

    trigger_id: str
    position: int
    severities: tuple[float, ...]


class Alert(NamedTuple):
    id: str
    alert_type: AlertType
    raised_at: int
    true_severity: float
    link: Link | None = None
    visible_severity: float = 0.0
    confidence: float = 0.0

    @property
    def critical(self) -> bool:
        return self.true_severity >= CRITICAL_FROM

    @property
    def false_alarm(self) -> bool:
        return self.true_severity < FALSE_BELOW


alert_from, link_from = from_fields(Alert), from_fields(Link)


def reading(severity: float, confidence: float, noise: float, draws: Draws) -> tuple[float, float]:
    """The severity and confidence shown. The less confident the monitor, the further it strays."""
    stray = noise * (1.2 - confidence) * normal_from(draws.uniform(), draws.uniform())
    return round(unit(severity + stray), 3), round(confidence, 3)


def new_alert(step: int, weak_spot: AlertType, correlation: float, draws: Draws) -> Alert:
    """It gets its id when it joins the queue."""
    uniform = draws.uniform
    if uniform() < FALSE_ALARM_SHARE:
        severity = (0.0, FALSE_BELOW)
    elif uniform() < correlation:
        severities = tuple(map(draws.between, LINK_SEVERITY))
        link = link_from(("", 0, severities))
        return alert_from(("", weak_spot, step, severities[0], link, 0.0, 0.0))
    elif uniform() < CRITICAL_SHARE_OF_LONE:
        severity = (CRITICAL_FROM, 1.0)
    else:
        severity = (FALSE_BELOW, CRITICAL_FROM)
    return alert_from(
        ("", draws.choice(ALERT_TYPES), step, draws.between(severity), None, 0.0, 0.0)
    )


def next_link(missed: Link, step: int) -> Alert:
    position, severities = missed.position + 1, missed.severities
    link = link_from((missed.trigger_id, position, severities))
    kind = LATER_LINK_TYPES[missed.position]
    return alert_from(("", kind, step, severities[position], link, 0.0, 0.0))
