"""The `query` tool: PromQL as a short table."""

import math
from collections.abc import Sequence

from aepo.domain.environments.on_call.plant.records import STEP_SECONDS
from aepo.domain.environments.on_call.world.runs import Row
from aepo.domain.promql.syntax import NAME

COLUMNS, MOST_ROWS = 6, 12
NO_SERIES = "No series. If you expected some, describe('metrics') lists the names and labels."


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


def _named(rows: Sequence[Row]) -> tuple[str, list[tuple[str, Sequence[float | None]]]]:
    """The labels that all share, and each series by its own. The highest now come first."""
    rows = [row for row in rows if any(value is not None for value in row.values)]
    first = rows[0].labels if len(rows) > 1 else {}
    shared = {k: v for k, v in first.items() if all(row.labels.get(k) == v for row in rows)}
    return _written(shared) or "series", [
        (_written({k: v for k, v in labels.items() if k not in shared}) or "value", values)
        for labels, values in sorted(rows, key=_latest, reverse=True)
    ]


def table(rows: Sequence[Row], times: Sequence[str]) -> str:
    shared, named = _named(rows)
    if not named:
        return NO_SERIES
    lines = [f"{shared} | {' '.join(times)}"]
    lines += [f"{name} | {' '.join(map(_figure, values))}" for name, values in named[:MOST_ROWS]]
    if len(named) > MOST_ROWS:
        lines.append(
            f"and {len(named) - MOST_ROWS} lower series: aggregate, filter or use bottomk."
        )
    return "\n".join(lines)


def lines_of(rows: Sequence[Row]) -> list[tuple[str, list[float | None]]]:
    """The table's series, to plot. What is not finite is a gap."""
    return [
        (name, [None if each is None or not math.isfinite(each) else each for each in values])
        for name, values in _named(rows)[1][:MOST_ROWS]
    ]
