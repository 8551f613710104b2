"""What a person who plays a forensic investigation in the console is told."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from aepo.adapters.schemas.legends import ids_from, in_words, only_with
from aepo.application.research.registration import Board
from aepo.domain.environments.forensics import grading, mules, schemes
from aepo.domain.environments.forensics.analysis import Pattern
from aepo.domain.environments.forensics.inquiry import Verb
from aepo.domain.environments.forensics.task import ForensicsTask

_FIELDS = {
    "entity_id": ids_from("entities") | only_with("action_type", Verb.QUERY_ENTITY),
    "transaction_id": ids_from("transactions")
    | only_with("action_type", Verb.TRACE_TRANSACTION, Verb.FLAG_SUSPICIOUS),
    "pattern": only_with("action_type", Verb.ANALYZE_PATTERN),
}
_GRAPH = {
    "nodes": {"list": "entities", "filled": "queried", "focus": "subject_id"},
    "edges": {
        "list": "transactions",
        "from": "sender",
        "to": "receiver",
        "weight": "amount_usd",
        "marks": ["traced", "flagged"],
    },
}
_EFFECTS = {
    Verb.QUERY_ENTITY: "finds all its transactions",
    Verb.TRACE_TRANSACTION: "finds what came before and after",
    Verb.FLAG_SUSPICIOUS: "can't be taken back",
    Verb.ANALYZE_PATTERN: "reads only what you have found",
    Verb.VIEW_NETWORK: "when more is found than fits",
    Verb.SUBMIT_REPORT: "ends the case",
    Pattern.TEMPORAL_BURST: "many payments to one entity",
    Pattern.CENTRALITY: "who stands between others",
    Pattern.CYCLES: "money that comes back",
    Pattern.AMOUNT_ANOMALY: "just under the threshold, or very large",
}


def _routes(end: str, relay: schemes.Relay) -> str:
    return (
        f"{schemes.ROUTES} routes lead from the subject, through three or more intermediaries,"
        f" {end}. Each passes on at least {relay.kept[0]:.0%} within {relay.hours[1]} hours."
    )


_SCHEMES: dict[object, str] = {
    schemes.structuring: "Several entities pay the subject cash, just under the threshold, within"
    f" {schemes.BURST_HOURS} hours.",
    schemes.layering: _routes("to one beneficiary", schemes.LAYERED),
    schemes.round_trip: _routes("and back", schemes.LOOPED),
    mules.mule_ring: f"{mules.ROUTES} routes lead from the subject, each through"
    f" {mules.INTERMEDIARIES} intermediaries. The scheme is the {mules.GUILTY_ROUTES} that end at"
    " the same entity. All of their intermediaries pass on about the same share (within"
    f" {100 * mules.SHARE_SCATTER:.1f} points of one habit) after about the same wait (within"
    f" {mules.WAIT_SCATTER:.0f} hours). Every other intermediary has a habit of its own.",
}


def _rules(task: ForensicsTask) -> dict[str, Any]:
    lines = (
        _SCHEMES.get(task.scheme, task.summary),
        "Flag every transaction of the scheme, and then submit. Each action takes one of your"
        f" {task.max_steps} steps, and nothing says whether a flag was right.",
        "Your score is how well your flags match the scheme (their F1), less"
        f" {grading.PENALTY_EACH} for each wrong one, plus up to {grading.FULL_BONUS} for querying"
        " the guilty entities.",
    )
    return in_words(lines, _EFFECTS)


def forensics_board(tasks: Iterable[ForensicsTask]) -> Board:
    rules = {task.name: _rules(task) for task in tasks}
    script = Path(__file__).parent / "console" / "board.js"
    return Board({"fields": _FIELDS, "graph": _GRAPH, "rules": rules}, script=script)
