"""What a column's name says: which field it answers to, and which series or unit it holds."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from aepo.adapters.schemas.base import quoted
from aepo.domain.errors import InvalidInputError

TIME_NAMES = ("time", "timestamp", "@timestamp", "ts")
USUAL_TIMES = (*TIME_NAMES, "datetime", "date")
TOTALS = {"total", "sum", "all"}
"""What a row of totals has in the place of a partition."""
NAMES_SHOWN = 20

_PREFIX = r"(?:(?:kafka|redpanda|labels?|tags?|metric|attributes) )*"
_PART = re.compile(rf"{_PREFIX}(?:partition|topic|shard)(?: id| name)?")
_SYSTEM = re.compile(rf"{_PREFIX}(?:consumer ?group|group|cluster)(?: id| name)?")
_REPORTER = re.compile(
    r"(?!.*\b(?:per|by) )(?:.* )?(?:instance|pod|job|exporter|replica|prometheus)"
    r"|(?:.* )?(?:(?:pod|node) (?:name|ip)|member host|(?:consumer|client) id)"
)
_DURATION = re.compile(
    r"\b(?<!per )(?:seconds?|secs?|millis|milliseconds|minutes|hours)\b|\b(?<!per )m?s$"
    r"|\b(?<!real )time lag\b|\blag (?:in )?time\b"
)
_SUMMARY = re.compile(r"\b(?:total|sum|all|max|avg|average|mean)\b")
_LABEL = re.compile(r'(\w+(?: \w+)?) ?= ?"([^"]*)"')


def some_of(names: Sequence[str]) -> str:
    return ", ".join(map(quoted, names[:NAMES_SHOWN])) + ", ..." * (len(names) > NAMES_SHOWN)


def folded(name: str) -> str:
    return " ".join(name.split()).casefold()


@lru_cache(maxsize=2**14)
def words(name: str) -> str:
    """In lower case, whatever joined them."""
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", name[:200])
    return " ".join(re.findall(r"[^\W_]+", spaced)).lower()


def metric_words(name: str) -> str:
    """Without the labels of a name such as `lag{topic="time"}`."""
    return words(name.partition("{")[0])


def labels_in(name: str) -> dict[str, str]:
    return dict(_LABEL.findall(name.partition("{")[2][:1000]))


def names_a_part(label: str) -> bool:
    """Such as a partition: its series add up."""
    return bool(_PART.fullmatch(words(label)))


def names_a_system(label: str) -> bool:
    """Such as a consumer group: its series have nothing to do with each other."""
    return bool(_SYSTEM.fullmatch(words(label)))


def names_a_reporter(label: str) -> bool:
    """Such as an exporter's address: two of them may report the same series."""
    return bool(_REPORTER.fullmatch(words(label)))


def names_a_duration(name: str) -> bool:
    return bool(_DURATION.search(metric_words(name)))


def names_a_summary(name: str) -> bool:
    return bool(_SUMMARY.search(metric_words(name)))


def numbered(name: str, count: int) -> str:
    """What the columns that share a name are called."""
    return f"{name} ({count})"


def unnumbered(name: str) -> str:
    return re.sub(r" \(\d+\)$", "", name)


def fits_pattern(name: str, pattern: str) -> bool:
    """Only `*` is special, and case is not."""
    return fnmatchcase(folded(name), re.sub(r"[\[?]", r"[\g<0>]", folded(pattern)))


def matching(field: str, names: Iterable[str], *, is_count: bool = False) -> list[str]:
    """For a field that is no column's own name: the columns that share it, or fit its `*`."""
    if "*" not in field:
        return [name for name in names if folded(unnumbered(name)) == folded(field)]
    found = [name for name in names if fits_pattern(name, field)]
    if is_count:
        found = [name for name in found if not names_a_duration(name)] or found
    # A total beside its parts would count them twice.
    return [name for name in found if not names_a_summary(name)] or found


def siblings(name: str, others: Iterable[str], kind: str) -> list[str]:
    """The columns that look like other parts of the same total. `kind` is a word such as "lag"."""

    def shape(each: str) -> str:
        return re.sub(r"\d+", "0", words(each))

    return [
        other
        for other in (() if names_a_summary(name) else others)
        if (shape(other) == shape(name) or kind in words(other).split())
        and not (names_a_duration(other) or names_a_summary(other))
    ]


def series_keys(field: str, names: Sequence[str]) -> list[str]:
    """A key for each column. Those that differ only in who reported a partition share one."""
    labels = list(map(labels_in, names))
    for label in filter(names_a_system, labels[0]):
        if len({each.get(label) for each in labels}) > 1:
            raise InvalidInputError(
                f"{quoted(field)} fits columns of more than one {label}: put one {label} in it"
            )

    def key(name: str, own: dict[str, str]) -> str:
        if not any(map(names_a_part, own)) or not any(map(names_a_reporter, own)):
            return name
        kept = (f'{it}="{own[it]}"' for it in sorted(own) if not names_a_reporter(it))
        return f"{name.partition('{')[0]}{{{', '.join(kept)}}}"

    return list(map(key, names, labels))
