"""The form in which a reading is corrected, and the plots that show what was read."""

from typing import Any

import numpy as np

from aepo.adapters.console.backtest.reading import Reading
from aepo.adapters.console.backtest.wording import MEASURES
from aepo.adapters.console.forms import mapping_form as form
from aepo.adapters.console.forms.plots import plotted
from aepo.adapters.console.forms.recording_request import MeasureChoice, RecordingRequest
from aepo.adapters.console.forms.wording import for_the_page
from aepo.adapters.console.jobs import ControlError, RunningJob
from aepo.adapters.sources.mappings.mapping import (
    TIMED,
)
from aepo.adapters.sources.mappings.units import MILLISECONDS, PER
from aepo.application.pipeline.groups import title_of
from aepo.application.recordings.pipelines import joined
from aepo.application.recordings.preview import Preview, history_preview, time_series_preview
from aepo.application.recordings.readings.site_units import SiteUnits
from aepo.application.recordings.time_series import COUNTS

_UNITS = ("ms", "s", "us", "ns", "min")


def _control(name: str, reading: Reading) -> dict[str, Any]:
    source, (title, about_it) = reading.measures.get(name, {}), MEASURES[name]
    typed = reading.request.measures.get(name, MeasureChoice()).constant
    is_duration, is_rate = name in TIMED, source.get("kind") == "rate"
    return {
        "name": name,
        "title": title,
        "about": about_it,
        "shown": bool(source) or name not in ("shed", *TIMED),
        "from": reading.offer_of(source),
        "kind": source.get("kind") if name in COUNTS else None,
        "units": _UNITS if is_duration else tuple(PER) if is_rate else (),
        "unit": source.get("unit", "ms" if is_duration else "/s" if is_rate else None),
        "may_be_constant": name == "consumers",
        "constant": source.get("constant") if typed is None else typed,
    }


def _plot(title: str, preview: Preview, zone: str | None, reading: Reading) -> dict[str, Any]:
    times, series = preview
    charts: list[dict[str, Any]] = [
        {"title": "Lag, in messages", "series": ["lag"]},
        {"title": "Messages a second", "series": COUNTS},
        {"title": "Consumers", "series": ["consumers"], "steps": True},
    ]
    for name in (it for it in TIMED if it in series and it in reading.measures):
        unit = reading.measures[name].get("unit", "ms")
        series[name] = series[name] / (MILLISECONDS[unit] / 1000)
        charts.append({"title": MEASURES[name][0], "series": [name], "unit": unit})
    first, last = map(SiteUnits(timezone=zone).clock, times[[0, -1]])
    span = f"{len(times):,} rows, from {first} to {last}"
    return {"title": title, "span": span, "zone": zone or "UTC", "charts": charts} | plotted(
        times, series
    )


def _plots(reading: Reading, found: dict[str, Any]) -> None:
    """What is too little for a history is still shown, so that the user sees what is missing."""
    try:
        histories = reading.assembled.histories
    except ControlError:
        found["groups"], found["group"] = _, group = reading.groups
        for origin, tracks in joined(reading.recorded):
            own = [it for it in tracks if not it.series or group in (None, *it.series.values())]
            if preview := time_series_preview(own, origin):
                found["plots"].append(_plot(origin.name, preview, origin.timezone, reading))
        raise
    found["groups"], found["group"], _ = reading.assembled
    shown = {it.partitions for it in histories if it.partitions}
    found["partitions"] = shown.pop() if len(shown) == 1 else None
    for history in histories:
        plot = _plot(title_of(history), history_preview(history), history.timezone, reading)
        found["plots"].append(
            plot | {"warnings": for_the_page([*reading.notes, *history.diagnostics])}
        )
    if not any(np.isfinite(it.consumers).any() for it in histories):
        found["hint"] = "A fit needs the number of consumers: choose its column, or give a number."


def read(request: RecordingRequest, job: RunningJob) -> dict[str, Any]:
    """The form comes back even if the files can't yet be read, since it is how to mend that."""
    reading = Reading(request, job)
    fields = {field: len(it.columns) for field, (_, it) in reading.candidates.items()}
    columns = dict.fromkeys(column for it in reading.samples for column in (*it.times, *it.columns))
    found: dict[str, Any] = {
        "fields": form.offered(fields, map(reading.offer_of, reading.measures.values())),
        "columns": list(columns)[: form.MOST_COLUMNS_OFFERED],
        "cells": form.cells_of(reading.document),
        "measures": [_control(name, reading) for name in MEASURES],
        "mapping": reading.text,
        "plots": [],
        "problems": [],
    }
    try:
        _plots(reading, found)
    except ControlError as error:
        found["problems"].append(form.problem_of(error))
    return found
