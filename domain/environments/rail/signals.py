"""The ten signals an agent sees, and the noise on two of them."""

from typing import NamedTuple

from aepo.domain.environments.rail.chance import Luck
from aepo.domain.numbers import clamp


class Signals(NamedTuple):
    transaction_type: float
    risk_score: float
    adversary_threat_level: float
    system_entropy: float
    kafka_lag: float
    api_latency: float
    rolling_p99: float
    db_connection_pool: float
    bank_api_status: float
    merchant_tier: float


FULL_SCALE = Signals(1.0, 100.0, 10.0, 100.0, 10_000.0, 5000.0, 5000.0, 100.0, 2.0, 1.0)
_TOP_LAG, _TOP_LATENCY, _TOP_P99 = FULL_SCALE[4:7]


class NoiseRules(NamedTuple):
    lag: float = 0.05
    latency: float = 0.02
    max_deviations: float = 3.0


def as_observed(truth: Signals, luck: Luck, noise: NoiseRules) -> Signals:
    """Lag and latency are measured with error, and no gauge reads past its scale."""
    card, risk, threat, entropy, lag, latency, p99, pool, bank, tier = truth
    lag_error, latency_error, bound = noise
    lag *= 1.0 + lag_error * clamp(luck.lag_noise, -bound, bound)
    latency *= 1.0 + latency_error * clamp(luck.latency_noise, -bound, bound)
    lag = lag if lag < _TOP_LAG else _TOP_LAG
    latency = latency if latency < _TOP_LATENCY else _TOP_LATENCY
    p99 = p99 if p99 < _TOP_P99 else _TOP_P99
    return Signals(card, risk, threat, entropy, lag, latency, p99, pool, bank, tier)


def signals_by_name(signals: Signals) -> dict[str, float]:
    """Every step needs this, and `_asdict` takes twice as long."""
    return {
        "transaction_type": signals.transaction_type,
        "risk_score": signals.risk_score,
        "adversary_threat_level": signals.adversary_threat_level,
        "system_entropy": signals.system_entropy,
        "kafka_lag": signals.kafka_lag,
        "api_latency": signals.api_latency,
        "rolling_p99": signals.rolling_p99,
        "db_connection_pool": signals.db_connection_pool,
        "bank_api_status": signals.bank_api_status,
        "merchant_tier": signals.merchant_tier,
    }
