"""Sorts time series into recordings, and those of a recording into its pipelines."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from aepo.application.diagnostics import DiagnosedError, Diagnostic, diagnosis
from aepo.application.recordings import codes
from aepo.application.recordings.assemble import Origin, assemble
from aepo.application.recordings.bad_scrapes import with_known_lags
from aepo.application.recordings.history import History
from aepo.application.recordings.pairing import Pairing, Workloads
from aepo.application.recordings.reporters import from_the_same_place, label_that_parts, with_label
from aepo.application.recordings.selection import GroupSelection, group_in
from aepo.application.recordings.time_series import OWN, Labels, TimeSeries
from aepo.domain.errors import InvalidInputError

_NAMES_SHOWN = 10
_STRAY_SHARE = 0.02


class Recorded(NamedTuple):
    """All that one source holds."""

    origin: Origin
    time_series: Sequence[TimeSeries]


class GroupsRead(NamedTuple):
    histories: list[History]
    left_out: list[tuple[dict[str, str], Diagnostic]]
    """The labels of each other group, and why it can't be read."""


def _completes(one: Recorded, other: Recorded) -> bool:
    """Whether they hold different things about the same time, as two panels' exports do."""

    def held(each: Recorded) -> set[object]:
        return {(it.measure, *it.series.items(), it.part, it.workload) for it in each.time_series}

    spans = [
        (min(ends), max(ends))
        for each in (one, other)
        if (ends := [it.times[at] for it in each.time_series if len(it.times) for at in (0, -1)])
    ]
    overlap = len(spans) < 2 or max(spans)[0] <= min(end for _, end in spans)
    return overlap and held(one).isdisjoint(held(other))


def joined(sources: Iterable[Recorded]) -> list[Recorded]:
    """Sources that hold the same measures are separate recordings. Others are joined on time."""
    recordings: list[Recorded] = []
    for source in sources:
        for place, (origin, time_series) in enumerate(recordings):
            if _completes(recordings[place], source):
                name, other = f"{origin.name} + {source.origin.name}", source.origin.diagnostics
                both = replace(origin.noting(*other), name=name)
                recordings[place] = Recorded(both, [*time_series, *source.time_series])
                break
        else:
            recordings.append(source)
    return recordings


def _silent_parts(time_series: Sequence[TimeSeries]) -> dict[object, TimeSeries]:
    """Such as a partition with no commit yet, or a label that one row misspells."""
    own = [it for it in time_series if it.measure in OWN]
    rows = max((len(it.times) for it in own), default=0)
    stray = max(1, rows * _STRAY_SHARE) if rows > 2 else 0
    last = max((it.times[-1] for it in own if len(it.times)), default=0.0)
    values: dict[object, int] = {}
    for each in (it for it in own if len(it.times)):
        is_new = each.times[-1] == last and len(each.times) > 1
        key = each.measure, each.part
        values[key] = values.get(key, 0) + (rows if is_new else len(each.times))
    heard = {it.part for it in own if values.get((it.measure, it.part), 0) > stray}
    return {it.part: it for it in own if heard and it.part not in heard}


class _Source:
    """A recording's series, by the pipeline that they belong to or may be lent to."""

    def __init__(self, recording: Recorded, pairing: Pairing) -> None:
        self._origin, time_series = recording
        of_pods = [it for it in time_series if it.workload]
        self._workloads = Workloads(pairing, ((it.key, it) for it in of_pods))
        self._labelled: dict[Labels, dict[str | None, list[TimeSeries]]] = {}
        for each in (it for it in time_series if not it.workload):
            by_topic = self._labelled.setdefault(tuple(each.series.items()), {})
            by_topic.setdefault(each.topic, []).append(each)
        self._shapes = sorted({tuple(dict(labels)) for labels in self._labelled})

    def pipelines(self) -> list[Labels]:
        lenders = {it for labels in self._labelled for it in self._lenders(labels)}
        most_labels = max(map(len, self._shapes), default=0)
        return sorted(
            labels
            for labels in self._labelled.keys() - lenders
            if len(labels) == most_labels or any(it.measure in OWN for it in self._own(labels))
        )

    def _own(self, labels: Labels) -> list[TimeSeries]:
        return [it for each in self._labelled.get(labels, {}).values() for it in each]

    def _lenders(self, labels: Labels) -> list[Labels]:
        series = dict(labels)
        shapes = (shape for shape in self._shapes if {*shape} < series.keys())
        return [tuple((name, series[name]) for name in shape) for shape in shapes]

    def histories(self, labels: Labels) -> Iterator[History]:
        """Several, if groups of one name were recorded in several clusters."""
        waiting = [(dict(labels), self._own(labels), self._origin)]
        while waiting:
            series, own, origin = waiting.pop(0)
            if (label := label_that_parts(own)) is None or label in series:
                yield self._history(labels, series, own, origin)
                continue
            origin = origin.noting(codes.TOLD_APART(group_in(series) or origin.name, label=label))
            places = [(with_label(series, it.reporter, label), it) for it in own]
            found = {tuple(place.items()) for place, it in places if it.measure in OWN}
            for place in map(dict, sorted(found)):
                there = [
                    it for its, it in places if its == place or tuple(its.items()) not in found
                ]
                waiting.append((place, there, origin))

    def _history(
        self, labels: Labels, series: Mapping[str, str], own: list[TimeSeries], origin: Origin
    ) -> History:
        """A topic's end offsets name no group, so each group takes those of the topics it reads."""
        topics = {it.topic for it in own if it.measure in OWN} or {None}
        shared = [
            each
            for lender in (self._labelled.get(it, {}) for it in self._lenders(labels))
            for topic in (lender if None in topics else (*sorted(map(str, topics)), None))
            for each in lender.get(topic, ())
        ]
        ends = {at: it.reporter for at, it in enumerate(shared) if it.measure == "produced"}
        if None in topics and len({shared[at].topic for at in ends}) > 1:
            if {*OWN} <= {it.measure for it in own}:
                ends = {}
            else:
                origin = origin.noting(codes.ALL_TOPICS(origin.name))
        near = {*from_the_same_place(series, {it.reporter for it in own}, ends)}
        shared = [it for at, it in enumerate(shared) if it.measure != "produced" or at in near]
        time_series = with_known_lags([*own, *shared])
        if silent := _silent_parts(time_series):
            first = next(iter(silent.values())).described()
            origin = origin.noting(codes.SILENT_PARTS(first, count=len(silent)))
            time_series = [it for it in time_series if it.part not in silent]
        of_pods, doubts = self._workloads.of(series)
        time_series = [it for it in (*time_series, *of_pods) if len(it.times)]
        return assemble(time_series, series, origin.noting(*doubts))


def groups_in(recording: Recorded, selection: GroupSelection, pairing: Pairing) -> GroupsRead:
    """One history for each pipeline that is selected. One that can't be read stops no other."""
    source, name, read = _Source(recording, pairing), recording.origin.name, GroupsRead([], [])
    every = source.pipelines() or [()]
    if not (chosen := [it for it in every if selection.takes([value for _, value in it])]):
        names = sorted({repr(value) for labels in every for _, value in labels})
        shown = ", ".join(names[:_NAMES_SHOWN]) + ", ..." * (len(names) > _NAMES_SHOWN)
        has = f"only {shown}" if names else "nor any column that names one"
        raise InvalidInputError(f"{name} has no group {selection}, {has}")
    for labels in chosen:
        subject = group_in(dict(labels)) or name
        try:
            read.histories.extend(source.histories(labels))
        except InvalidInputError as error:
            read.left_out.append((dict(labels), diagnosis(error, subject)))
        except (ArithmeticError, ValueError, LookupError) as error:
            read.left_out.append((dict(labels), codes.UNREADABLE(subject, error=f"{error!r:.200}")))
    return read


def histories_in(
    recording: Recorded, selection: GroupSelection | None = None, pairing: Pairing | None = None
) -> list[History]:
    """It is an error if no group can be read."""
    histories, left_out = groups_in(recording, selection or GroupSelection(), pairing or Pairing())
    if not histories:
        raise DiagnosedError(left_out[0][1])
    if not left_out:
        return histories
    figures = {"count": len(left_out), "total": len(left_out) + len(histories)}
    note = codes.SERIES_LEFT_OUT(recording.origin.name, reason=str(left_out[0][1]), **figures)
    return [replace(it, diagnostics=(*it.diagnostics, note)) for it in histories]
