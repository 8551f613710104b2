"""The rail's ten signals and six decisions, as telemetry may write them."""

from aepo.adapters.environments.rail.codec import AEPOObservation
from aepo.adapters.sources.mappings.units import COUNTS, MILLISECONDS, PERCENT
from aepo.application.recordings.readings.vocabulary import LoggedAction, Measure, Vocabulary
from aepo.domain.environments.rail.decisions import OPTIONS, Decision, label
from aepo.domain.environments.rail.priced import PRICED_RULES
from aepo.domain.environments.rail.signals import Signals

_UNITS = {
    **dict.fromkeys(("risk_score", "system_entropy", "db_connection_pool"), PERCENT),
    **dict.fromkeys(("api_latency", "rolling_p99"), MILLISECONDS),
    "kafka_lag": COUNTS,
}
_WORDS = {
    "transaction_type": {"upi": 0, "card": 1},
    "bank_api_status": {"healthy": 0, "ok": 0, "up": 0, "degraded": 1, "down": 2},
    "merchant_tier": {"small": 0, "enterprise": 1},
}
_CRITICAL_LINES = {
    "kafka_lag": PRICED_RULES.queue.crash_lag,
    "api_latency": PRICED_RULES.sla.breach_ms,
    "rolling_p99": PRICED_RULES.sla.breach_ms,
}

VOCABULARY = Vocabulary(
    tuple(
        Measure(
            name,
            AEPOObservation.model_fields[name].description or "",
            _UNITS.get(name, {}),
            _WORDS.get(name, {}),
            _CRITICAL_LINES.get(name),
            required=name == "kafka_lag",
            adds_up=name == "kafka_lag",
            is_count=name == "kafka_lag",
        )
        for name in Signals._fields
    ),
    tuple(
        LoggedAction(name, tuple(label(option).lower() for option in options))
        for name, options in zip(Decision._fields, OPTIONS, strict=True)
    ),
)
