"""Guesses a mapping from columns' names, which their values must bear out."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from aepo.adapters.console.backtest.samples import Candidate, Sample
from aepo.adapters.sources.mappings.column_names import TIME_NAMES, folded, names_a_duration, words
from aepo.adapters.sources.mappings.known_names import KnownNames
from aepo.adapters.sources.mappings.mapping import FORMAT_VERSION
from aepo.application.arrays import Floats
from aepo.application.recordings.time_series import COUNTS

DURATIONS = ("downstream", "wait")
# In order: an end offset is not a consumer's, and "consumer lag" is no number of consumers.
_CLUES = {
    "lag": r"lag|backlog|queue depth",
    "shed": r"shed|dropped|rejected",
    "produced": r"produced?|(end|latest|newest|topic|high) offsets?|high ?water ?mark|incoming"
    r"|(messages?|msgs?|records) in|input rate|arrivals|published",
    "consumed": r"consumed?|committed|(current|group|consumer) offsets?|processed"
    r"|(messages?|msgs?|records) out",
    "consumers": r"members|consumers|replicas|pods|workers|instances|task ?managers?",
    "wait": r"wait|lag|age",
    "downstream": r"downstream|bank|call|query|dependency",
}
_NOT_A_MEASURE = re.compile(r"\b(?:alerts?|firing|alarms?|threshold|limit|desired|bytes|errors?)\b")
_RATE = re.compile(r"\b(?:rate|per s|per sec|per second|rps|tps)\b|/s")
_OFFSET = re.compile(r"offset|water ?mark|committed")
_UNIT_WORDS = {"s": "s", "sec": "s", "seconds": "s", "ms": "ms", "millis": "ms", "us": "us"}
_UNIT_WORDS |= {"milliseconds": "ms", "µs": "us", "ns": "ns", "minutes": "min"}
# A bare number under this is more likely seconds than milliseconds.
_FEWEST_MILLISECONDS = {"downstream": 2.0, "wait": 100.0}


def _wanders(values: Floats) -> bool:
    """A count only rises, but for a rare reset. In a file that starts at its end, it only falls."""
    steps = np.diff(values)
    return bool(min((steps < 0).sum(), (steps > 0).sum()) > max(1, 0.05 * len(steps)))


def _fits(measure: str, field: str, candidate: Candidate) -> bool:
    name, values = words(field), candidate.values
    if not re.search(rf"\b(?:{_CLUES[measure]})\b", name) or _NOT_A_MEASURE.search(name):
        return False
    if measure in DURATIONS:
        is_timed = names_a_duration(field) or re.search(r"\b(?:wait|time|latency|duration)\b", name)
        return bool(is_timed) and (candidate.columns == 1 or "p*" not in field)
    if names_a_duration(field) and not _RATE.search(field.lower()):
        return False
    if measure == "consumers":
        return bool((values == np.rint(values)).all() and (values <= 10_000).all())
    is_flag = set(values.tolist()) == {0, 1} and candidate.columns == 1
    return not is_flag or name.endswith(measure)


def source_for(measure: str, field: str, candidate: Candidate) -> dict[str, Any]:
    """With its likeliest kind or unit."""
    name, values = words(field), candidate.values
    if measure in DURATIONS:
        named = [_UNIT_WORDS[word] for word in name.split() if word in _UNIT_WORDS]
        is_small = len(values) and np.median(values) < _FEWEST_MILLISECONDS[measure]
        return {"from": field, "unit": named[-1] if named else "s" if is_small else "ms"}
    if measure not in COUNTS:
        return {"from": field}
    kind = "offset" if _OFFSET.search(name) else "counter"
    stands_still = len(set(values.tolist())) == 1 and values[0] > 0 and "total" not in name
    if _wanders(values) or _RATE.search(f"{name} {field}") or (stands_still and kind == "counter"):
        kind = "rate"
    return {"from": field, "kind": kind}


def guessed_measures(candidates: Mapping[str, Candidate]) -> dict[str, dict[str, Any]]:
    """Names that need no mapping come first, and then clues. No column is used twice."""
    free, found = dict(candidates), {}
    by_words = {words(field): field for field in reversed(free)}
    for measure, sources in KnownNames(version=FORMAT_VERSION).candidates().items():
        known = (by_words.get(words(str(source.field))) for source in sources)
        if field := next(filter(None, known), None):
            found[measure] = source_for(measure, field, free.pop(field))
    for measure in (it for it in _CLUES if it not in found):
        fitting = [field for field, candidate in free.items() if _fits(measure, field, candidate)]
        if fitting:
            field = max(fitting, key=lambda it: free[it].columns)
            found[measure] = source_for(measure, field, free.pop(field))
    return found


def guessed_time(samples: Sequence[Sample]) -> dict[str, str]:
    """A mapping has one name for all its files. With none, each may use any of the usual ones."""
    usual = {*TIME_NAMES, "datetime", "date"}
    if all(it.times and folded(it.times[0]) in usual for it in samples):
        return {}
    return next(({"time": it.times[0]} for it in samples if it.times), {})
