"""The `query` tool: PromQL as a short table."""

import math
from collections.abc import Sequence

from aepo.domain.environments.on_call.plant.records import STEP_SECONDS
from aepo.domain.environments.on_call.world.runs import Row
from aepo.domain.promql.syntax import NAME

COLUMNS, MOST_ROWS = 6, 12
NO_SERIES = "No series. Check the names and labels: describe('metrics') lists them."


def steps_over(minutes: float, now: int) -> list[int]:
    back = (minutes * 60 / STEP_SECONDS * at / (COLUMNS - 1) for at in range(COLUMNS))
    return sorted({now - round(each) for each in back})


def _figure(value: float | None) -> str:
    if value is None:
        return "-"
    if math.isnan(value) or math.isinf(value):
        return {"nan": "NaN", "inf": "+Inf", "-inf": "-Inf"}[str(value)]
    return f"{value:.0f}" if 100 <= abs(value) < 1e15 else f"{value:.3g}"


def _latest(row: Row) -> float:
    last = row.values[-1]
    return -math.inf if last is None or math.isnan(last) else last


def _written(labels: dict[str, str]) -> str:
    pairs = (value if name == NAME else f"{name}={value}" for name, value in labels.items())
    return ",".join(pairs).encode("ascii", "backslashreplace").decode()[:200]


def table(rows: Sequence[Row], times: Sequence[str]) -> str:
    """The highest now come first. Labels that all the series share are written once."""
    rows = [row for row in rows if any(value is not None for value in row.values)]
    if not rows:
        return NO_SERIES
    shared = {
        name: value
        for name, value in rows[0].labels.items()
        if len(rows) > 1 and all(row.labels.get(name) == value for row in rows)
    }
    lines = [f"{_written(shared) or 'series'} | {' '.join(times)}"]
    for labels, values in sorted(rows, key=_latest, reverse=True)[:MOST_ROWS]:
        own = {name: value for name, value in labels.items() if name not in shared}
        lines.append(f"{_written(own) or 'value'} | {' '.join(map(_figure, values))}")
    if len(rows) > MOST_ROWS:
        lines.append(f"and {len(rows) - MOST_ROWS} lower series: aggregate, filter or use bottomk.")
    return "\n".join(lines)
