"""Sorts time series into recordings, and those of a recording into its pipelines."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from aepo.application.recordings import codes
from aepo.application.recordings.assemble import Origin, assemble
from aepo.application.recordings.history import History
from aepo.application.recordings.time_series import OWN, TimeSeries
from aepo.domain.errors import InvalidInputError

_NAMES_SHOWN = 10
_STRAY_SHARE = 0.02


class Recorded(NamedTuple):
    """All that one source holds."""

    origin: Origin
    time_series: Sequence[TimeSeries]


def _completes(one: Recorded, other: Recorded) -> bool:
    """Whether they hold different things about the same time, as two panels' exports do."""

    def held(each: Recorded) -> set[object]:
        return {(it.measure, *it.series.items(), it.part) for it in each.time_series}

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
    """Such as a partition with no commit yet, or a label that one row misspells. Waiting for
    them would leave no row with a total."""
    own = [it for it in time_series if it.measure in OWN]
    rows = max((len(it.times) for it in own), default=0)
    stray = max(1, rows * _STRAY_SHARE) if rows > 2 else 0
    heard = {it.part for it in own if len(it.times) > stray}
    return {it.part: it for it in own if heard and it.part not in heard}


def _history(
    series: Mapping[str, str],
    own: Sequence[TimeSeries],
    shared: Sequence[TimeSeries],
    origin: Origin,
) -> History:
    """A topic's end offsets name no group, so each group takes those of the topics it reads."""
    topics = {it.topic for it in own if it.measure in OWN} or {None}
    shared = [it for it in shared if it.series.items() <= series.items()]
    if None in topics and len({it.topic for it in shared if it.measure == "produced"}) > 1:
        if {*OWN} <= {it.measure for it in own}:
            shared = [it for it in shared if it.measure != "produced"]
        else:
            origin = origin.noting(codes.ALL_TOPICS(origin.name))
    time_series = [*own, *(it for it in shared if None in topics or it.topic in {*topics, None})]
    if silent := _silent_parts(time_series):
        first = next(iter(silent.values())).described()
        origin = origin.noting(codes.SILENT_PARTS(first, count=len(silent)))
        time_series = [it for it in time_series if it.part not in silent]
    return assemble([it for it in time_series if len(it.times)], series, origin)


def histories_in(recording: Recorded, group: str | None = None) -> list[History]:
    """One for each series, or for those that have `group` as a label's value."""
    origin, time_series = recording
    most_labels = max((len(it.series) for it in time_series), default=0)
    own: dict[tuple[tuple[str, str], ...], list[TimeSeries]] = {}
    for each in (it for it in time_series if len(it.series) == most_labels):
        own.setdefault(tuple(each.series.items()), []).append(each)
    shared = [it for it in time_series if len(it.series) < most_labels]
    chosen = sorted(key for key in own if group is None or group in dict(key).values())
    if group is not None and not chosen:
        names = sorted({repr(value) for key in own for _, value in key})
        shown = ", ".join(names[:_NAMES_SHOWN]) + ", ..." * (len(names) > _NAMES_SHOWN)
        has = f"only {shown}" if names else "nor any column that names one"
        raise InvalidInputError(f"{origin.name} has no group {group!r}, {has}")
    histories, failures = [], []
    for key in chosen or [()]:
        try:
            histories.append(_history(dict(key), own.get(key, []), shared, origin))
        except InvalidInputError as error:
            failures.append(error)
    if not histories:
        raise failures[0]
    if failures:
        figures = {"count": len(failures), "total": len(chosen), "reason": str(failures[0])}
        note = codes.SERIES_LEFT_OUT(origin.name, **figures)
        histories = [replace(it, diagnostics=(*it.diagnostics, note)) for it in histories]
    return histories
