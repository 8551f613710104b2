"""Asks a backtest what it would say of a setting, so that the two never disagree."""

from collections.abc import Sequence
from dataclasses import replace

from aepo.application.pipeline.backtest.keeping import Verdict
from aepo.application.pipeline.backtest.rows import RowMaker
from aepo.application.pipeline.backtest.table import Row
from aepo.application.pipeline.runbooks import NamedRunbook
from aepo.application.pipeline.trials import Trials
from aepo.domain.pipeline.scaling.runbook import Runbook

_WORST_FIRST = (Verdict.DOES_NOT, Verdict.CANNOT_TELL, Verdict.MAY_NOT, Verdict.KEEPS)


class Judge:
    def __init__(
        self, recordings: Sequence[Trials], named: NamedRunbook, limit: float, traffic: float
    ) -> None:
        self._named, self._limit, self._traffic = named, limit, traffic
        self._makers = [RowMaker(trials, limit) for trials in recordings]
        self._checks = [maker.check() for maker in self._makers]
        self._last: tuple[Runbook | None, list[Row]] = None, []
        self.doubt = next((check.doubt for check in self._checks if check.doubt), None)
        self.diagnostics = [it for check in self._checks for it in check.doubts]

    def verdict(self, runbook: Runbook) -> Verdict:
        return min((it.verdict(self._limit) for it in self._rows(runbook)), key=_WORST_FIRST.index)

    def highest_wait(self, runbook: Runbook) -> float:
        return max(row.intervals["max_wait_s"][1] for row in self._rows(runbook))

    def _rows(self, runbook: Runbook) -> list[Row]:
        if runbook is not self._last[0]:
            named, pairs = (
                replace(self._named, runbook=runbook),
                zip(self._makers, self._checks, strict=True),
            )
            self._last = runbook, [it.under(named, self._traffic, check) for it, check in pairs]
        return self._last[1]
