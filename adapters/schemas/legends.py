"""What the console is told beyond the schemas, which also go into prompts and so stay spare."""

from typing import Any

from aepo.domain.forensics.inquiry import Verb as Probing
from aepo.domain.ledger.repair import Operation
from aepo.domain.rail.decisions import Decision
from aepo.domain.rail.scenario import Rules
from aepo.domain.root_cause.system import Verb as Repairing


def _lag(change: float) -> str:
    return f"lag {change:+g}".replace("-", "\N{MINUS SIGN}")


def _decisions(rules: Rules) -> tuple[tuple[str, dict[str, str]], ...]:
    """Each one's title, and its options in order with their main effects."""
    queue = rules.queue
    return (
        (
            "Payment",
            {
                "Approve": "let it through",
                "Reject": "turn it away",
                "Challenge": _lag(queue.challenge_lag),
            },
        ),
        (
            "Verification",
            {
                "Full verify": _lag(queue.full_verify_lag),
                "Skip verify": f"{_lag(queue.skip_verify_lag)}, risks fraud",
            },
        ),
        (
            "Routing",
            {
                "Normal": "costs nothing",
                "Throttle": f"{_lag(-queue.relief_lag * queue.reliefs_per_throttle)} later",
                "Circuit breaker": f"{_lag(-rules.breaker.open_drain)}, costly",
            },
        ),
        (
            "Database retries",
            {"Fail fast": "no waiting", "Exponential backoff": "spares a full pool"},
        ),
        (
            "Settlement",
            {"Standard sync": "waits for the bank", "Deferred async": "adds to a backlog"},
        ),
        (
            "Priority",
            {"UPI": "small merchants", "Credit": "enterprises", "Balanced": "no preference"},
        ),
    )


def rail_legend(rules: Rules) -> dict[str, Any]:
    decisions = [
        {
            "name": name,
            "title": title,
            "options": [{"title": option, "effect": effect} for option, effect in options.items()],
        }
        for name, (title, options) in zip(Decision._fields, _decisions(rules), strict=True)
    ]
    thresholds = {
        "kafka_lag": {"warning": rules.queue.warning_lag, "limit": rules.queue.crash_lag},
        "rolling_p99": {"warning": rules.sla.warning_ms, "limit": rules.sla.breach_ms},
        "risk_score": {"limit": rules.fraud.high_risk_above},
    }
    return {"rail": {"decisions": decisions, "thresholds": thresholds}}


def _only_with(field: str, *values: str) -> dict[str, Any]:
    return {"only_with": {field: list(values)}}


def _ids(listed_in: str, key: str = "id") -> dict[str, Any]:
    return {"ids": {"list": listed_in, "key": key}}


TRIAGE = {"fields": {"alert_id": _ids("alerts")}}
ROOT_CAUSE = {
    "fields": {
        "target": _only_with("action_type", Repairing.SCALE_UP, Repairing.RESTART_SERVICE),
        "root_causes": _only_with("action_type", Repairing.DIAGNOSE),
    }
}
LEDGER = {
    "fields": {
        "entry_id": _ids("suspects", "entry_id")
        | _only_with("operation", Operation.FIX, Operation.SKIP)
    }
}
FORENSICS = {
    "fields": {
        "entity_id": _ids("entities") | _only_with("action_type", Probing.QUERY_ENTITY),
        "transaction_id": _ids("transactions")
        | _only_with("action_type", Probing.TRACE_TRANSACTION, Probing.FLAG_SUSPICIOUS),
        "pattern": _only_with("action_type", Probing.ANALYZE_PATTERN),
    },
    "graph": {
        "nodes": {"list": "entities", "filled": "queried", "focus": "subject_id"},
        "edges": {
            "list": "transactions",
            "from": "sender",
            "to": "receiver",
            "weight": "amount_usd",
            "marks": ["traced", "flagged"],
        },
    },
}
