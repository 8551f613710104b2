"""Guesses a mapping from columns' names, which their values must bear out, or else asks."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from aepo.adapters.sources.guessing import clues, codes
from aepo.adapters.sources.guessing.samples import Candidate, Sample
from aepo.adapters.sources.mappings.column_names import USUAL_TIMES, folded, unnumbered, words
from aepo.adapters.sources.mappings.known_names import KnownNames
from aepo.adapters.sources.mappings.mapping import TIMED, Source
from aepo.application.arrays import Floats
from aepo.application.diagnostics import Code, DiagnosedError, Diagnostic
from aepo.application.recordings.time_series import COUNTS, MEASURES, QUEUE

Table = dict[str, Any]
"""A measure's table in a mapping."""

_NAMES_SHOWN = 8
_KINDS = '"offset", "counter", "increase", or "rate" with, say, unit = "/min"'


@dataclass
class Guess:
    measures: dict[str, Table] = field(default_factory=dict)
    known: set[str] = field(default_factory=set)
    """The measures whose names need no guess."""
    questions: dict[str, Diagnostic] = field(default_factory=dict)
    """By measure. There is no result until each is answered."""
    notes: list[Diagnostic] = field(default_factory=list)


def _wanders(values: Floats, share: float = 0.05) -> bool:
    """A count only rises, but for a rare reset or a scrape that took it for 0."""
    steps = np.diff(values[values > 0])
    return bool((steps < 0).sum() > max(1, share * np.count_nonzero(steps)))


def _kind(name: str, candidate: Candidate) -> Table:
    """Empty if neither the name nor the values show it."""
    values = candidate.values
    if "/" in candidate.cell_unit or candidate.cell_unit.endswith(("ps", "pm")):
        return {"kind": "rate"}
    if clues.is_reworked(name):
        return {}
    if pace := clues.pace_in(name):
        return pace
    is_offset = clues.names_an_offset(name)
    if _wanders(values, 0.1 if is_offset else 0.05):
        return {"kind": "rate"}
    steps = np.diff(values)
    rises = (steps > 0).sum() >= max(1, min(10, len(steps) / 2))
    if is_offset or rises or words(name).endswith(" total"):
        return {"kind": "offset" if is_offset else "counter"}
    return {"kind": "rate"} if len(steps) and values[0] > 0 and not steps.any() else {}


def _evident(measure: str, name: str, candidate: Candidate) -> Table | None:
    """With its kind or unit. None if that would be a toss of a coin."""
    table: Table = {"from": candidate.field}
    if measure in TIMED:
        unit = clues.time_unit_in(name)
        return table | {"unit": unit or "ms"} if unit or candidate.cell_unit else None
    if measure in COUNTS:
        if not (kind := _kind(name, candidate)):
            return None
        table |= kind
    if size := clues.size_in(name):
        table["unit"] = size + table.get("unit", "")
    return table


def source_for(measure: str, name: str, candidate: Candidate) -> Table:
    """For a column that the user chose, with its likeliest kind or unit."""
    usual = {"unit": "ms"} if measure in TIMED else {"kind": "rate"}
    return _evident(measure, name, candidate) or {"from": candidate.field, **usual}


def _could_hold(measure: str, name: str, candidate: Candidate) -> bool:
    values, is_family = candidate.values, len(candidate.columns) > 1
    if measure in (*TIMED, "consumers") and is_family and "{" not in candidate.columns[0]:
        return False
    if measure == "consumers":
        return bool((values == np.rint(values)).all() and (values <= 10_000).all())
    is_flag = set(values.tolist()) == {0, 1} and not is_family and not words(name).endswith(measure)
    return measure in TIMED or not (is_flag or candidate.is_part)


def _measure_of(name: str, candidate: Candidate) -> str | None:
    return next((it for it in clues.measures_named(name) if _could_hold(it, name, candidate)), None)


def _narrowed(measure: str, fitting: dict[str, Candidate]) -> dict[str, Candidate]:
    """A total and its parts are one candidate, and so are the partitions of several topics."""
    if measure == "wait":
        return {name: it for name, it in fitting.items() if "99" in name} or fitting
    parts = {name: it for name, it in fitting.items() if len(it.columns) > 1}
    rest = {name: it for name, it in fitting.items() if name not in parts}
    columns = [column for it in parts.values() for column in it.columns]
    if len(parts) > 1 and all(re.search(r"\w-\d+$", it) for it in columns):
        level = sum(it.level for it in parts.values())
        whole = replace(next(iter(parts.values())), field=columns, columns=columns, level=level)
        parts = {" + ".join(parts): whole}
    totals = {name: it for name, it in rest.items() if {"total", "sum"} & {*words(name).split()}}
    if len(parts) == len(totals) == len(rest) == 1:
        # A panel may show only its highest partitions.
        ((part,), (total,)) = parts.values(), totals.values()
        return parts if np.isclose(part.level, total.level, rtol=0.01) else totals
    return parts | rest


def candidates_for(measure: str, sample: Sample) -> dict[str, Candidate]:
    """By their names and values alone."""
    named = {k: it for k, it in sample.candidates.items() if _measure_of(k, it) == measure}
    exact = {name: it for name, it in named.items() if not clues.is_only_near(measure, name)}
    return _narrowed(measure, exact or named)


class _Guesser:
    def __init__(self, sample: Sample, mapping: KnownNames, settled: Collection[str]) -> None:
        self._sample, self._settled, self.guess = sample, {*settled, *mapping.measures}, Guess()
        self._doubts: dict[str, tuple[Code, dict[str, Candidate]]] = {}
        self._choices: list[str] = []
        taken = {folded(name) for it in mapping.measures.values() for name in it.fields}
        self._free = {
            name: it for name, it in sample.candidates.items() if folded(name) not in taken
        }
        self._take_known(mapping)
        self._is_enough = len(self.guess.known & {*QUEUE}) > 1
        for measure, (fitting, title) in self._named().items():
            self._choose(measure, fitting, title)
        self._take_numbered()
        self._ask()
        if self._choices:
            self.guess.notes.insert(0, codes.GUESSED(sample.name, choices=self._choices))

    def _is_open(self, measure: str) -> bool:
        is_spare = measure in QUEUE and self._is_enough
        return not (is_spare or measure in self._settled or measure in self.guess.measures)

    def _take_known(self, mapping: KnownNames) -> None:
        by_words = {words(name): name for name in reversed(self._free) if "*" not in name}
        for measure, sources in mapping.candidates().items():
            known = [(by_words.get(words(str(it.field))), it) for it in sources]
            found = [(name, it) for name, it in known if name and name in self._free]
            if not found or measure in self._settled:
                continue
            (name, source), candidate = found[0], self._free[found[0][0]]
            for used in {it for each, _ in found for it in (each, *self._free[each].columns)}:
                self._free.pop(used, None)
            if source.kind in ("offset", "counter") and _wanders(candidate.values, 0.1):
                self._take(measure, name, candidate)  # A panel's legend may outlive a rate().
            else:
                settings = source.model_dump(include={"kind", "unit"}, exclude_none=True)
                self.guess.measures[measure] = {"from": candidate.field, **settings}
                self.guess.known.add(measure)

    def _named(self) -> dict[str, tuple[dict[str, Candidate], str]]:
        """Each measure's candidates, with the file's title if that is about the measure."""
        named: dict[str, dict[str, Candidate]] = {}
        for name, candidate in self._free.items():
            if measure := _measure_of(name, candidate):
                named.setdefault(measure, {})[name] = candidate
        title, is_panel = clues.title_of(self._sample.name)
        about = clues.measures_named(title)
        about = [it for it in about if it not in ("consumed", "wait") or it == about[0]]
        # A panel's legends are the names of topics and groups, which may say anything.
        if len(about) == 1 and about[0] not in named and len(named) <= is_panel:
            legends = {name: it for name, it in self._free.items() if not it.is_part}
            if legends and not self.guess.measures:
                named = {about[0]: legends}
        return {it: (named[it], title if about == [it] else "") for it in MEASURES if it in named}

    def _choose(self, measure: str, fitting: dict[str, Candidate], title: str) -> None:
        if not self._is_open(measure):
            return
        exact = {
            name: it
            for name, it in fitting.items()
            if not clues.is_only_near(measure, name)
            and (measure in clues.measures_named(name) or not clues.is_only_near(measure, title))
        }
        if len(exact := _narrowed(measure, exact)) == 1:
            self._take(measure, *exact.popitem(), title)
        else:
            self._doubts[measure] = codes.WHICH_COLUMN, exact or fitting

    def _take(self, measure: str, name: str, candidate: Candidate, title: str = "") -> None:
        said = name if clues.pace_in(name) or not title else f"{name} {title}"
        if (table := _evident(measure, said, candidate)) is None:
            self._doubts[measure] = codes.WHICH_KIND, {name: candidate}
            return
        self.guess.measures[measure] = table
        self._free.pop(name, None)
        self._choices.append(f"{measure} is {_described(name, candidate, table)}")
        if table.get("kind") == "rate" and not (clues.pace_in(said) or candidate.cell_unit):
            self.guess.notes.append(
                codes.ASSUMED_RATE(self._sample.name, measure=measure, column=name)
            )

    def _take_numbered(self) -> None:
        """Beside the traffic, whole numbers for each partition that rise and fall are its lag."""
        numbered = {
            name: it
            for name, it in self._free.items()
            if len(it.columns) > 1
            and re.fullmatch(r"(?:partition |p)?\d+|.*\bpartition \d+.*|", words(it.columns[0]))
            and not clues.measures_named(name)
        }
        has_traffic = {"produced", "consumed"} & {*self.guess.measures}
        if len(numbered) != 1 or len(has_traffic) != 1 or not self._is_open("lag"):
            return
        ((name, candidate),) = numbered.items()
        values = candidate.values
        if "lag" not in self._doubts and _wanders(values) and (values == np.rint(values)).all():
            self._take("lag", name, candidate)
            self.guess.notes.append(codes.ASSUMED_LAG(self._sample.name, column=name))
        else:
            self._doubts["lag"] = codes.WHICH_COLUMN, numbered | self._doubts.get("lag", (0, {}))[1]

    def _ask(self) -> None:
        """What a result can do without is left out instead."""
        queue = {*self.guess.measures, *self._settled} & {*QUEUE}
        offsets = [it for it in self.guess.measures.values() if it.get("kind") == "offset"]
        needed = {"consumers", *(["lag"] if len(offsets) < 2 else ()), *QUEUE * (len(queue) < 2)}
        for measure, (code, candidates) in self._doubts.items():
            names = [repr(name[:200]) for name in candidates][:_NAMES_SHOWN]
            figures = {"measure": measure, "candidates": names}
            if measure in needed and not self._is_enough:
                lines = _answers(measure, candidates)
                self.guess.questions[measure] = code(self._sample.name, lines=lines, **figures)
            else:
                self.guess.notes.append(codes.NOT_READ(self._sample.name, **figures))


def _described(name: str, candidate: Candidate, table: Table) -> str:
    unit = candidate.cell_unit or table.get("unit")
    kinds = {
        "offset": "an offset",
        "counter": "a counter",
        "rate": f"in {re.sub('^/', 'messages/', unit or '/s')}",
        "increase": f"the increase over {table.get('over', 'each row')}",
    }
    details = [
        f"{len(candidate.columns):,} columns" * (len(candidate.columns) > 1),
        kinds.get(table.get("kind", ""), f"in {unit}" if unit else ""),
    ]
    return repr(name[:200]) + f" ({', '.join(filter(None, details))})" * any(details)


def _answers(measure: str, candidates: dict[str, Candidate]) -> str:
    """The lines of a mapping that choose the first, with the others as comments."""
    (name, first), *others = list(candidates.items())[:_NAMES_SHOWN]
    written = json.JSONEncoder(ensure_ascii=False).encode
    lines = [f"[measures.{measure}]", f"from = {written(first.field)}"]
    lines += [f"# or: from = {written(it.field)}" for _, it in others]
    if others and measure != "consumers" and len(candidates) <= _NAMES_SHOWN:
        every = [column for it in candidates.values() for column in it.columns]
        lines.append(f"# or, to add them up: from = {written(every)}")
    settings = {k: v for k, v in source_for(measure, name, first).items() if k != "from"}
    lines += [f"{key} = {written(value)}" for key, value in settings.items()]
    return "\n".join(lines + [f"# A kind is {_KINDS}."] * (measure in COUNTS))


def guess_measures(sample: Sample, mapping: KnownNames, settled: Collection[str] = ()) -> Guess:
    """Names that need no mapping come first, then clues in names, and then the file's title."""
    return _Guesser(sample, mapping, settled).guess


def guess_time(samples: Sequence[Sample]) -> dict[str, str]:
    """A mapping has one name for all its files. With none, each may use any of the usual ones."""
    for sample in samples:
        if sample.times and not {folded(unnumbered(it)) for it in sample.columns} & {*USUAL_TIMES}:
            return {"time": sample.times[0]}
    return {}


def completed(mapping: KnownNames, sample: Sample) -> tuple[KnownNames, list[Diagnostic]]:
    """The mapping with which to read the sample's file, and what was guessed for it."""
    guess = guess_measures(sample, mapping)
    for question in guess.questions.values():
        raise DiagnosedError(question)
    guessed = {
        measure: Source.model_validate(table)
        for measure, table in guess.measures.items()
        if measure not in guess.known
    }
    time = {} if mapping.time else guess_time([sample])
    return mapping.model_copy(update={"guessed": guessed, **time}), guess.notes
