"""What the agent sees of the queue, and the three tasks for learning the ropes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from aepo.domain.environments.core.sealed import SealedTask, as_json, from_fields
from aepo.domain.environments.core.task import Dice, Ratio, TimeStep
from aepo.domain.environments.triage import grading, reward
from aepo.domain.environments.triage.alerts import AlertType
from aepo.domain.environments.triage.reward import Triage, reward_parts
from aepo.domain.environments.triage.state import (
    Conditions,
    Desk,
    TriageState,
    chosen_alert,
    open_desk,
    system_load,
    take_step,
)


class SeenAlert(NamedTuple):
    id: str
    visible_severity: float
    confidence: float
    alert_type: AlertType
    age: int


class Pager(NamedTuple):
    alerts: tuple[SeenAlert, ...]
    system_load: float
    queue_length: int
    time_remaining: int
    episode_step: int
    resource_budget: int | None
    failures_count: int
    failures_this_step: int


_seen_alert, _pager = from_fields(SeenAlert), from_fields(Pager)


def pager_of(state: Desk, max_steps: int) -> Pager:
    step, failures = state.step, state.failures
    alerts = []
    for alert_id, alert_type, raised_at, _, _, visible, confidence in state.queue:
        alerts.append(_seen_alert((alert_id, visible, confidence, alert_type, step - raised_at)))
    waiting, budget, left = len(alerts), state.budget, max_steps - step
    load = system_load(waiting, failures)
    return _pager((tuple(alerts), load, waiting, left, step, budget, failures, state.new_failures))


def describe_pager(observation: Pager, failure_limit: int) -> list[str]:
    budget = observation.resource_budget
    return [
        f"load {observation.system_load:.0%}"
        f"  failures {observation.failures_count}/{failure_limit}"
        f"  investigations left {'unlimited' if budget is None else budget}",
        *(
            f"{alert.id:<5}{alert.alert_type:<12} severity {alert.visible_severity:.2f}"
            f"  confidence {alert.confidence:.2f}  age {alert.age}"
            for alert in observation.alerts
        ),
    ]


@dataclass(frozen=True, kw_only=True)
class TriageTask(SealedTask[TriageState, Pager]):
    env = "triage"
    conditions: Conditions
    multiplier: float
    grader: Callable[[grading.Tally], float]

    def start(self, dice: Dice) -> TimeStep[TriageState, Pager]:
        return self.moment(open_desk(self.conditions, dice))

    def step(self, state: TriageState, action: Triage, dice: Dice) -> TimeStep[TriageState, Pager]:
        alert, response = chosen_alert(state, action), action.action_type
        earned = sum(reward_parts(alert, response).values()) if alert else 0.0
        after = take_step(state, alert, response, self.conditions, dice)
        return self.moment(after, earned * self.multiplier)

    def observe(self, state: TriageState) -> Pager:
        return pager_of(state, self.max_steps)

    def describe(self, observation: Pager) -> list[str]:
        return describe_pager(observation, self.conditions.failure_limit)

    def truth(self, state: TriageState) -> dict[str, Any]:
        alerts, processed = {}, []
        rewards: dict[str, float] = {}
        for alert, response in state.outcomes:
            alerts[alert.id] = alert
            if response:
                correct = grading.is_correct(alert, response)
                processed.append(
                    {"alert_id": alert.id, "action": str(response), "action_correct": correct}
                )
                for name, part in reward_parts(alert, response).items():
                    rewards[name] = rewards.get(name, 0.0) + part
        alerts.update({each.id: each for each in state.queue})
        groups: dict[str, list[str]] = {}
        for alert in alerts.values():
            if alert.link:
                groups.setdefault(alert.link.trigger_id, []).append(alert.id)
        return {
            "weak_spot": state.weak_spot.value,
            "true_severities": [[each.id, each.true_severity] for each in alerts.values()],
            "false_positives": [each.id for each in alerts.values() if each.false_alarm],
            "correlation_groups": list(groups.values()),
            "pending_links": [as_json(each.link) for each in state.coming],
            "processed_alerts": processed,
            "reward_totals": {name: self.multiplier * total for name, total in rewards.items()},
        }

    def grade(self, state: TriageState) -> float:
        return self.grader(grading.count(state.outcomes, self.max_steps))

    def measure(self, state: TriageState) -> Mapping[str, Ratio]:
        tally = grading.count(state.outcomes, self.max_steps)
        productive = tally.investigations - tally.wasted_investigations
        return {
            "correct_action_rate": Ratio(tally.correct, tally.steps),
            "resolved_score": Ratio(max(0.0, tally.resolved), tally.resolvable),
            "resource_efficiency": Ratio(productive, tally.investigations),
            "chain_detection_rate": Ratio(tally.chains_stopped, tally.chains),
            "system_failures": Ratio(tally.failures),
            "stability_score": Ratio(grading.stability(tally.failures)),
        }


TRIAGE_TASKS = (
    TriageTask(
        name="easy",
        summary="Answer each alert correctly, with as many investigations as you like.",
        max_steps=30,
        pass_mark=0.70,
        conditions=Conditions(correlation=0.10, noise=0.20, budget=None, failure_limit=5),
        multiplier=1.0,
        grader=grading.grade_accuracy,
    ),
    TriageTask(
        name="medium",
        summary="Resolve what matters, with three investigations for every ten steps.",
        max_steps=40,
        pass_mark=0.55,
        conditions=Conditions(correlation=0.20, noise=0.25, budget=3, failure_limit=5),
        multiplier=1.1,
        grader=grading.grade_resolution,
    ),
    TriageTask(
        name="hard",
        summary="Stop chains of alerts early, before they cascade, without crying wolf.",
        max_steps=50,
        pass_mark=0.50,
        conditions=Conditions(correlation=0.40, noise=0.25, budget=3, failure_limit=3),
        multiplier=1.2,
        grader=grading.grade_chains,
    ),
)

_STEEPEST = max(task.multiplier for task in TRIAGE_TASKS)
REWARD_RANGE = (reward.LOWEST * _STEEPEST, reward.HIGHEST * _STEEPEST)
