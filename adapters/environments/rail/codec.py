"""The payment rail's typed models and codec."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any

import numpy as np
from pydantic import Field

from aepo.adapters.schemas.base import Schema
from aepo.adapters.schemas.codec import WholeNumber
from aepo.adapters.schemas.record_codec import RecordCodec
from aepo.domain.environments.core.task import AnyTask
from aepo.domain.environments.rail import decisions
from aepo.domain.environments.rail.decisions import DECISION_BY_NUMBERS, Decision, label
from aepo.domain.environments.rail.signals import FULL_SCALE


def _gauge(full_scale: float, description: str) -> Any:
    return Field(ge=0.0, le=full_scale, description=description)


def _choice(options: type[IntEnum]) -> Any:
    description = ", ".join(f"{option.value} {label(option)}" for option in options)
    return Field(ge=0, le=len(options) - 1, description=description)


class AEPOObservation(Schema):
    """The ten signals, in their own units."""

    transaction_type: float = _gauge(FULL_SCALE.transaction_type, "0 UPI, 1 card")
    risk_score: float = _gauge(FULL_SCALE.risk_score, "Fraud risk of the waiting payment")
    adversary_threat_level: float = _gauge(FULL_SCALE.adversary_threat_level, "Tilts floods upward")
    system_entropy: float = _gauge(FULL_SCALE.system_entropy, "Disorder, which spikes latency")
    kafka_lag: float = _gauge(FULL_SCALE.kafka_lag, "Messages waiting, measured with noise")
    api_latency: float = _gauge(FULL_SCALE.api_latency, "Milliseconds, measured with noise")
    rolling_p99: float = _gauge(FULL_SCALE.rolling_p99, "Milliseconds; the SLA is on this")
    db_connection_pool: float = _gauge(FULL_SCALE.db_connection_pool, "Per cent in use")
    bank_api_status: float = _gauge(FULL_SCALE.bank_api_status, "0 healthy, 1 degraded, 2 down")
    merchant_tier: float = _gauge(FULL_SCALE.merchant_tier, "0 small, 1 enterprise")

    def normalized(self) -> dict[str, float]:
        """Each signal divided by its full scale, so in [0, 1]."""
        return {name: getattr(self, name) / scale for name, scale in FULL_SCALE._asdict().items()}


class AEPOAction(Schema):
    """The six decisions made on a payment."""

    risk_decision: WholeNumber = _choice(decisions.RiskDecision)
    crypto_verify: WholeNumber = _choice(decisions.Verification)
    infra_routing: WholeNumber = _choice(decisions.Routing)
    db_retry_policy: WholeNumber = _choice(decisions.RetryPolicy)
    settlement_policy: WholeNumber = _choice(decisions.Settlement)
    app_priority: WholeNumber = _choice(decisions.Priority)


class RailCodec(RecordCodec):
    def __init__(self) -> None:
        super().__init__(AEPOObservation, AEPOAction, Decision, FULL_SCALE)

    def action_from_numbers(self, numbers: tuple[int, ...], observation: Any) -> Decision:
        return DECISION_BY_NUMBERS[numbers]

    def parse_action(self, given: object, observation: Any) -> Any:
        # What Gymnasium agents send, on the quickest path.
        if type(given) is np.ndarray and given.ndim == 1 and given.dtype.kind == "i":  # noqa: SIM102
            if decision := DECISION_BY_NUMBERS.get(tuple(given.tolist())):
                return decision
        return super().parse_action(given, observation)

    def picture(self, task: AnyTask, states: Sequence[Any]) -> Any:
        from aepo.adapters.environments.rail.picture import draw_episode

        return draw_episode(task, states)
