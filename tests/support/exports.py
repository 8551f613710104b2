"""Made-up exports, saved as people really save them."""

import csv
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from aepo.adapters.sources.histories import EXAMPLE

ZONE = "Europe/Berlin"
PEAK = 481_532


def _grouped(number):
    return f"{number:,}".replace(",", "\N{NO-BREAK SPACE}")


def saved_by_a_spreadsheet():
    """The example's incident with a row for each of 12 partitions: Windows-1252, semicolons,
    no-break spaces in numbers, decimal commas, and local dates that could be month first."""
    lines = ["Zeit;Partition;Log end offset;Committed offset;Pods;Bank call (ms)"]
    for row in csv.DictReader(EXAMPLE.read_text().splitlines()):
        time = datetime.fromisoformat(row["time"]).astimezone(ZoneInfo(ZONE))
        for partition in range(12):
            offsets = (
                _grouped(1_000_000 + (int(row[name]) + partition) // 12)
                for name in ("end_offset", "committed_offset")
            )
            call = row["bank_call_ms"].replace(".", ",")
            cells = [f"{time:%d/%m/%Y %H:%M:%S}", str(partition), *offsets, row["members"], call]
            lines.append(";".join(cells))
    return "\r\n".join([*lines, ""]).encode("windows-1252")


def incident(header, cells, *, separator=",", clock="%Y-%m-%d %H:%M:%S", encoding="utf-8"):
    """An hour whose lag peaks at `PEAK`. `cells(row, lag)` gives all but a row's time, or None."""
    lines = [separator.join(header)]
    for row in range(120):
        time = datetime(2026, 3, 4, 14) + timedelta(seconds=30 * row)
        if (rest := cells(row, max(600, PEAK - 16_000 * abs(row - 60)))) is not None:
            lines.append(separator.join([f"{time:{clock}}", *map(str, rest)]))
    return "\n".join([*lines, ""]).encode(encoding)


def _in_six(_row, lag):
    return [lag - 5 * (lag // 6), *[lag // 6] * 5]


def _p99(lag):
    return round(0.2 + lag / 100_000, 3)


_PLAIN = ["Time", "consumer lag", "gateway p99"]
AWKWARD = {
    "base": incident(_PLAIN, lambda _, lag: [lag, _p99(lag)]),
    "parts": incident(["Time", *(f"lag payments partition {n}" for n in range(6))], _in_six),
    "dup": incident(["Time", *["kafka_consumergroup_lag"] * 6], _in_six),
    "hole": incident(_PLAIN, lambda row, lag: None if row == 55 else [lag, _p99(lag)]),
    "p99late": incident(_PLAIN, lambda row, lag: [lag, "" if 20 < row < 100 else _p99(lag)]),
    "1252": incident(
        ["Time", "lag", "p99"],
        lambda _, lag: [_grouped(lag), f"{_p99(lag) * 1e6:.0f} µs"],
        separator=";",
        clock="%d/%m/%Y %H:%M:%S",
        encoding="windows-1252",
    ),
    "misleading": incident(
        ["Zeit", "lag alerts firing", "consumer_lag_seconds", "backlog"],
        lambda _, lag: [int(lag > 1000), lag / 5000, lag],
    ),
}
