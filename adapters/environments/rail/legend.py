"""What the console is told about the rail's decisions and thresholds."""

from typing import Any

from aepo.domain.environments.rail.decisions import Decision
from aepo.domain.environments.rail.scenario import Rules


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
