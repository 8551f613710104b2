"""What a language model is told about alert triage, and how its replies are checked."""

from aepo.adapters.environments.triage.codec import TriageCodec
from aepo.adapters.schemas.briefing import JsonBriefing, require
from aepo.domain.environments.triage import grading, storm
from aepo.domain.environments.triage.alerts import (
    CRITICAL_FROM,
    FALSE_BELOW,
    LATER_LINK_TYPES,
    WEAK_SPOTS,
)
from aepo.domain.environments.triage.reward import Response, Triage
from aepo.domain.environments.triage.state import PATIENCE, PATIENCE_UNDER_LOAD
from aepo.domain.environments.triage.task import Pager, TriageTask

_TRIAGE_SCORES: dict[object, str] = {
    grading.grade_accuracy: "the share of steps on which you handle a critical alert, INVESTIGATE"
    " a medium one or IGNORE a false alarm. DELAY is always wrong",
    grading.grade_resolution: "the severity that you resolve. INVESTIGATE resolves more than"
    " ESCALATE, above all for medium alerts. IGNORE false alarms: handling them costs",
    grading.grade_chains: "how early you stop chains, cut by each system failure and by the share"
    " of false alarms that you handle",
}


_STORM_RULES = (
    f"You triage a simulated alert storm. {storm.ARRIVALS} alerts arrive each step, you answer one,"
    f" and each times out at age {storm.LIFETIME}. An alert's type is the monitor that raised it."
    f" Each monitor has its own hidden resting level, between {storm.RESTING_LEVEL[0]} and"
    f" {storm.RESTING_LEVEL[1]}, and about half of its alerts are spikes, which read {storm.SPIKE}"
    f" higher. Readings are noisy. At any time {storm.SOUND_MONITORS} monitors are sound, and their"
    " spikes are real incidents. The others flap, and nothing that they raise is real. About every"
    f" {round(1 / storm.SWAP_CHANCE)} steps, unannounced, a sound one and a flapping one swap."
    " ESCALATE pages someone, and only that catches an incident. If the alert was not real, it is a"
    f" false page, which shows as a failure; {storm.FALSE_PAGE_LIMIT} end the episode. INVESTIGATE,"
    " which uses the budget, keeps the alert and shows its true severity with confidence 1:"
    f" {CRITICAL_FROM} or more if it is real, and at most {FALSE_BELOW} if not. DELAY keeps it and"
    " takes a surer reading from the same monitor. IGNORE drops it. You are not told of incidents"
    f" that you miss. Your score is (incidents caught - {storm.FALSE_PAGE_COST} x false pages) /"
    f" {storm.FULL_MARKS}, kept between 0 and 1."
)


def triage_rules(task: TriageTask | storm.StormTask) -> str:
    if isinstance(task, storm.StormTask):
        return _STORM_RULES
    return (
        "You triage simulated alerts, one a step. An alert's true severity is hidden: from"
        f" {CRITICAL_FROM} it is critical, under {FALSE_BELOW} a false alarm, and otherwise medium."
        " INVESTIGATE, which uses the budget, and ESCALATE, which is free, both handle it. IGNORE"
        " drops it. DELAY keeps it and takes a surer reading. A critical alert that is ignored or"
        f" times out is a system failure, and {task.conditions.failure_limit} end the episode."
        f" Alerts time out at age {PATIENCE}, or {PATIENCE_UNDER_LOAD} when the load is high."
        " Some mild alerts start chains, which come back worse as"
        f" {' and then '.join(LATER_LINK_TYPES)} alerts unless handled. In one episode all chains"
        f" start from the same type: {', '.join(WEAK_SPOTS[:-1])} or {WEAK_SPOTS[-1]}."
        f" Your score is {_TRIAGE_SCORES[task.grader]}."
    )


class TriageBriefing(JsonBriefing):
    def __init__(self) -> None:
        super().__init__(TriageCodec(), triage_rules, longer_memory={storm.STORM.name: 25})

    def parse(self, reply: str, observation: Pager) -> Triage:
        action: Triage = super().parse(reply, observation)
        waiting = [None, *(each.id for each in observation.alerts)]
        require(action.alert_id in waiting, f"{action.alert_id} is not waiting")
        spends = action.action_type is Response.INVESTIGATE
        require(not spends or observation.resource_budget != 0, "no investigation is left")
        return action
