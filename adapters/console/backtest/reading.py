"""From uploads and corrections to a mapping and its histories, as the commands would read them."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit

from aepo.adapters.console.forms import mapping_form as form
from aepo.adapters.console.forms.recording_request import MeasureChoice, NamedFile, RecordingRequest
from aepo.adapters.console.forms.typed import whole_number
from aepo.adapters.console.forms.wording import about
from aepo.adapters.console.jobs import ControlError, RunningJob
from aepo.adapters.reports.provenance import Provenance, provenance_of
from aepo.adapters.sources.files import read_table
from aepo.adapters.sources.guessing import guesses
from aepo.adapters.sources.guessing.samples import Candidate, Sample, sample_of
from aepo.adapters.sources.histories import mapped_histories
from aepo.adapters.sources.mappings.known_names import KnownNames
from aepo.adapters.sources.mappings.mapping import (
    FORMAT_VERSION,
    PipelineMapping,
    mapping_from_document,
)
from aepo.application.diagnostics import Diagnostic, FrontEnd
from aepo.application.pipeline.runbooks import MAX_CONSUMERS
from aepo.application.recordings.history import History
from aepo.application.recordings.pipelines import Recorded
from aepo.application.recordings.selection import GroupSelection
from aepo.application.recordings.time_series import COUNTS

# The model plays every second, so its memory goes with the days.
MAX_DAYS = 16
_DAY = 86_400


class _Assembled(NamedTuple):
    groups: list[str]
    group: str | None
    histories: list[History]


def _groups(recorded: Sequence[Recorded]) -> list[str]:
    """The values that tell pipelines apart, with that of the highest lag first."""
    tracks = [track for each in recorded for track in each.time_series if track.series]
    tracks.sort(key=lambda it: -it.values.max(initial=0) if it.measure == "lag" else 0)
    values: dict[str, dict[str, None]] = {}
    for label, value in (pair for track in tracks for pair in track.series.items()):
        values.setdefault(label, {})[value] = None
    most = max(values.values(), key=len, default={})
    return list(most) if len(most) > 1 else []


def _offered(samples: Sequence[Sample]) -> dict[str, tuple[str | None, Candidate]]:
    """A legend that several files have is also offered for each file alone."""
    holders = Counter(name for sample in samples for name in sample.candidates)
    offers: dict[str, tuple[str | None, Candidate]] = {}
    for sample in samples:
        for name, candidate in sample.candidates.items():
            offers.setdefault(name, (None, candidate))
            if holders[name] > 1 and not candidate.is_part:
                offers[f"{name} in {sample.name}"] = sample.name, candidate
    return offers


class Reading:
    """What has been read is remembered, so that the later steps needn't read it again."""

    def __init__(self, request: RecordingRequest, job: RunningJob) -> None:
        self.request, self._job = request, job
        job.check_files([file.id for file in request.files])
        own = form.own_document(request)
        encoding = form.encoding_in(form.with_cells(own or {}, request))
        self.samples, guessed = self._samples(encoding or "utf-8"), {}
        if encoding is None and own is None and any(it.garbled for it in self.samples):
            self.samples, guessed = self._samples("windows-1252"), {"encoding": "windows-1252"}
        self.candidates = _offered(self.samples)
        guessed |= guesses.guess_time(self.samples) | form.usual_zone(request)
        self.document = form.with_cells(own or {"version": FORMAT_VERSION} | guessed, request)
        self.measures = form.tables_in(self.document, "measures")
        self.problems: list[ControlError] = []
        self.notes: list[Diagnostic] = []
        if self.document.pop("guess", False) or not self.measures:
            self._guess()
        for name, choice in request.measures.items():
            self._correct(name, choice)
        self.document.pop("measures", None)
        self.document["measures"] = self.measures

    @cached_property
    def text(self) -> str:
        return tomlkit.dumps(self.document)

    @property
    def key(self) -> Hashable:
        return tuple((it.name, it.id) for it in self.request.files), self.text, self.request.group

    @cached_property
    def recorded(self) -> list[Recorded]:
        def read(file: NamedFile) -> Recorded:
            return read_table(self._job.read(file.id, f"Reading {file.name}"), file.name, mapping)

        with about("files"):
            mapping = self._mapping
            return [
                self._job.memory.remembered((it.name, it.id, self.text), partial(read, it))
                for it in self.request.files
            ]

    @cached_property
    def assembled(self) -> _Assembled:
        if self.problems:  # The key doesn't hold a correction that was refused.
            raise self.problems[0]
        return self._job.memory.remembered(("histories", self.key), self._assemble)

    @cached_property
    def groups(self) -> tuple[list[str], str | None]:
        groups, chosen = _groups(self.recorded), self.request.group
        return groups, chosen if chosen in groups else next(iter(groups), None)

    def every_group(self) -> list[History]:
        self._job.progress("Adding up")
        with about("files"):
            return mapped_histories(self.recorded, self._mapping)

    def provenance(self, command: str, flags: dict[str, object]) -> Provenance:
        sources = [Path(file.name) for file in self.request.files]
        shared = {"--mapping": form.MAPPING_NAME, "--group": self.assembled.group}
        return provenance_of(command, sources, shared | flags)

    @cached_property
    def _mapping(self) -> PipelineMapping:
        if self.problems:
            raise self.problems[0]
        if not self.measures:
            raise ControlError("measure-lag", "choose the columns that hold lag and traffic")
        with about("mapping"):
            return mapping_from_document(self.document)

    def _assemble(self) -> _Assembled:
        groups, group = self.groups
        self._job.progress("Adding up")
        with about("files"):
            histories = mapped_histories(self.recorded, self._mapping, GroupSelection.of(group))
        if sum(it.times[-1] - it.times[0] for it in histories) > MAX_DAYS * _DAY:
            raise ControlError(
                "files",
                f"the console plays up to {MAX_DAYS} days at a time: export less, or use aepo fit",
            )
        return _Assembled(groups, group, histories)

    def _samples(self, encoding: str) -> list[Sample]:
        def sample(file: NamedFile) -> Sample:
            return sample_of(self._job.read(file.id, f"Opening {file.name}"), file.name, mapping)

        mapping = KnownNames(version=FORMAT_VERSION, encoding=encoding)
        with about("files"):
            return [
                self._job.memory.remembered(
                    ("sample", it.name, it.id, encoding), partial(sample, it)
                )
                for it in self.request.files
            ]

    def _guess(self) -> None:
        """As the commands guess: each file by itself. What the user chose is not in question."""
        chosen = self.request.measures.items()
        settled = {name for name, it in chosen if (it.field, it.constant) != (None, None)}
        known, found = KnownNames(version=FORMAT_VERSION), dict[str, list[tuple[str, Any]]]()
        for sample in self.samples:
            guess = guesses.guess_measures(sample, known, self.measures)
            for name, table in guess.measures.items():
                found.setdefault(name, []).append((sample.name, table))
            self.notes += [
                it
                for it in guess.notes
                if it.control and it.control.removeprefix("measure-") not in settled
            ]
            self.problems += [
                ControlError(it.control, it.worded(FrontEnd.CONSOLE))
                for name, it in guess.questions.items()
                if name not in settled
            ]
        for name, tables in found.items():
            table = tables[0][1]
            files = [file for file, other in tables if other == table]
            self.measures[name] = table | self._files_of(table["from"], files)

    def _files_of(self, field: object, files: list[str]) -> dict[str, Any]:
        """A measure names its files only if another file has the same legends."""
        holders = {
            it.name for it in self.samples if field in [c.field for c in it.candidates.values()]
        }
        return {"file": files if len(files) > 1 else files[0]} if holders > {*files} else {}

    def offer_of(self, source: Mapping[str, Any]) -> str | None:
        """The choice in the form that stands for a measure's columns."""
        field, files = source.get("from"), source.get("file")
        for key, (file, candidate) in self.candidates.items():
            if candidate.field == field and file == (files if isinstance(files, str) else None):
                return key
        return " + ".join(map(str, field)) if isinstance(field, list) else field

    def _correct(self, name: str, choice: MeasureChoice) -> None:
        """A choice of a column that has gone with its file is passed over."""
        field = choice.field
        if choice.constant is not None:
            self.measures.pop(name, None)
            try:
                size = whole_number(f"constant-{name}", choice.constant or "-", 1, MAX_CONSUMERS)
                self.measures[name] = {"constant": size}
            except ControlError as error:
                self.problems.append(error)
        elif field == "":
            self.measures.pop(name, None)
        elif field in self.candidates and field != self.offer_of(self.measures.get(name, {})):
            file, candidate = self.candidates[field]
            self.measures[name] = guesses.source_for(name, field, candidate)
            self.measures[name] |= {"file": file} if file else {}
        if source := self.measures.get(name):
            source |= choice.model_dump(include={"kind", "unit"}, exclude_none=True)
            for key, kind in (("unit", "rate"), ("over", "increase")):
                if name in COUNTS and choice.kind not in (None, kind):
                    source.pop(key, None)
