"""Deferring settlement spares a degraded bank, and runs up a backlog."""

from typing import NamedTuple

from aepo.domain.numbers import at_least


class SettlementRules(NamedTuple):
    backlog_per_deferral: float = 1.0
    backlog_paid_per_sync: float = 0.5
    backlog_limit: float = 5.0
    backlog_cost: float = 0.20
    degraded_deferral_bonus: float = 0.04
    degraded_sync_delay_ms: float = 200.0


def next_backlog(backlog: float, deferring: bool, rules: SettlementRules) -> float:
    change = rules.backlog_per_deferral if deferring else -rules.backlog_paid_per_sync
    return at_least(0.0, backlog + change)


def deferral_cost(backlog: float, phase_cost: float, rules: SettlementRules) -> float:
    return phase_cost + (rules.backlog_cost if backlog >= rules.backlog_limit else 0.0)


def sync_delay_ms(deferring: bool, bank_degraded: bool, rules: SettlementRules) -> float:
    """Waiting on a degraded bank goes straight into the p99."""
    return rules.degraded_sync_delay_ms if bank_degraded and not deferring else 0.0
