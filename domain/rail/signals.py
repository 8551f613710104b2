"""The ten signals an agent sees, and the noise on two of them."""

from typing import NamedTuple

from aepo.domain.rail.chance import Luck, clamp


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


class NoiseRules(NamedTuple):
    lag: float = 0.05
    latency: float = 0.02
    max_deviations: float = 3.0


def as_observed(truth: Signals, luck: Luck, noise: NoiseRules) -> Signals:
    """Lag and latency are measured with error, and no gauge reads past its scale."""
    bound = noise.max_deviations
    lag = truth.kafka_lag * (1.0 + noise.lag * clamp(luck.lag_noise, -bound, bound))
    latency = truth.api_latency * (1.0 + noise.latency * clamp(luck.latency_noise, -bound, bound))
    return Signals(
        truth.transaction_type,
        truth.risk_score,
        truth.adversary_threat_level,
        truth.system_entropy,
        clamp(lag, 0.0, FULL_SCALE.kafka_lag),
        clamp(latency, 0.0, FULL_SCALE.api_latency),
        clamp(truth.rolling_p99, 0.0, FULL_SCALE.rolling_p99),
        truth.db_connection_pool,
        truth.bank_api_status,
        truth.merchant_tier,
    )
