"""Units that a measure may be written in, each with its worth in the unit that is meant."""

import re

DURATIONS = {"ns": 1e-6, "us": 1e-3, "ms": 1.0, "s": 1e3, "min": 6e4, "h": 3.6e6, "d": 8.64e7}
"""In milliseconds."""

_SPELLINGS = {"μs": "us", "µs": "us", "sec": "s", "m": "min", "mins": "min"}
_SPELLINGS |= {"hour": "h", "hours": "h", "day": "d", "days": "d"}
MILLISECONDS = DURATIONS | {spelling: DURATIONS[unit] for spelling, unit in _SPELLINGS.items()}
COUNTS = {"k": 1e3, "K": 1e3, "M": 1e6, "Mil": 1e6, "G": 1e9, "B": 1e9, "Bil": 1e9}
PERCENT = {"%": 1.0, "fraction": 100.0}

_LONGEST_SECONDS = 3650 * 86_400


def seconds_in(text: object) -> float:
    """From a length of time such as 15m or 1h30m."""
    part = r"(\d+(?:\.\d+)?)\s*([^\W\d]+)\s*"
    if isinstance(text, str) and len(text) < 100 and re.fullmatch(f"(?:{part})+", text.strip()):
        parts = re.findall(part, text)
        seconds = sum(float(n) * MILLISECONDS.get(unit, float("nan")) for n, unit in parts) / 1000
        if 0.001 <= seconds <= _LONGEST_SECONDS:
            return seconds
    raise ValueError(f'give a length of time such as "30s", "15m" or "2h", not {text!r:.40}')
