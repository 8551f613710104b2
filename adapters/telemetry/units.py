"""The units and words that each signal may be written in."""

import re
from collections.abc import Mapping

from aepo.domain.rail.decisions import OPTIONS, Decision, label
from aepo.domain.rail.signals import Signals

DURATIONS = {"ns": 1e-6, "us": 1e-3, "ms": 1.0, "s": 1e3, "min": 6e4, "h": 3.6e6, "d": 8.64e7}
"""In milliseconds."""

_SPELLINGS = {"μs": "us", "µs": "us", "sec": "s", "m": "min", "mins": "min"}
_SPELLINGS |= {"hour": "h", "hours": "h", "day": "d", "days": "d"}
_DURATIONS = DURATIONS | {spelling: DURATIONS[unit] for spelling, unit in _SPELLINGS.items()}
_COUNTS = {"k": 1e3, "K": 1e3, "M": 1e6, "Mil": 1e6, "G": 1e9, "B": 1e9, "Bil": 1e9}
_SHARES = {"%": 1.0, "fraction": 100.0}

UNITS: Mapping[str, Mapping[str, float]] = {
    **dict.fromkeys(Signals._fields, {}),  # noqa: RUF024
    **dict.fromkeys(("risk_score", "system_entropy", "db_connection_pool"), _SHARES),
    **dict.fromkeys(("api_latency", "rolling_p99"), _DURATIONS),
    "kafka_lag": _COUNTS,
}
WORDS: Mapping[str, Mapping[str, int]] = {
    "transaction_type": {"upi": 0, "card": 1},
    "bank_api_status": {"healthy": 0, "ok": 0, "up": 0, "degraded": 1, "down": 2},
    "merchant_tier": {"small": 0, "enterprise": 1},
    **{
        name: {label(option).lower(): option.value for option in options}
        for name, options in zip(Decision._fields, OPTIONS, strict=True)
    },
}
_LONGEST_SECONDS = 3650 * 86_400


def seconds_in(text: object) -> float:
    """From a length of time such as 15m or 1h30m."""
    part = r"(\d+(?:\.\d+)?)\s*([^\W\d]+)\s*"
    if isinstance(text, str) and len(text) < 100 and re.fullmatch(f"(?:{part})+", text.strip()):
        parts = re.findall(part, text)
        seconds = sum(float(n) * _DURATIONS.get(unit, float("nan")) for n, unit in parts) / 1000
        if 0.001 <= seconds <= _LONGEST_SECONDS:
            return seconds
    raise ValueError(f'give a length of time such as "30s", "15m" or "2h", not {text!r:.40}')
