"""Advise: from a batch of readings to a recommendation for each, with its reasons."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from math import isnan, sqrt
from typing import Any

import numpy as np

from aepo.application.arrays import Bools, Floats, Ints
from aepo.application.rail.acting import start_rail_batch
from aepo.application.rail.lag_model import LAG, LagModel
from aepo.application.rail.shadow.doubts import MappingEvidence
from aepo.application.rail.shadow.gap_filling import (
    Filled,
    Grouping,
    SystemMemory,
    fill_gaps,
)
from aepo.application.rail.shadow.logged import logged_or_default
from aepo.application.rail.shadow.ports import WhatIf
from aepo.application.rail.shadow.reasons import RESTS_ON, reasons_for
from aepo.application.rail.shadow.wording import unit_of
from aepo.application.rail.veto import safer_actions
from aepo.application.recordings.readings.ports import Advice, Expectations, Readings
from aepo.application.recordings.readings.site_units import SiteUnits
from aepo.application.recordings.times import iso_times
from aepo.application.research.policies.base import FALLBACK, Policy
from aepo.application.shadow.ports import ABSTAIN, OK, Metric
from aepo.application.words import duration
from aepo.domain.environments.rail.decisions import ALL_DECISIONS, OPTION_COUNTS, label
from aepo.domain.environments.rail.priced import MIXED, PRICED_RULES
from aepo.domain.environments.rail.recorded import NEUTRAL, TRAINED_UP_TO
from aepo.domain.environments.rail.signals import Signals

FORMAT_VERSION = 1

# A scraped value is always a little older than the moment it is asked for.
_USUAL_AGE = 90.0
_ROWS_TO_JUDGE_BY = 10
_NAMES = Signals._fields
_BITS = 1 << np.arange(len(_NAMES))
_NUMBERS = [{name: int(each) for name, each in it._asdict().items()} for it in ALL_DECISIONS]
_WORDS = [{name: label(each) for name, each in it._asdict().items()} for it in ALL_DECISIONS]

Notes = defaultdict[int, list[str]]


@cache
def _assumptions(bits: int) -> tuple[list[str], dict[str, list[str]]]:
    names = [name for place, name in enumerate(_NAMES) if bits >> place & 1]
    resting = {what: [name for name in on if name in names] for what, on in RESTS_ON.items()}
    return names, {what: on for what, on in resting.items() if on}


@dataclass
class LagErrors:
    """One step ahead, given what the operator did. Advice is never assumed to be followed."""

    count: int = 0
    model_squares: float = 0.0
    no_change_squares: float = 0.0
    too_far_apart: int = 0
    """Pairs of readings that were not compared, since the first was stale by the second."""

    def summary(self) -> dict[str, Any]:
        sums = {"model_rmse": self.model_squares, "no_change_rmse": self.no_change_squares}
        roots = {name: sqrt(it / self.count) if self.count else None for name, it in sums.items()}
        return {"predictions": self.count, **roots}


@dataclass
class Advise:
    """The rail's advisor."""

    policy: Policy
    label: str
    lag_model: LagModel
    what_if: WhatIf
    errors: LagErrors = field(default_factory=LagErrors, init=False)
    _memory: SystemMemory = field(default_factory=SystemMemory, init=False)
    _rows_seen: int = field(default=0, init=False)
    _vetoes: int = field(default=0, init=False)
    _units: SiteUnits = field(default=SiteUnits(), init=False)
    _evidence: MappingEvidence = field(default_factory=MappingEvidence, init=False)
    _doubted: set[str] = field(default_factory=set, init=False)

    def __call__(self, readings: Readings, expectations: Expectations) -> list[Advice]:
        if not (rows := len(readings.ids)):
            return []
        self._units = expectations.units
        grouping = self._memory.group(readings.keys, rows)
        filled = fill_gaps(readings, expectations, NEUTRAL._asdict(), self._memory, grouping)
        usable = filled.stale.sum(axis=1) == 0
        seen = np.minimum(filled.values, TRAINED_UP_TO)
        warnings = self._warnings(readings, filled)
        self._track(readings, filled, seen, expectations, grouping, warnings)

        assumptions = map(_assumptions, (filled.assumed @ _BITS).tolist())
        signals = filled.values.round(6)
        values = np.where(filled.stale, None, signals) if filled.stale.any() else signals  # type: ignore[call-overload]
        keys = readings.keys or [None] * rows
        worths = [self._units.of(name).worth for name in _NAMES]
        raws = np.where(filled.stale | filled.assumed, None, (filled.values / worths).round(6))  # type: ignore[call-overload]
        times = iso_times(readings.times)
        columns = readings.ids, keys, times, values.tolist(), raws.tolist(), assumptions
        advice: list[Advice] = [
            {
                "id": row_id,
                "key": key,
                "time": time,
                "status": ABSTAIN,
                "signals": dict(zip(_NAMES, row)),  # noqa: B905  (strict is slower)
                "raw_signals": dict(zip(_NAMES, raw_row)),  # noqa: B905
                "action": None,
                "words": None,
                "reasons": (),
                "predicted_lag": None,
                "raw_predicted_lag": None,
                "vetoed": False,
                "assumed": assumed,
                "rests_on_assumed": resting,
                "warnings": (),
                "policy": self.label,
                "version": FORMAT_VERSION,
            }
            for row_id, key, time, row, raw_row, (assumed, resting) in zip(*columns, strict=True)
        ]
        if usable.any():
            self._decide(advice, usable, filled, seen[usable], warnings)
        for row in np.flatnonzero(~usable).tolist():
            advice[row]["reasons"] = _staleness(filled.stale[row], filled.ages[row], expectations)
        for row, notes in warnings.items():
            advice[row]["warnings"] = notes
        self._rows_seen += rows
        return advice

    def doubts(self, readings: Readings) -> list[str]:
        self._evidence.add(readings.values)
        doubts = self._evidence.doubts(self._units, _ROWS_TO_JUDGE_BY)
        new = [doubt for signal, doubt in doubts.items() if signal not in self._doubted]
        self._doubted.update(doubts)
        return new

    def summary(self) -> dict[str, Any]:
        errors = {**self.errors.summary(), "too_far_apart": self.errors.too_far_apart}
        return {"vetoed": self._vetoes, "lag_model": errors}

    def metrics(self, latest: Advice | None) -> list[Metric]:
        errors, options = self.errors, (latest or {}).get("action") or {}
        squares = {"model": errors.model_squares, "no_change": errors.no_change_squares}
        return [
            Metric("lag_squared_error", "Of the next lag, summed", squares, "predictor"),
            Metric("lag_predictions", "Lags predicted", errors.count),
            Metric("vetoes", "Actions swapped", self._vetoes),
            Metric("advice", "The latest option", options, "decision", is_counter=False),
        ]

    def _decide(
        self, advice: list[Advice], usable: Bools, filled: Filled, seen: Floats, warnings: Notes
    ) -> None:
        """Each reading opens an episode of its own: earlier advice may have been ignored."""
        rows, signals = np.flatnonzero(usable), filled.values[usable]
        lag_unit = self._units.of("kafka_lag")
        proposed, flags = start_rail_batch(self.policy, MIXED, self._rows_seen + rows)(seen, None)
        actions = safer_actions(seen, proposed, self.lag_model, PRICED_RULES)
        reasons = reasons_for(signals, filled.assumed[usable], actions, self.what_if, self._units)
        next_lags = self._next_lag(signals, seen, actions)
        predicted = np.column_stack([next_lags, next_lags / lag_unit.worth]).round(1).tolist()
        codes = np.ravel_multi_index(tuple(actions.T), OPTION_COUNTS).tolist()
        for row, code, why, lags in zip(rows.tolist(), codes, reasons, predicted, strict=True):
            line = advice[row]
            line["status"], line["reasons"] = OK, why
            line["predicted_lag"], line["raw_predicted_lag"] = lags
            line["action"], line["words"] = _NUMBERS[code], _WORDS[code]

        vetoed = np.flatnonzero((actions != proposed).any(axis=1))
        self._vetoes += len(vetoed)
        feared = self._next_lag(signals[vetoed], seen[vetoed], proposed[vetoed]).tolist()
        wanted = np.ravel_multi_index(tuple(proposed[vetoed].T), OPTION_COUNTS).tolist()
        for at, code, lag in zip(vetoed.tolist(), wanted, feared, strict=True):
            advice[rows[at]]["vetoed"] = True
            reasons[at].append(
                f"Veto: the policy chose {_WORDS[code]['crypto_verify']} and"
                f" {_WORDS[code]['infra_routing']}, after which the lag model expects"
                f" {lag_unit.words(lag)}"
            )
        for row in rows[flags[FALLBACK]].tolist() if FALLBACK in flags else ():
            warnings[row].append("the model gave no usable answer, so this action is random")

    def _next_lag(self, signals: Floats, seen: Floats, actions: Ints) -> Floats:
        beyond_training = signals[:, LAG] - seen[:, LAG]
        return self.lag_model.predict(seen, actions) + beyond_training

    def _track(
        self,
        readings: Readings,
        filled: Filled,
        seen: Floats,
        expectations: Expectations,
        grouping: Grouping,
        warnings: Notes,
    ) -> None:
        done = logged_or_default(readings.actions, seen)
        times = readings.times
        lags = np.where(filled.stale[:, LAG], np.nan, readings.values[:, LAG])
        facts = np.column_stack([times, lags, self._next_lag(filled.values, seen, done)])
        then, lag_then, predicted = self._memory.previous("lag", facts, grouping).T
        for row in np.flatnonzero(times < then).tolist():
            warnings[row].append("this reading is older than the one before it")
        too_far = times - then > expectations.stale_after
        self.errors.too_far_apart += int(too_far.sum())
        apart = (times <= then) | too_far
        comparable = ~(apart | np.isnan(lags + lag_then + predicted))
        self.errors.count += int(comparable.sum())
        self.errors.model_squares += float(np.square(predicted - lags)[comparable].sum())
        self.errors.no_change_squares += float(np.square(lag_then - lags)[comparable].sum())

    def _warnings(self, readings: Readings, filled: Filled) -> Notes:
        warnings: Notes = defaultdict(list, {r: list(it) for r, it in readings.warnings.items()})
        old = (np.isnan(readings.values) | (filled.ages > _USUAL_AGE)) & ~(
            filled.assumed | filled.stale
        )
        for row, column in np.argwhere(old).tolist():
            age = duration(filled.ages[row, column])
            warnings[row].append(f"{_NAMES[column]} keeps its last value, from {age} ago")
        for row, column in np.argwhere(filled.values > TRAINED_UP_TO).tolist():
            words = unit_of(_NAMES[column], self._units).words
            warnings[row].append(
                f"{_NAMES[column]} is {words(filled.values[row, column])}, outside the range that"
                f" the policy was trained on (0 to {words(TRAINED_UP_TO[column])})"
            )
        return warnings


def _staleness(stale: Bools, ages: Floats, expectations: Expectations) -> list[str]:
    return [
        f"{name} is missing"
        if isnan(age)
        else f"{name} is {duration(age)} old, and stale after {duration(expectations.stale_after)}"
        for name, is_stale, age in zip(_NAMES, stale.tolist(), ages.tolist(), strict=True)
        if is_stale
    ]
