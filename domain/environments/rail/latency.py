"""API latency, its rolling p99, and the SLA on that."""

from typing import NamedTuple

from aepo.domain.numbers import at_least


class LatencyRules(NamedTuple):
    healthy_bank_ms: float = 50.0
    degraded_bank_ms: float = 150.0
    pull: float = 0.2
    jitter_ms: float = 10.0
    floor_ms: float = 10.0
    slows_above_lag: float = 3000.0
    ms_per_excess_lag: float = 0.1
    p99_pull: float = 0.2


class SlaRules(NamedTuple):
    warning_ms: float = 500.0
    warning_cost: float = 0.10
    breach_ms: float = 800.0
    breach_cost: float = 0.30


def next_latency(
    latency: float,
    lag: float,
    bank_degraded: bool,
    delays_ms: float,
    draw: float,
    rules: LatencyRules,
) -> float:
    base = rules.degraded_bank_ms if bank_degraded else rules.healthy_bank_ms
    queueing = rules.ms_per_excess_lag * at_least(0.0, lag - rules.slows_above_lag)
    jitter = rules.jitter_ms * (2.0 * draw - 1.0)
    settled = latency + rules.pull * (base - latency)
    return at_least(rules.floor_ms, settled + queueing + jitter + delays_ms)


def next_p99(p99: float, latency: float, rules: LatencyRules) -> float:
    return p99 + rules.p99_pull * (latency - p99)


def sla_cost(p99: float, rules: SlaRules) -> float:
    if p99 <= rules.warning_ms:
        return 0.0
    if p99 > rules.breach_ms:
        return rules.breach_cost
    return rules.warning_cost / (rules.breach_ms - rules.warning_ms) * (p99 - rules.warning_ms)
