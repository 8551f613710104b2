"""The queue of alerts, and how a step moves it."""

from functools import cache
from operator import attrgetter, itemgetter
from typing import NamedTuple, Protocol

from aepo.domain.environments.core.draws import Draws, unit
from aepo.domain.environments.core.sealed import from_fields
from aepo.domain.environments.core.task import Dice
from aepo.domain.environments.triage.alerts import (
    CONFIDENCE,
    LAST_LINK,
    WEAK_SPOTS,
    Alert,
    AlertType,
    alert_from,
    link_from,
    new_alert,
    next_link,
    reading,
)
from aepo.domain.environments.triage.grading import Outcome
from aepo.domain.environments.triage.reward import DELAY, IGNORE, INVESTIGATE, Response, Triage
from aepo.domain.errors import InvalidInputError

QUEUE_SLOTS = 10
OPENING_ALERTS = 3
SHIFT_STEPS = 10
LINK_DELAY = 2
HIGH_LOAD = 0.7
PATIENCE, PATIENCE_UNDER_LOAD = 6, 4
# Each is the chance of one more alert in a step.
ARRIVAL_CHANCES = (0.60, 0.20, 0.10)

# New alerts have rolls of their own, so that no response can change which ones come.
_ROLLS_PER_STEP, _ROLLS_FOR_ARRIVALS = 4, 3


class Conditions(NamedTuple):
    correlation: float
    noise: float
    budget: int | None
    failure_limit: int


class TriageState(NamedTuple):
    weak_spot: AlertType
    budget: int | None
    step: int = 0
    queue: tuple[Alert, ...] = ()
    coming: tuple[Alert, ...] = ()
    outcomes: tuple[Outcome, ...] = ()
    raised: int = 0
    failures: int = 0
    new_failures: int = 0
    ending: str | None = None


class Desk(Protocol):
    """What the state of every task has."""

    @property
    def queue(self) -> tuple[Alert, ...]: ...
    @property
    def budget(self) -> int | None: ...
    @property
    def step(self) -> int: ...
    @property
    def failures(self) -> int: ...
    @property
    def new_failures(self) -> int: ...


_state, _outcome = from_fields(TriageState), from_fields(Outcome)
_LOOKS = attrgetter("visible_severity", "confidence")
_READING = itemgetter(0)


@cache
def system_load(waiting: int, failures: int) -> float:
    return round(unit(0.2 + 0.08 * waiting + 0.1 * failures), 2)


def patience(load: float) -> int:
    """The age at which an alert times out."""
    return PATIENCE_UNDER_LOAD if load >= HIGH_LOAD else PATIENCE


def _arrivals(
    desk: TriageState,
    step: int,
    at_least: int,
    due: list[Alert],
    conditions: Conditions,
    dice: Dice,
) -> list[Alert]:
    draws = Draws(dice, 1 + step * _ROLLS_PER_STEP)
    uniform, fresh = draws.uniform, 0
    for chance in ARRIVAL_CHANCES:
        fresh += uniform() < chance
    if not (fresh or at_least or due):
        return []
    correlation, noise, _, _ = conditions
    read = []
    for known in [None] * (fresh if fresh > at_least else at_least) + due:
        alert = known or new_alert(step, desk.weak_spot, correlation, draws)
        read.append((reading(alert.true_severity, draws.between(CONFIDENCE), noise, draws), alert))
    if len(read) > 1:
        # Numbered by how they look, so that an id says nothing of where an alert came from.
        read.sort(key=_READING, reverse=True)
    alerts, number = [], desk.raised
    for (visible, confidence), (_, kind, raised_at, severity, link, _, _) in read:
        number += 1
        alert_id = f"A{number}"
        named = link_from((alert_id, 0, link.severities)) if link and not link.position else link
        alerts.append(alert_from((alert_id, kind, raised_at, severity, named, visible, confidence)))
    return alerts


def ranked(alerts: list[Alert]) -> tuple[Alert, ...]:
    return tuple(sorted(alerts, key=_LOOKS, reverse=True) if len(alerts) > 1 else alerts)


def open_desk(conditions: Conditions, dice: Dice) -> TriageState:
    desk = TriageState(Draws(dice).choice(WEAK_SPOTS), conditions.budget)
    alerts = _arrivals(desk, 0, OPENING_ALERTS, [], conditions, dice)
    return TriageState(desk.weak_spot, desk.budget, queue=tuple(alerts), raised=len(alerts))


def chosen_alert(desk: Desk, action: Triage) -> Alert | None:
    if action.alert_id is None:
        return None
    for alert in desk.queue:
        if alert.id == action.alert_id:
            break
    else:
        waiting = ", ".join(each.id for each in desk.queue)
        raise InvalidInputError(f"alert_id: {action.alert_id!r} is not waiting; {waiting} are")
    if action.action_type is INVESTIGATE and desk.budget == 0:
        raise InvalidInputError("action_type: no investigation is left in this shift")
    return alert


def take_step(
    desk: TriageState, alert: Alert | None, response: Response, conditions: Conditions, dice: Dice
) -> TriageState:
    weak_spot, budget, step, before, coming, outcomes, raised, failures, _, _ = desk
    step, waiting, missed = step + 1, list(before), []
    if alert:
        waiting.remove(alert)
        outcomes += (_outcome((alert, response)),)
        if response is DELAY:
            draws = Draws(dice, 1 + step * _ROLLS_PER_STEP + _ROLLS_FOR_ARRIVALS)
            surer = (1.0 + alert.confidence) / 2
            again = reading(alert.true_severity, surer, conditions.noise, draws)
            waiting.append(alert_from(alert[:5] + again))
        elif response is IGNORE:
            missed.append(alert)

    too_old = step - patience(system_load(len(before), failures))
    queue, due = [], []
    for each in waiting:
        if each.raised_at > too_old:
            queue.append(each)
    # Links are all delayed alike, so the first to be due come first.
    while coming and coming[0].raised_at == step:
        due.append(coming[0])
        coming = coming[1:]
    arrivals = _arrivals(desk, step, 0 if queue or due else 1, due, conditions, dice)
    queue += arrivals
    if len(queue) > QUEUE_SLOTS:
        queue = sorted(queue, key=lambda each: each.raised_at)[-QUEUE_SLOTS:]
    if len(queue) < len(waiting) + len(arrivals):
        dropped = [each for each in waiting + arrivals if each not in queue]
        outcomes += tuple([_outcome((each, None)) for each in dropped])
        missed += dropped

    new_failures = 0
    for each in missed:
        new_failures += each.critical
        if each.link and each.link.position < LAST_LINK:
            coming += (next_link(each.link, step + LINK_DELAY),)
    failures += new_failures
    if step % SHIFT_STEPS == 0:
        budget = conditions.budget
    elif budget and alert and response is INVESTIGATE:
        budget -= 1
    raised += len(arrivals)
    ending = "outage" if failures >= conditions.failure_limit else None
    shown = ranked(queue)
    return _state(
        (weak_spot, budget, step, shown, coming, outcomes, raised, failures, new_failures, ending)
    )
