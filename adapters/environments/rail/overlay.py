"""Lays a user's values over the domain's NamedTuples, checking each against its limits."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, get_type_hints

from aepo.adapters.schemas.tables import checked_table, refuse
from aepo.domain.numbers import Range

MAX_STEPS = 10_000
_LARGE = 1_000_000

# By a field's name or its last word. Any other number is from 0 to _LARGE.
_LIMITS: Mapping[str, tuple[float, float]] = {
    **dict.fromkeys(("share", "chance", "degrades", "recovers", "pull", "score", "mark"), (0, 1)),
    **dict.fromkeys(("cost", "bonus", "time_of_day"), (0, 1)),
    **dict.fromkeys(("risk", "high_risk_above", "entropy", "spikes_above"), (0, 100)),
    **dict.fromkeys(("pool", "target", "saturated_above", "idle_below"), (0, 100)),
    **dict.fromkeys(("arrivals", "skip_verify_lag"), (-_LARGE, _LARGE)),
    **dict.fromkeys(("threat", "escalation_step"), (0, 10)),
    "steps": (1, MAX_STEPS),
    "period_steps": (2, _LARGE),
    "neutral_threat": (5, 10),
    "risk_spread": (0.5, 100),
    "per_threat": (0, 100),
}

_field_types: Callable[[Any], Mapping[str, type]] = cache(get_type_hints)


def checked_number(value: Any, path: str, *, whole: bool = False) -> float:
    name = path.rpartition(".")[2]
    low, high = _LIMITS.get(name) or _LIMITS.get(name.rpartition("_")[2], (0, _LARGE))
    whole = whole or name == "steps"
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if not (is_number and low <= value <= high) or (whole and value % 1):
        refuse(path, f"a {'whole ' * whole}number from {low:,} to {high:,}", value)
    return float(value)


def checked_value(kind: type, value: Any, path: str) -> Any:
    if kind is bool:
        return value if isinstance(value, bool) else refuse(path, "true or false", value)
    if kind is not Range:
        return kind(checked_number(value, path, whole=kind is int))
    ends = value if isinstance(value, list | tuple) else (value, value)
    if len(ends) != 2:
        refuse(path, "a number or [low, high]", value)
    span = Range(*(checked_number(end, path) for end in ends))
    return span if span.low <= span.high else refuse(path, "[low, high], the lower first", value)


def overlaid(record: Any, given: object, path: str) -> Any:
    kinds, changes = _field_types(type(record)), {}
    for key, value in checked_table(given, record._fields, path).items():
        if kinds[key] in (bool, int, float, Range):
            changes[key] = checked_value(kinds[key], value, f"{path}.{key}")
        else:
            changes[key] = overlaid(getattr(record, key), value, f"{path}.{key}")
    return record._replace(**changes)


def as_values(record: Any) -> Any:
    """What `overlaid` takes, to give this record back."""
    if isinstance(record, Range):
        ends = [as_values(end) for end in record]
        return ends[0] if record.low == record.high else ends
    if isinstance(record, tuple):
        return {key: as_values(value) for key, value in record._asdict().items()}  # type: ignore[attr-defined]
    return int(record) if isinstance(record, float) and record.is_integer() else record
