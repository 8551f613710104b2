"""Reads one recording into an environment's own signals, and backtests policies on it."""

from collections.abc import Iterator
from math import isfinite
from pathlib import Path
from typing import Any

import numpy as np
import tomlkit
import webencodings

from aepo.adapters.console.forms import mapping_form as form
from aepo.adapters.console.forms.plots import plotted
from aepo.adapters.console.forms.typed import amount
from aepo.adapters.console.forms.wording import Rewording, about
from aepo.adapters.reports.provenance import provenance_of
from aepo.adapters.schemas.recording_request import MeasureChoice, RecordingRequest
from aepo.adapters.server.backtests import MAX_UPLOAD_LINES, OFFERED_UNITS
from aepo.adapters.server.screens.threads import ThreadJob
from aepo.adapters.sources.mappings.column_names import matching
from aepo.adapters.sources.mappings.rail_mapping_file import mapping_from_document
from aepo.adapters.sources.tables.file_source import read_recording_or_trail
from aepo.application.recordings.readings.recording import Recording, skipped_in_words
from aepo.application.recordings.readings.vocabulary import Measure
from aepo.application.screens import ControlError
from aepo.domain.errors import InvalidInputError

_REPORT_NAME = "backtest.html"
_WORDING = (Rewording(r"^(\w+) is required: add .*", "choose its column", r"measure-\1"),)


class _Reading:
    """A file's guessed mapping, with the user's corrections."""

    def __init__(self, request: RecordingRequest, job: ThreadJob) -> None:
        if len(request.files) > 1:
            raise ControlError("files", "this backtest reads one file at a time")
        self._request, self._job, self.file = request, job, request.files[0]
        self._telemetry = job.tools.backtests.telemetry()
        self.measures = sorted(self._telemetry.vocabulary.measures, key=lambda it: not it.required)
        job.check_files([self.file.id])
        own = form.own_document(request)
        encoding = form.encoding_in(form.with_cells(own or {}, request))
        with about("files", _WORDING):
            draft = self._telemetry.draft_mapping(self._as_utf8(encoding), self.file.name)
        self.columns = draft.columns
        self.document = form.with_cells(own or draft.mapping | form.usual_zone(request), request)
        self.signals = form.tables_in(self.document, "signals")
        for name, choice in request.measures.items():
            self._correct(name, choice)

    def recording(self) -> Recording:
        with about("files", _WORDING):
            mapping = mapping_from_document(self.whole_document(), self._telemetry.vocabulary)
            found = read_recording_or_trail(
                self._chunks(), self.file.name, mapping, self._telemetry
            )
        if len(found.times) > MAX_UPLOAD_LINES:
            raise ControlError(
                "files",
                f"{self.file.name} has over {MAX_UPLOAD_LINES:,} readings:"
                " run aepo backtest on it instead",
            )
        return found

    def whole_document(self) -> form.Document:
        tables = {key: self.document[key] for key in ("only", "actions") if key in self.document}
        top = {key: it for key, it in self.document.items() if key not in (*tables, "signals")}
        return top | {"signals": self.signals} | tables

    def set_critical_levels(self) -> None:
        """A required measure sets the physics, so it needs one unless it is in our scale."""
        for measure in (it for it in self.measures if it.critical and it.name in self.signals):
            signal, control = self.signals[measure.name], f"critical-{measure.name}"
            if (typed := self.typed_critical(measure.name)).strip():
                level = amount(typed, measure, measure.units.get(str(signal.get("unit")), 1.0))
                if not (isfinite(level) and level > 0):
                    raise ControlError(control, "give a number above 0, such as 200k or 1.5")
                signal.pop("scale", None)
                signal["critical"] = int(level) if level.is_integer() else level
            else:
                signal.pop("critical", None)
                is_ours = "scale" in signal or signal.get("from") == measure.name
                if measure.required and not is_ours:
                    raise ControlError(control, "give the level at which your system is down")

    def typed_critical(self, name: str) -> str:
        typed = self._request.measures.get(name, MeasureChoice()).critical
        return str(self.signals.get(name, {}).get("critical", "")) if typed is None else typed

    def _correct(self, name: str, choice: MeasureChoice) -> None:
        field = choice.field
        is_new = field not in (None, self.signals.get(name, {}).get("from"))
        if field == "":
            self.signals.pop(name, None)
        elif is_new and (field in self.columns or matching(str(field), self.columns)):
            self.signals[name] = {"from": field}
        if choice.unit and name in self.signals:
            self.signals[name]["unit"] = choice.unit

    def _chunks(self) -> Iterator[bytes]:
        return self._job.read(self.file.id, f"Reading {self.file.name}")

    def _as_utf8(self, encoding: str | None) -> Iterator[bytes]:
        if encoding is None:
            return self._chunks()
        return (text.encode() for text in webencodings.iter_decode(self._chunks(), encoding)[0])


def _control(measure: Measure, reading: _Reading) -> dict[str, Any]:
    signal = reading.signals.get(measure.name, {})
    field, units = signal.get("from"), [it for it in OFFERED_UNITS if it in measure.units]
    return {
        "name": measure.name,
        "about": measure.description,
        "required": measure.required,
        # A column with the signal's very name is no guess, and needn't be checked.
        "shown": measure.required or field not in (None, measure.name),
        "from": field,
        "units": units,
        "unit": signal.get("unit") or next(iter(units), None),
        "critical": reading.typed_critical(measure.name) if measure.critical else None,
    }


def _plot(recording: Recording, reading: _Reading, names: list[str]) -> dict[str, Any]:
    """In the user's own units, whatever critical level scales them for the simulation."""
    units, times = recording.expectations.units, recording.times
    has_times = bool(np.isfinite(times).all() and times[-1] > times[0])
    has_times &= not recording.episode_starts
    shown = [it for it in reading.measures if _control(it, reading)["shown"]]
    series = {
        it.name: recording.values[:, names.index(it.name)] / units.of(it.name).worth for it in shown
    }
    span = f", from {units.clock(times[0])} to {units.clock(times[-1])}" if has_times else ""
    skipped = [f"Rows skipped: {skipped_in_words(recording.skipped)}."] * bool(recording.skipped)
    unread = [f"{notes[0]}." for notes in list(recording.warnings.values())[:1]]
    return {
        "title": recording.name,
        "span": f"{len(times):,} readings{span}",
        "zone": (units.timezone or "UTC") if has_times else None,
        "charts": [
            {
                "series": [it.name],
                "unit": units.of(it.name).name,
                "limit": reading.signals.get(it.name, {}).get("critical"),
            }
            for it in shown
        ],
        "warnings": [*recording.notes, *skipped, *unread],
        **plotted(times if has_times else np.arange(len(times), dtype=float), series),
    }


def read(request: RecordingRequest, job: ThreadJob) -> dict[str, Any]:
    """The form comes back even if the file can't yet be read, since it is how to mend that."""
    reading, problems, plots = _Reading(request, job), [], []
    controls = [_control(measure, reading) for measure in reading.measures]
    try:
        reading.set_critical_levels()
    except ControlError as error:
        problems.append(form.problem_of(error))
    try:
        recording = reading.recording()
        plots = [
            _plot(recording, reading, job.tools.backtests.telemetry().vocabulary.measure_names)
        ]
        if recording.episode_starts:  # An audit trail of ours needs no mapping.
            controls, problems = [], []
    except InvalidInputError as error:
        problems.insert(0, form.problem_of(error))
    fields = {field: len(members) for field, members in form.families(reading.columns).items()}
    chosen = [control["from"] for control in controls if control["from"]]
    fields |= {it: max(1, len(matching(it, reading.columns, is_count=True))) for it in chosen}
    return {
        "fields": form.offered(fields | dict.fromkeys(reading.columns, 1), chosen),
        "columns": reading.columns[: form.MOST_COLUMNS_OFFERED],
        "cells": form.cells_of(reading.document),
        "measures": controls,
        "mapping": tomlkit.dumps(reading.whole_document()),
        "plots": plots,
        "problems": problems,
    }


def run(request: RecordingRequest, job: ThreadJob) -> dict[str, Any]:
    reading = _Reading(request, job)
    reading.set_critical_levels()
    recording = reading.recording()
    job.progress("Simulating")
    with about("files"):
        result = job.tools.backtests.use_case()(lambda: recording)
    job.progress("Drawing the report")
    flags = {"--mapping": form.MAPPING_NAME, "--report": _REPORT_NAME}
    return {
        "summary": result.findings,
        "files": {
            _REPORT_NAME: result.draw_report(),
            form.MAPPING_NAME: tomlkit.dumps(reading.whole_document()),
        },
        "command": provenance_of("backtest", [Path(reading.file.name)], flags).command,
    }
