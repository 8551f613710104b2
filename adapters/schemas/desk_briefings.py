"""What a language model is told at each desk.

A model's action must be possible given what it was last shown. One that isn't is sent back with
the reason, where the rules would refuse it and so stop the run.
"""

from typing import Any

from aepo.adapters.schemas.briefing import JsonBriefing, compact
from aepo.adapters.schemas.forensics import ForensicsCodec
from aepo.adapters.schemas.ledger import LedgerCodec
from aepo.adapters.schemas.root_cause import RootCauseCodec
from aepo.adapters.schemas.triage import TriageCodec
from aepo.domain.errors import InvalidInputError
from aepo.domain.forensics import grading as forensic_grading
from aepo.domain.forensics import schemes
from aepo.domain.forensics.inquiry import Probe
from aepo.domain.forensics.inquiry import Verb as Inquiring
from aepo.domain.forensics.task import CaseFile, ForensicsTask
from aepo.domain.ledger.repair import COSTS, Operation, Repair
from aepo.domain.ledger.task import Audit, LedgerTask
from aepo.domain.root_cause.system import COMPONENTS, DECAY_EVERY, REPAIR_STEPS, Move
from aepo.domain.root_cause.task import RootCauseTask, Symptoms
from aepo.domain.triage import grading
from aepo.domain.triage.alerts import CRITICAL_FROM, FALSE_BELOW, LATER_LINK_TYPES, WEAK_SPOTS
from aepo.domain.triage.desk import PATIENCE, PATIENCE_UNDER_LOAD
from aepo.domain.triage.reward import Response, Triage
from aepo.domain.triage.task import Pager, TriageTask

_TRIAGE_SCORES: dict[object, str] = {
    grading.grade_accuracy: "the share of steps on which you handle a critical alert, INVESTIGATE"
    " a medium one or IGNORE a false alarm. DELAY is always wrong",
    grading.grade_resolution: "the severity that you resolve. INVESTIGATE resolves more than"
    " ESCALATE, above all for medium alerts. IGNORE false alarms: handling them costs",
    grading.grade_chains: "how early you stop chains, cut by each system failure and by the share"
    " of false alarms that you handle",
}


def _require(possible: bool, problem: str) -> None:
    if not possible:
        raise InvalidInputError(problem)


def triage_rules(task: TriageTask) -> str:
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
        super().__init__(TriageCodec(), triage_rules)

    def parse(self, reply: str, observation: Pager) -> Triage:
        action: Triage = super().parse(reply, observation)
        waiting = [None, *(each.id for each in observation.alerts)]
        _require(action.alert_id in waiting, f"{action.alert_id} is not waiting")
        spends = action.action_type is Response.INVESTIGATE
        _require(not spends or observation.resource_budget != 0, "no investigation is left")
        return action


def root_cause_rules(task: RootCauseTask) -> str:
    ring = " -> ".join([*COMPONENTS, COMPONENTS[0]])
    return (
        "You repair a simulated system whose components are each healthy, degraded or down. Root"
        f" causes to find: {len(task.classic_roots)}. Until cured, each keeps harming what follows"
        f" it in {ring}, and every {DECAY_EVERY} steps whatever is degraded goes down. Inspecting"
        " a root cause shows local_fault, unless it is inconclusive. repair_database and"
        f" restart_service take {REPAIR_STEPS} steps, during which the component is down and you"
        " may act on others. A restart cannot cure a database that is a root cause. clear_cache"
        " revives a cache that is down at once. scale_up mends only a degraded component. Half your"
        " score is final health, 30% is making everything healthy in few steps, and 20% is"
        " inspecting each root cause before you repair it, cut by each repair of something healthy."
        " diagnose earns nothing."
    )


class RootCauseBriefing(JsonBriefing):
    def __init__(self) -> None:
        super().__init__(RootCauseCodec(), root_cause_rules)

    def parse(self, reply: str, observation: Symptoms) -> Move:
        action: Move = super().parse(reply, observation)
        _require(not (action.claim and observation.diagnosis), "you have made your diagnosis")
        return action


def ledger_rules(task: LedgerTask) -> str:
    tangled = (
        " Some faults must wait for another, and nothing shows which. Fixing one too early makes"
        f" up to {task.tangle.dependants} sound entries suspect, at once or within"
        f" {task.tangle.longest_delay} more steps. A revert undoes that damage too."
    )
    return (
        f"You repair a simulated ledger with ${task.budget:,.10g}. fix (${COSTS[Operation.FIX]})"
        f" corrects a suspect entry, revert (${COSTS[Operation.REVERT]}) undoes your latest"
        " standing fix, and skip is free and moves to the next suspect. Passing the budget ends the"
        f" episode.{tangled if task.tangle.share else ''} Your score is the share of errors"
        " removed, and is higher for less money, fewer steps and fewer fixes that do damage."
    )


class LedgerBriefing(JsonBriefing):
    def __init__(self) -> None:
        super().__init__(LedgerCodec(), ledger_rules, memory=12)

    def describe(self, observation: Audit) -> str:
        # The legs are most of the text, and no decision rests on them.
        fields = self.codec.observation_json(observation)
        suspects = [[each.entry_id, each.symptom] for each in observation.suspects]
        return compact(fields | {"suspects": [["entry_id", "symptom"], *suspects]})

    def parse(self, reply: str, observation: Audit) -> Repair:
        action: Repair = super().parse(reply, observation)
        listed = [None, *(each.entry_id for each in observation.suspects)]
        _require(action.entry_id in listed, f"entry {action.entry_id} is not a listed suspect")
        possible = self.codec.action_mask(observation)[list(Operation).index(action.operation)]
        _require(possible, f"there is nothing to {action.operation}")
        return action


def _passed_on(relay: schemes.Relay) -> str:
    return f"Each passes on at least {relay.kept[0]:.0%} within {relay.hours[1]} hours."


_SCHEMES: dict[object, str] = {
    schemes.structuring: "Several entities pay the subject cash, just under the threshold, within"
    f" {schemes.BURST_HOURS} hours.",
    schemes.layering: f"{schemes.ROUTES} routes lead from the subject, through three or more"
    f" intermediaries, to the same entity. {_passed_on(schemes.LAYERED)}",
    schemes.round_trip: f"{schemes.ROUTES} routes lead from the subject, through three or more"
    f" intermediaries, and back. {_passed_on(schemes.LOOPED)}",
}


def forensics_rules(task: ForensicsTask) -> str:
    return (
        "You investigate a simulated network of payments, among which some launder money and some"
        " only look as if they do. query_entity finds all of an entity's transactions."
        " trace_transaction finds what its receiver sent soon after, and what its sender received"
        " soon before. analyze_pattern reads only what you have found. view_network turns the page,"
        " and you may name only ids on the current one. flag_suspicious flags one transaction for"
        " good, and never says whether you were right. End with submit_report. Your score is the F1"
        f" of your flags, less {forensic_grading.PENALTY_EACH} for each wrong one, plus up to"
        f" {forensic_grading.FULL_BONUS} for querying the guilty entities. Flag every transaction"
        f" of the scheme, and leave enough steps to do it. {_SCHEMES[task.scheme]}"
    )


class ForensicsBriefing(JsonBriefing):
    def __init__(self) -> None:
        # A page is long, and already holds most of what earlier turns found.
        super().__init__(ForensicsCodec(), forensics_rules, memory=3)

    def describe(self, observation: CaseFile) -> str:
        lists: dict[str, Any] = {
            "entities": observation.entities,
            "transactions": observation.transactions,
        }
        tables = {name: [rows[0]._fields, *rows] for name, rows in lists.items() if rows}
        return compact(self.codec.observation_json(observation) | tables)

    def parse(self, reply: str, observation: CaseFile) -> Probe:
        verb, target = action = Probe(*super().parse(reply, observation))
        parties = [end for each in observation.transactions for end in (each.sender, each.receiver)]
        if verb is Inquiring.QUERY_ENTITY:
            shown = [*parties, *(each.id for each in observation.entities)]
            _require(target in shown, f"entity {target} is not on this page")
        elif verb in (Inquiring.TRACE_TRANSACTION, Inquiring.FLAG_SUSPICIOUS):
            shown = [each.id for each in observation.transactions]
            _require(target in shown, f"transaction {target} is not on this page")
        again = verb is Inquiring.FLAG_SUSPICIOUS and target in observation.flagged
        _require(not again, f"{target} is already flagged")
        return action
