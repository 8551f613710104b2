"""Units that a measure may be written in, each with its worth in the unit that is meant."""

import re
from functools import cache

DURATIONS = {"ns": 1e-6, "us": 1e-3, "ms": 1.0, "s": 1e3, "min": 6e4, "h": 3.6e6, "d": 8.64e7}
"""In milliseconds."""

_SPELLINGS = {"μs": "us", "µs": "us", "sec": "s", "m": "min", "mins": "min"}
_SPELLINGS |= {"hour": "h", "hours": "h", "day": "d", "days": "d"}
MILLISECONDS = DURATIONS | {spelling: DURATIONS[unit] for spelling, unit in _SPELLINGS.items()}
COUNTS = {"k": 1e3, "K": 1e3, "M": 1e6, "Mil": 1e6, "G": 1e9, "B": 1e9, "Bil": 1e9}
PERCENT = {"%": 1.0, "fraction": 100.0}

PER = {"/s": 1.0, "/min": 1 / 60, "/h": 1 / 3600, "/d": 1 / 86_400}
"""In messages a second."""

# Grafana's units of throughput, and what people type.
_COUNTED = (
    "",
    "c",
    "ops",
    "req",
    "rd",
    "wr",
    "io",
    "evt",
    "msg",
    "msgs",
    "messages",
    "rec",
    "rows",
)
_PER = PER | {"/sec": 1.0, "/m": PER["/min"], "/hour": PER["/h"], "/day": PER["/d"]}
_SPEEDS = {thing + per: worth for thing in _COUNTED for per, worth in _PER.items()}
_SPEEDS |= {f"{thing}p{per}": _PER[f"/{per}"] for thing in "mrt" for per in "sm"}
_LONGEST_SECONDS = 3650 * 86_400


@cache
def rates(usual: float) -> dict[str, float]:
    """A cell that has only a size, as 5 K has, is in the `usual` unit."""
    return {size: worth * usual for size, worth in COUNTS.items()} | {
        f"{size}{gap}{speed}".strip(): worth * per
        for size, worth in {"": 1.0, **COUNTS}.items()
        for gap in ("", " ")
        for speed, per in _SPEEDS.items()
    }


def speed_of(unit: str | None) -> float:
    """What the "/min" of a unit such as "K/min" is worth."""
    return next((worth for it, worth in _SPEEDS.items() if unit and unit.endswith(it)), 1.0)


def seconds_in(text: object) -> float:
    """From a length of time such as 15m or 1h30m."""
    part = r"(\d+(?:\.\d+)?)\s*([^\W\d]+)\s*"
    if isinstance(text, str) and len(text) < 100 and re.fullmatch(f"(?:{part})+", text.strip()):
        parts = re.findall(part, text)
        seconds = sum(float(n) * MILLISECONDS.get(unit, float("nan")) for n, unit in parts) / 1000
        if 0.001 <= seconds <= _LONGEST_SECONDS:
            return seconds
    raise ValueError(f'give a length of time such as "30s", "15m" or "2h", not {text!r:.40}')
