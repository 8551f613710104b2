"""Alert triage's typed models and codec."""

from functools import cache
from struct import Struct
from typing import Any

import numpy as np
from pydantic import Field

from aepo.adapters.schemas.sealed import Count, Identifier, LazySchema, SealedCodec, Share, one_hot
from aepo.application.arrays import Bools, Features
from aepo.domain.environments.core.sealed import from_fields
from aepo.domain.environments.triage.alerts import ALERT_TYPES, AlertType
from aepo.domain.environments.triage.reward import DELAY, INVESTIGATE, Response, Triage
from aepo.domain.environments.triage.state import PATIENCE, QUEUE_SLOTS, SHIFT_STEPS
from aepo.domain.environments.triage.task import TRIAGE_TASKS, Pager

_RESPONSES = tuple(Response)
_LONGEST_EPISODE = max(task.max_steps for task in TRIAGE_TASKS)
_FULL_BUDGET = max(task.conditions.budget or 0 for task in TRIAGE_TASKS)
_MOST_FAILURES = max(task.conditions.failure_limit for task in TRIAGE_TASKS)
_ABOUT_THE_DESK, _ABOUT_AN_ALERT = 9, 4 + len(ALERT_TYPES)
_pack_desk = Struct(f"{_ABOUT_THE_DESK}f").pack
_pack_alert = Struct(f"4f{4 * len(ALERT_TYPES)}s").pack
_TYPE_FLAGS = {
    each: np.array(one_hot(each, ALERT_TYPES), np.float32).tobytes() for each in ALERT_TYPES
}
_FLOAT32 = np.dtype(np.float32)
_PASS, _triage = Triage(None, DELAY), from_fields(Triage)


class Alert(LazySchema):
    """An alert that is waiting."""

    id: str
    visible_severity: Share = Field(description="A noisy reading of the hidden true severity")
    confidence: Share = Field(description="The higher it is, the less noisy the reading")
    alert_type: AlertType
    age: Count = Field(
        description="Steps waited. It times out at 6, or at 4 under high load. In a storm, at 5"
    )


class TriageObservation(LazySchema):
    """The queue of alerts, and the state of the desk."""

    alerts: list[Alert] = Field(max_length=QUEUE_SLOTS, description="The worst-looking first")
    system_load: Share = Field(description="High from 0.7")
    queue_length: Count
    time_remaining: Count = Field(description="Steps left")
    episode_step: Count
    resource_budget: Count | None = Field(
        description="Investigations left in this shift of ten steps. Null means unlimited"
    )
    failures_count: Count = Field(description="System failures so far. In a storm, false pages")
    failures_this_step: Count


class TriageAction(LazySchema):
    """A response to one alert."""

    alert_id: Identifier | None = Field(description="A waiting alert. Null lets the step pass")
    action_type: Response
    metadata: dict[str, Any] = Field({}, description="Leave it out: it is neither read nor kept")


@cache
def _mask(waiting: int, may_investigate: bool) -> Bools:
    slots = [slot < waiting for slot in range(QUEUE_SLOTS)]
    return np.array(slots + [may_investigate or r is not INVESTIGATE for r in _RESPONSES])


class TriageCodec(SealedCodec):
    option_counts = (QUEUE_SLOTS, len(_RESPONSES))
    number_names = ("the alert's slot", "the response")
    width = _ABOUT_THE_DESK + QUEUE_SLOTS * _ABOUT_AN_ALERT
    masked = True
    observation_model = TriageObservation
    action_model = TriageAction

    def features(self, observation: Pager) -> Features:
        alerts, load, waiting, steps_left, step, budget, failures, new_failures = observation
        desk = _pack_desk(
            load,
            waiting / QUEUE_SLOTS,
            steps_left / _LONGEST_EPISODE,
            step / _LONGEST_EPISODE,
            step % SHIFT_STEPS / SHIFT_STEPS,
            budget is None,
            1.0 if budget is None else budget / _FULL_BUDGET,
            failures / _MOST_FAILURES if failures < _MOST_FAILURES else 1.0,
            new_failures > 0,
        )
        packed = bytearray(desk)
        for _, severity, confidence, alert_type, age in alerts:
            packed += _pack_alert(
                1.0, severity, confidence, age / PATIENCE, _TYPE_FLAGS[alert_type]
            )
        return np.frombuffer(packed.ljust(4 * self.width, b"\0"), _FLOAT32)

    def action_mask(self, observation: Pager) -> Bools:
        return _mask(observation.queue_length, observation.resource_budget != 0).copy()

    def action_from_numbers(self, numbers: tuple[int, ...], observation: Pager) -> Triage:
        slot, response = numbers[0], _RESPONSES[numbers[1]]
        unaffordable = response is INVESTIGATE and observation.resource_budget == 0
        if slot >= observation.queue_length or unaffordable:
            return _PASS
        return _triage((observation.alerts[slot].id, response))

    def action_from_model(self, model: TriageAction) -> Triage:
        return Triage(model.alert_id, model.action_type)
