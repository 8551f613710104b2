"""Finds each lag alert's threshold and `for`, from what was recorded."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from aepo.application.diagnostics import Code, Diagnostic, Severity, documented
from aepo.application.pipeline.alerts import scrapes
from aepo.application.pipeline.alerts.playing import RECORDED, AlertPlayer, AlertResult
from aepo.application.pipeline.alerts.rules import Alert, AlertRules
from aepo.application.pipeline.backtest.rows import RecordedRows
from aepo.application.pipeline.paging import Breach
from aepo.application.pipeline.ports import UNATTENDED, Progress
from aepo.application.pipeline.timeline import Timeline
from aepo.application.promql import Machine
from aepo.application.recordings.history import History
from aepo.domain.promql.syntax import Expr

_DIGITS = (1.0, 1.2, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 8.0)
_HOLDS = (0, 15, 30, 45, 60, 90, 120, 180, 300, 600, 900, 1800, 3600)
# A page may come this long before a breach, and last this long after it, without being noise.
_EARLY, _LINGERING = 120.0, 600.0

NOTHING_TO_TUNE = Code(
    "no-alert-to-tune",
    "{subject} has no alert on this recording's lag with a threshold, such as `lag > 1000`",
)
NO_BREACH = Code(
    "alert-no-breach",
    "{subject} is left as it is: the wait never passes the limit, so nothing shows how high its "
    "threshold may be.",
)
FEW_BREACHES = Code(
    "alert-few-breaches",
    "{subject} is tuned to few breaches, {count} in all. Backtest it on another recording.",
)
OLD_NUMBER = Code(
    "alert-old-number",
    "The annotations of {subject} still give the old threshold or `for`.",
    Severity.INFO,
)


class Setting(NamedTuple):
    threshold: float
    hold: float


class TunableAlert(Protocol):
    @property
    def alert(self) -> Alert: ...
    @property
    def present(self) -> Setting: ...
    @property
    def grains(self) -> Setting:
        """A new value is a multiple of this. It is 0 for a number that can't be changed."""

    def with_threshold(self, threshold: float) -> Expr: ...
    def mentions_old(self, setting: Setting) -> bool: ...


class TunableAlerts(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def rules(self) -> AlertRules: ...
    @property
    def tunable(self) -> Sequence[TunableAlert]: ...
    def rewritten(self, settings: Mapping[int, Setting]) -> str:
        """Its text with new numbers for the alerts of these orders."""


@dataclass(frozen=True)
class AlertTuneRequest:
    recordings: Sequence[History]
    file: TunableAlerts
    max_wait: float


@dataclass(frozen=True)
class Trial:
    """One setting, over all the groups that the alert is about."""

    setting: Setting
    results: tuple[AlertResult, ...]
    noisy: bool
    """Whether it fires for most of the calm time, and so catches a breach only by never ending."""

    @property
    def total(self) -> AlertResult:
        pages = tuple(page for it in self.results for page in it.pages)
        breaches = tuple(breach for it in self.results for breach in it.breaches)
        return replace(self.results[0], pages=pages, breaches=breaches)

    @property
    def faults(self) -> tuple[int, int, int, float]:
        """The worst first. The last is the seconds by which its pages were late."""
        total = self.total
        late = sum(max(-(it.lead_s or 0.0), 0.0) for it in total.breaches)
        return self.noisy, total.missed_breaches, total.false_pages, late

    def document(self) -> dict[str, Any]:
        figures = self.total.document()
        return {"threshold": self.setting.threshold, "for_s": self.setting.hold} | {
            key: figures[key] for key in ("pages", "false_pages", "missed_breaches", "lead_s")
        }


@dataclass(frozen=True)
class AlertTuning:
    alert: Alert
    present: Trial
    best: Trial

    @property
    def met(self) -> bool:
        return bool(self.best.total.breaches) and not any(self.best.faults[:3])


@dataclass(frozen=True)
class AlertTuneResult:
    request: AlertTuneRequest
    alerts: tuple[AlertTuning, ...]
    diagnostics: tuple[Diagnostic, ...]

    @property
    def met(self) -> bool:
        """Whether some alert now pages for every breach, and for nothing else."""
        return any(it.met for it in self.alerts)

    @property
    def settings(self) -> dict[int, Setting]:
        return {it.alert.order: it.best.setting for it in self.alerts if it.met}

    @property
    def text(self) -> str | None:
        return self.request.file.rewritten(self.settings) if self.met else None

    def document(self) -> dict[str, Any]:
        alerts = [
            {"alert": it.alert.name, "file": it.alert.file, "line": it.alert.line, "met": it.met}
            | {"present": it.present.document()}
            | {"tuned": None, "closest": None, "tuned" if it.met else "closest": it.best.document()}
            for it in self.alerts
        ]
        about = {"met": self.met, "limit_s": self.request.max_wait, "alerts": alerts}
        return about | documented(self.diagnostics)


class _Case(NamedTuple):
    scrapes: scrapes.Scrapes
    breaches: Sequence[Breach]


@dataclass(frozen=True)
class TuneAlerts:
    machine: Machine

    def __call__(
        self, request: AlertTuneRequest, progress: Progress = UNATTENDED
    ) -> AlertTuneResult:
        file, limit = request.file, request.max_wait
        cases = [
            _Case(scrapes.recorded(it), RecordedRows(Timeline(it), limit).recorded().breaches)
            for it in request.recordings
        ]
        player, tunings, said = AlertPlayer(file.rules, limit, self.machine), [], []
        for place, tunable in enumerate(file.tunable):
            alert = tunable.alert
            progress.progress(f"Tuning {alert.name}", place / len(file.tunable))
            own = [it for it in cases if player.evaluated(alert, it.scrapes, RECORDED)]
            if not own or not file.rules.read_by(alert).is_on_lag:
                continue
            search = _Search(tunable, own, AlertPlayer(file.rules, limit, self.machine), progress)
            tunings.append(tuning := search.tuning())
            if not (count := len(tuning.best.total.breaches)):
                said.append(NO_BREACH(alert.place))
            elif tuning.met and count < 3:
                said.append(FEW_BREACHES(alert.place, count=count))
            if tuning.met and tunable.mentions_old(tuning.best.setting):
                said.append(OLD_NUMBER(alert.place))
        if not tunings:
            raise NOTHING_TO_TUNE.error(file.name)
        return AlertTuneResult(request, tuple(tunings), (*said, *player.diagnostics))


@dataclass
class _Search:
    tunable: TunableAlert
    cases: Sequence[_Case]
    player: AlertPlayer
    progress: Progress

    def tuning(self) -> AlertTuning:
        """Of the settings that do best, one whose neighbours do too, and then the least change."""
        alert, now, (grain, hold_grain) = (
            self.tunable.alert,
            self.tunable.present,
            self.tunable.grains,
        )
        holds = sorted({now.hold, *(it for it in _HOLDS if hold_grain and it % hold_grain == 0)})
        (present,) = self._trials(now.threshold, [now.hold])
        if not present.total.breaches or not any(present.faults):
            return AlertTuning(alert, present, present)
        grid = []
        for threshold in sorted({now.threshold, *_ladder(grain)}):
            grid.append(trials := self._trials(threshold, holds))
            if not trials[0].total.pages and threshold >= now.threshold:
                break

        def rank(place: tuple[int, int]) -> tuple[Any, ...]:
            row, column = place
            trial, near = grid[row][column], grid[max(row - 1, 0) : row + 2]
            threshold, hold = trial.setting
            change = abs(math.log(threshold / now.threshold)) + abs(
                math.log((hold + 60) / (now.hold + 60))
            )
            worst = max(it[column].faults for it in near)
            return trial.faults[:3], worst[:3], trial.faults, worst, len(trial.total.pages), change

        row, column = min(np.ndindex(len(grid), len(holds)), key=lambda it: rank((it[0], it[1])))
        best = grid[row][column]
        return AlertTuning(alert, present, best if best.faults < present.faults else present)

    def _trials(self, threshold: float, holds: Sequence[float]) -> list[Trial]:
        self.progress.pause()
        alert = replace(self.tunable.alert, expr=self.tunable.with_threshold(threshold))
        played = [(self.player.evaluated(alert, it.scrapes, RECORDED), it) for it in self.cases]
        trials = []
        for hold in holds:
            results = tuple(
                self.player.judged(replace(alert, hold=hold), RECORDED, values, case.breaches)
                for values, case in played
                if values
            )
            noisy = any(map(_is_noisy, results, self.cases))
            trials.append(Trial(Setting(threshold, float(hold)), results, noisy))
        return trials


def _ladder(grain: float) -> Iterator[float]:
    for power in range(-3, 10):
        for digits in _DIGITS:
            if steps := round(digits * 10.0**power / grain):
                yield round(steps * grain, 9)


def _is_noisy(result: AlertResult, case: _Case) -> bool:
    times = case.scrapes.times - case.scrapes.times[0]

    def within(stretches: Sequence[tuple[float, float]]) -> Any:
        starts, ends = np.array(stretches).reshape(-1, 2).T
        return np.searchsorted(starts, times, "right") > np.searchsorted(ends, times, "right")

    calm = ~within([(it.start_s - _EARLY, it.end_s + _LINGERING) for it in case.breaches])
    calm &= times >= result.alert.hold
    return bool(
        2 * (calm & within([(it.start_s, it.end_s) for it in result.pages])).sum() > calm.sum()
    )
