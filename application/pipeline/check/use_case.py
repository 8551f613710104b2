"""Pairs each file with its group, and backtests it. One that fails never stops the rest."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

from aepo.application.diagnostics import Code, Diagnostic, Severity
from aepo.application.pipeline.alerts.rules import AlertRules
from aepo.application.pipeline.backtest.keeping import Verdict
from aepo.application.pipeline.backtest.request import BacktestRequest
from aepo.application.pipeline.backtest.results import FITTED_FIRST, GroupBacktest
from aepo.application.pipeline.backtest.use_case import Backtest
from aepo.application.pipeline.check import findings
from aepo.application.pipeline.check.results import WORST_FIRST, CheckResult, Finding
from aepo.application.pipeline.fit.site_fit import FitOverrides, by_series
from aepo.application.pipeline.fit.use_case import FitRequest
from aepo.application.pipeline.fitted_site import FittedSite
from aepo.application.pipeline.limits import WaitLimits
from aepo.application.pipeline.paging import only_pages
from aepo.application.pipeline.pairing import groups_of, is_for, refuse_unpaired
from aepo.application.pipeline.ports import UNATTENDED, Progress, Value
from aepo.application.pipeline.runbooks import NamedRunbook, Refusal
from aepo.application.recordings.history import History
from aepo.application.words import listed
from aepo.domain.errors import AepoError, InvalidInputError

NOTHING_CHECKED = Code(
    "nothing-checked",
    "nothing in these files is for a group of the recording, so nothing was checked",
)
ALERTS_PASSED_OVER = Code(
    "alerts-not-checked",
    "Passed over, since they watch for something else than this recording shows: {alerts:list}.",
    Severity.INFO,
)
_MOST_LISTED = 20


@dataclass(frozen=True)
class Files:
    """All that some paths hold."""

    runbooks: Sequence[NamedRunbook] = ()
    alerts: AlertRules = field(default_factory=AlertRules)
    refusals: Sequence[Refusal] = ()


@dataclass(frozen=True)
class CheckRequest:
    recordings: Sequence[History]
    files: Files
    limits: WaitLimits
    _: KW_ONLY
    base: Files = field(default_factory=Files)
    """The same files before a change."""
    sites: Sequence[FittedSite] | None = None
    overrides: FitOverrides = field(default_factory=FitOverrides)
    traffic: float = 1.0
    strict: bool = False


class _Kept(dict[Hashable, Any]):
    """A group's site is held against its recording once, however many files are for it."""

    def recall(self, key: Hashable) -> Any:
        return self.get(key)

    def remembered(self, key: Hashable, make: Callable[[], Value]) -> Value:
        if key not in self:
            self[key] = make()
        return self[key]  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Check:
    backtest: Backtest

    def __call__(self, request: CheckRequest, progress: Progress = UNATTENDED) -> CheckResult:
        groups, found = by_series(request.recordings), list[Finding]()
        for place, histories in enumerate(groups):
            progress.progress("Checking", place / len(groups))
            found += _GroupCheck(request, histories, self.backtest).findings()
        if not found:
            runbooks, refusals = request.files.runbooks, request.files.refusals
            if refusals:
                raise InvalidInputError(str(refusals[0]))
            refuse_unpaired(runbooks, groups_of(request.recordings))
            raise NOTHING_CHECKED.error()
        fitted = request.sites is None and any(it.figures and it.kind == "runbook" for it in found)
        said = [FITTED_FIRST()] * fitted + _passed_over(request.files.alerts, found)
        found += _unchecked(request)
        found.sort(key=lambda it: (WORST_FIRST.index(it.verdict), it.file, it.line))
        return CheckResult(tuple(found), request.strict, tuple(said))


def _passed_over(rules: AlertRules, found: Sequence[Finding]) -> list[Diagnostic]:
    checked = {(it.file, it.line) for it in found}
    names = [it.name for it in rules.alerts if (it.file, it.line) not in checked]
    more = [f"{len(names) - _MOST_LISTED:,} more"] * (len(names) > _MOST_LISTED)
    return [ALERTS_PASSED_OVER(alerts=names[:_MOST_LISTED] + more)] * bool(names)


def _untold(named: NamedRunbook, why: str, **more: Any) -> Finding:
    place = {"file": named.origin.file, "line": named.origin.line, "name": named.name}
    message = f"There is no verdict on {named.name}: {why.rstrip('.')}."
    return Finding(**place, kind="runbook", verdict=Verdict.CANNOT_TELL, message=message, **more)  # type: ignore[arg-type]


def _unchecked(request: CheckRequest) -> Iterator[Finding]:
    groups = groups_of(request.recordings)
    for named in request.files.runbooks:
        origin = named.origin
        if origin.about_kafka and not any(is_for(named, it, groups) for it in groups):
            names = [origin.paired_with] if origin.paired_with else origin.groups
            lacks = f"the recording has no group {listed(names)}"
            yield _untold(named, lacks if names else "nothing says which recorded group it sizes")
    for it in request.files.refusals:
        yield Finding(
            file=it.file,
            line=it.line,
            name=it.name or it.file,
            kind="file",
            verdict=Verdict.CANNOT_TELL,
            message=f"It can't be played: {it.reason.rstrip('.')}.",
        )


class _GroupCheck:
    def __init__(
        self, request: CheckRequest, histories: Sequence[History], backtest: Backtest
    ) -> None:
        self._request, self._histories, self._backtest = request, histories, backtest
        self._group, self._limit = histories[0].group, request.limits.of(histories[0].series)
        self._memory, self._sites = _Kept(), request.sites

    def findings(self) -> Iterator[Finding]:
        files, base, limit = self._request.files, self._request.base, self._limit
        for history in self._histories:
            for named in self._own(files):
                try:
                    played = self._played(history, named)
                except AepoError as error:
                    yield _untold(named, str(error), series=history.series, limit_s=limit)
                else:
                    yield findings.of_runbook(named, played, self._before(history, named), limit)
            if files.alerts.alerts and not history.inactive:
                before = self._backtest.alerts_on(history, base.alerts, limit).alerts
                played = self._backtest.alerts_on(history, files.alerts, limit)
                yield from findings.of_alerts(files.alerts, played, before, limit)

    def _own(self, files: Files) -> list[NamedRunbook]:
        groups = groups_of(self._request.recordings)
        own = (it for it in files.runbooks if is_for(it, self._group, groups))
        return [it for it in own if not only_pages(it.runbook)]

    def _before(self, history: History, named: NamedRunbook) -> GroupBacktest | None:
        """The group's runbook before the change, and of several the one of the same name."""
        earlier = self._own(self._request.base)
        earlier.sort(key=lambda it: (it.name != named.name, it.origin.name != named.origin.name))
        try:
            return self._played(history, earlier[0]) if earlier else None
        except AepoError:
            return None

    def _played(self, history: History, named: NamedRunbook) -> GroupBacktest:
        request, memory = self._request, self._memory
        if self._sites is None:
            to_fit = FitRequest(self._histories, request.overrides, assume_partitions=True)
            self._sites = self._backtest.fit(to_fit).sites
        # It was paired among all the groups, and is played on one.
        origin = replace(named.origin, paired_with=self._group, beside=())
        backtest = BacktestRequest(
            [history],
            [replace(named, origin=origin)],
            sites=self._sites,
            traffic=request.traffic,
            max_wait=self._limit,
        )
        return self._backtest(backtest, UNATTENDED, memory).groups[0]
