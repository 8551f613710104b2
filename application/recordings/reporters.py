"""Several series of one name: one thing seen by two exporters, or two things that share a name."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, reduce
from itertools import combinations
from typing import TypeVar

import numpy as np

from aepo.application.arrays import Floats
from aepo.application.recordings.time_series import OWN, Kind, TimeSeries

SCRAPES_APART = 120.0
"""By how many seconds two exporters' views of one offset may differ."""
_PLACE = re.compile(r"namespace|cluster|^env|region|datacenter|^dc$|^site$|tenant|kafka_id", re.I)
_MEMBER = re.compile(r"member|consumer_?id|client_?id", re.I)
_PASSING = re.compile(r"pod|node|instance|host|replica|_ip$|uid|hash", re.I)
_MOST_COMPARED = 8
Reported = TypeVar("Reported")


def names_a_place(label: str) -> bool:
    """Such as a namespace: what is reported from two of them may be two things."""
    return bool(_PLACE.search(label))


@lru_cache(maxsize=4096)
def labels_of(reporter: str) -> Mapping[str, str]:
    return dict(it.partition("=")[::2] for it in re.split(r", (?=[\w .-]+=)", reporter) if it)


def telling_label(one: str, other: str) -> str | None:
    """The most lasting label in which two reporters differ. A partition's owner is none."""
    first, second = labels_of(one), labels_of(other)
    labels = [it for it in first if second.get(it, first[it]) != first[it]]
    if places := list(filter(names_a_place, labels)):
        return places[0]
    if any(map(_MEMBER.search, labels)):
        return None
    return min(labels, key=lambda it: bool(_PASSING.search(it)), default=None)


def with_label(series: Mapping[str, str], reporter: str, label: str) -> dict[str, str]:
    value = labels_of(reporter).get(label)
    return dict(sorted({**series, **({} if value is None else {label: value})}.items()))


def from_the_same_place(
    series: Mapping[str, str], own: Iterable[str], offered: Mapping[Reported, str]
) -> list[Reported]:
    """Of end offsets, each with its reporter, those of the cluster that a group is in."""
    places = {pair for it in own for pair in labels_of(it).items() if names_a_place(pair[0])}
    places.update(series.items())
    named = {label for label, _ in places}

    def fits(reporter: str) -> bool:
        return all(pair in places for pair in labels_of(reporter).items() if pair[0] in named)

    return [it for it, reporter in offered.items() if fits(reporter)] or list(offered)


def _are_two_things(one: TimeSeries, other: TimeSeries, label: str) -> bool:
    both = (one.times >= other.times[0]) & (one.times <= other.times[-1])
    times, values = one.times[both], one.values[both]
    if not (len(times) and (names_a_place(label) or one.kind is Kind.OFFSET)):
        return False
    slack = 0.0 if names_a_place(label) else SCRAPES_APART
    least, most = (np.interp(times + it, other.times, other.values) for it in (-slack, slack))
    # Near its ends, the other may not have got that far yet.
    reach = most - least
    return bool(((values < least - reach) | (values > most + reach)).mean() > 0.5)


def label_that_parts(time_series: Sequence[TimeSeries]) -> str | None:
    """If these series of one group are really of several, as in two clusters."""
    alike: dict[object, list[TimeSeries]] = {}
    for each in time_series:
        if each.measure in OWN and len(each.times) and each.may_be_reported_twice:
            alike.setdefault((each.measure, each.part), []).append(each)
    for reports in alike.values():
        for one, other in combinations(reports[:_MOST_COMPARED], 2):
            label = telling_label(one.reporter, other.reporter)
            if label and _are_two_things(one, other, label):
                return label
    return None


def living(reports: Sequence[TimeSeries], clock: Floats) -> TimeSeries:
    """One series from several reporters' of one level or offset.

    A dead reporter's series ends or is only repeated, so the one that changed last counts. Of
    those that changed together, the highest does.
    """
    if len(reports) == 1:
        return reports[0]
    latest, best = np.full(len(clock), -np.inf), np.full(len(clock), np.nan)
    for each in reports:
        # Each sample goes to the first row that can know of it.
        rows = np.searchsorted(clock, each.times - 0.5).clip(max=len(clock) - 1)
        changed = np.maximum.accumulate(
            np.where(np.diff(each.values, prepend=np.nan) != 0, rows, 0)
        )
        wins = (changed > latest[rows]) | ((changed == latest[rows]) & (each.values > best[rows]))
        latest[rows[wins]], best[rows[wins]] = changed[wins], each.values[wins]
    known = np.isfinite(best)
    return replace(reports[0], times=clock[known], values=best[known], reporter="")


def spread(levels: Sequence[Floats]) -> float:
    """By what share of the highest the reporters of one level differ."""
    highest = reduce(np.fmax, levels)
    return float(np.nansum(highest - reduce(np.fmin, levels)) / (np.nansum(highest) or 1.0))
