"""What a column's name, or a panel's title, says of the measure that it holds."""

import re
from pathlib import PurePath

from aepo.adapters.sources.mappings.column_names import names_a_duration, words
from aepo.adapters.sources.mappings.mapping import TIMED
from aepo.application.recordings.time_series import COUNTS

_THINGS = r"(?:messages?|msgs?|records?|events?)"
# In order: an end offset is not a consumer's, and "consumer lag" is no number of consumers.
_CLUES = {
    "lag": r"lag|offset lag|backlog|queue depth",
    "shed": r"shed|dropped|rejected",
    "produced": r"produced?|(end|latest|newest|topic|high) offsets?|high ?water ?mark|incoming"
    rf"|topic partition current offset|{_THINGS} in|(input|ingest|producer|production) rate"
    r"|arrivals?|published",
    "consumed": r"consumed?|consumption|committed|(current|group|consumer) offsets?|processed"
    rf"|{_THINGS} out",
    "consumers": r"members|consumers|replicas|pods|workers|instances|task ?managers?"
    r"|(member|consumer|replica|pod|worker) count",
    "wait": r"wait|lag|age",
    "downstream": r"downstream|bank|call|query|dependency",
}
_NEVER = r"alerts?|firing|alarms?|threshold|limit|bytes|[kmg]i?b|errors?|failed|percent|ratio"
_OTHER_THINGS = {
    "consumers": r"partitions?|topics?|brokers?|sync|isr|cpu|memory|restarts?|unavailable|pending",
    "wait": r"avg|average|mean|median|p50|p75|p90|p95|io|gc",
    **dict.fromkeys(COUNTS, r"requests|latency|duration|time|oldest"),
}
_NOT_THE_WHOLE = r"max|maximum|minimum|avg|average|mean|median|top|topk|worst|p\d\d+"
_NOT_THE_WHOLE += r"|per (consumer|pod|replica|member|instance)"
_NEARLY = {
    "lag": rf"{_NOT_THE_WHOLE}|min|change|delta|deriv|growth",
    "consumers": rf"{_NOT_THE_WHOLE}|min|desired|target|spec|wanted|recommended",
    **dict.fromkeys(COUNTS, _NOT_THE_WHOLE),
}
_SPANS = {"s": "s|secs?|seconds?", "min": "m|mins?|minutes?", "h": "h|hrs?|hours?", "d": "d|days?"}
_TIME_UNITS = _SPANS | {"ms": "ms|millis|milliseconds", "us": "us|µs|μs|micros|microseconds"}
_TIME_UNITS |= {"ns": "ns|nanos|nanoseconds", "min": "mins?|minutes?"}
_GRAFANA = re.compile(r"-data(?:-as-\w+)?(?:-\d.*| ?\(\d+\))?$")


def _has(pattern: str | None, name: str) -> bool:
    return bool(pattern and re.search(rf"\b(?:{pattern})\b", words(name)))


def pace_in(name: str) -> dict[str, str] | None:
    """The kind and unit of a count that is named as so many in a length of time."""
    text = f"{name[:300].lower()} ; {words(name)}"
    if call := re.search(r"\b(?:increase|delta)\(.*\[(\d+[smhd])[\]:]", text):
        return {"kind": "increase", "over": call[1]}
    for unit, spellings in _SPANS.items():
        if per := re.search(rf"(?:\bper[ -]|/ ?)(\d*) ?(?:{spellings})\b", text):
            if per[1] not in ("", "1"):
                return {"kind": "increase", "over": per[1] + unit}
            return {"kind": "rate"} | ({} if unit == "s" else {"unit": f"/{unit}"})
    for unit, adjectives in (("/min", "[rtmoe]pm"), ("/h", "hourly"), ("/d", "daily")):
        if _has(adjectives, name):
            return {"kind": "rate", "unit": unit}
    if _has("increase|delta|per (interval|row|scrape|step)", name):
        return {"kind": "increase"}
    return {"kind": "rate"} if _has("i?rate|[rtmqe]ps", name) else None


def is_reworked(name: str) -> bool:
    """Such as `rate(x[1m]) * 60`, or an increase over a window that Grafana chose."""
    window = r"(?:increase|delta)\(.*\[\$(?!__interval\])"
    return bool(re.search(rf"\)\s*[*/]\s*[\d$]|\d\s*\*\s*\w+\(|{window}", name[:1000]))


def size_in(name: str) -> str:
    """The K of a name such as "Lag (thousands)" or "Produced (k/s)"."""
    sizes = {"K": r"\b(?i:thousands?)\b|\([kK]\b|\b(?:x ?|')(?:1,?)?000\b"}
    sizes["M"] = r"\b(?i:millions?)\b|\((?:M|Mil)\b"
    return next((size for size, pattern in sizes.items() if re.search(pattern, name[:300])), "")


def time_unit_in(name: str) -> str | None:
    # "Min wait" is the least one, and "Wait (min)" is in minutes.
    later = reversed(words(name).split()[1:])
    each = (it for word in later for it, spelt in _TIME_UNITS.items() if re.fullmatch(spelt, word))
    return next(each, None)


def measures_named(name: str) -> list[str]:
    """The likeliest first."""
    bare = re.sub(r"\{.*?\}", "", name[:1000])
    is_paced = pace_in(bare) is not None
    is_timed = not is_paced and bool(names_a_duration(bare) or re.search(r"\(min\)", bare))

    def fits(measure: str) -> bool:
        if measure in TIMED:
            return is_timed or (not is_paced and _has("wait|time|latency|duration", bare))
        return not is_timed and (measure in COUNTS or not is_paced)

    return [
        measure
        for measure, clue in (() if _has(_NEVER, bare) else _CLUES.items())
        if _has(clue, bare) and fits(measure) and not _has(_OTHER_THINGS.get(measure), bare)
    ]


def is_only_near(measure: str, name: str) -> bool:
    """Such as the highest partition's lag, or the replicas that an autoscaler would like."""
    return _has(_NEARLY.get(measure), re.sub(r"\{.*?\}", "", name[:1000]))


def names_an_offset(name: str) -> bool:
    return _has("offsets?|(high)?water ?mark|committed", name)


def title_of(file: str) -> tuple[str, bool]:
    """And whether it is a panel's, since Grafana names an export after its panel."""
    title, is_panel = _GRAFANA.subn("", PurePath(file).stem)
    # A browser saves "Messages in /s" as "Messages in _s".
    return re.sub(r"(?<=\S) ?_(s|sec|m|min|h)$", r"/\1", title), bool(is_panel)
