"""Plays each group of a recording under other runbooks. What is remembered isn't played again."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from aepo.application.diagnostics import DiagnosedError
from aepo.application.pipeline.alerts.codes import REFUSED
from aepo.application.pipeline.alerts.playing import RECORDED, AlertPlayer
from aepo.application.pipeline.alerts.rules import AlertRules
from aepo.application.pipeline.alerts.scrapes import (
    SCRAPE_SECONDS,
    Scrapes,
    recorded,
    simulated,
)
from aepo.application.pipeline.backtest.policy_backtest import NamedPolicy
from aepo.application.pipeline.backtest.request import BacktestRequest
from aepo.application.pipeline.backtest.results import BacktestResult, GroupBacktest
from aepo.application.pipeline.backtest.rows import Check, RecordedRows, RowMaker
from aepo.application.pipeline.backtest.table import BacktestTable, Row
from aepo.application.pipeline.binding import Binding
from aepo.application.pipeline.fit.use_case import Fit, FitRequest
from aepo.application.pipeline.fitted_site import FittedSite, site_for
from aepo.application.pipeline.group_facts import facts_of
from aepo.application.pipeline.groups import fingerprint, for_each_group
from aepo.application.pipeline.pacing import PacedSimulator
from aepo.application.pipeline.paging import only_pages
from aepo.application.pipeline.pairing import groups_of, paired, refuse_unpaired
from aepo.application.pipeline.ports import UNATTENDED, Memory, Progress
from aepo.application.pipeline.runbooks import NamedRunbook
from aepo.application.pipeline.simulation import Simulator
from aepo.application.pipeline.timeline import Timeline
from aepo.application.pipeline.trials import RUNS, Trials
from aepo.application.promql import INTERPRETED, Machine
from aepo.application.recordings.history import History
from aepo.domain.pipeline.site import Site


def _files(request: BacktestRequest) -> list[NamedRunbook]:
    return [it for it in request.runbooks if isinstance(it, NamedRunbook)]


def _for_group(request: BacktestRequest, history: History, site: FittedSite) -> BacktestRequest:
    """With only this group's runbooks, each as it would act on it."""
    groups, facts = groups_of(request.recordings), facts_of([history], site)
    runbooks: list[NamedRunbook | NamedPolicy] = []
    for it in request.runbooks:
        if isinstance(it, NamedPolicy):
            runbooks.append(it)
        else:
            runbooks += [Binding(own, facts).named for own in paired([it], history.group, groups)]
    return replace(request, runbooks=runbooks)


@dataclass(frozen=True)
class Backtest:
    simulator: Simulator
    fit: Fit
    machine: Machine = INTERPRETED

    def __call__(
        self, request: BacktestRequest, progress: Progress = UNATTENDED, memory: Memory = UNATTENDED
    ) -> BacktestResult:
        """A group that has no site, or that fails, is left out, unless all are."""
        fit, histories = None, request.recordings
        refuse_unpaired(_files(request), groups_of(histories))
        if (sites := request.sites) is None and not request.needs_no_model:
            to_fit = FitRequest(histories, request.overrides, assume_partitions=True)
            fit = self.fit(to_fit, progress, memory)
            sites, fitted = fit.sites, {id(it) for group in fit.groups for it in group.histories}
            histories = [history for history in histories if id(history) in fitted]
        job = _Job(request, histories, sites or (), self.simulator, self.machine, progress, memory)
        groups, left_out = for_each_group(histories, "backtested", job.group)
        if not any(group.alerts for group in groups):
            said = (it for group in groups for it in group.alert_diagnostics)
            if refusal := next((it for it in said if it.kind is REFUSED), None):
                raise DiagnosedError(refusal)
        return BacktestResult(request, groups, (*(fit.left_out if fit else ()), *left_out), fit)

    def alerts_on(self, history: History, rules: AlertRules, max_wait: float) -> GroupBacktest:
        """On what was recorded, and with no error if none can be played."""
        request = BacktestRequest([history], alerts=rules, max_wait=max_wait)
        return _Job(
            request, [history], (), self.simulator, self.machine, UNATTENDED, UNATTENDED
        ).group(0)


@dataclass
class _Job:
    request: BacktestRequest
    histories: Sequence[History]
    sites: Sequence[FittedSite]
    simulator: Simulator
    machine: Machine
    progress: Progress
    memory: Memory
    _place: int = 0
    _runs: int = 0
    _expected: int = 0

    def group(self, place: int) -> GroupBacktest:
        request, history, memory = self.request, self.histories[place], self.memory
        if request.needs_no_model:
            return self._as_recorded(history)
        site, traffic = site_for(self.sites, history.series), request.traffic
        request = _for_group(request, history, site)
        settings = request.max_wait, request.infer_slowdowns, request.points
        key = "check", fingerprint(history), repr(site), settings
        keyed = [(self._paced(it), (key, self._key_of(it))) for it in request.runbooks]
        unknown = sum(memory.recall(it) is None for it in (key, *(it for _, it in keyed)))
        complete = not (request.first_look and unknown)

        self._place, self._expected = place, 0
        trials = Trials(
            history,
            site,
            PacedSimulator(self.simulator, self._count_run),
            start_consumers=request.start_consumers,
            infer_slowdowns=request.infer_slowdowns,
        )
        maker = RowMaker(trials, request.max_wait, request.points, RUNS if complete else 1)
        if complete:
            self._runs, self._expected = 0, unknown * (trials.runs + 1)
            check = memory.remembered(key, maker.check)
        else:
            check = memory.recall(key) or Check((maker.recorded(),), 0.0, ())

        def row(named: NamedRunbook | NamedPolicy, its_key: Hashable) -> Row:
            if isinstance(named, NamedRunbook) and only_pages(named.runbook):
                return memory.remembered(its_key, partial(maker.paged, named))
            play = partial(maker.under, named, traffic, check)
            if complete:
                return memory.remembered(its_key, play)
            return memory.recall(its_key) or replace(play(), intervals={})

        table = maker.filled(check, [row(*pair) for pair in keyed], traffic)
        group = GroupBacktest(history, request, table, complete, stuck=trials.stuck)

        def scrapes(at: int, typical: Site) -> Scrapes:
            named, its_key = keyed[at]

            def again() -> Scrapes:
                if isinstance(named, NamedPolicy):
                    return simulated(history, named.play(trials, typical, traffic))
                return simulated(
                    history, trials.run(typical, named.runbook, traffic, SCRAPE_SECONDS)
                )

            return memory.remembered(("scrapes", its_key), again)

        return self._alerted(group, scrapes) if complete else group

    def _as_recorded(self, history: History) -> GroupBacktest:
        request = self.request
        maker = RecordedRows(timeline := Timeline(history), request.max_wait, request.points)
        own = paired(_files(request), history.group, groups_of(request.recordings))
        rows = maker.recorded(), *map(maker.paged, own)
        table = BacktestTable(rows=rows, times=maker.times, offered=maker.thinned(timeline.offered))
        return self._alerted(GroupBacktest(history, replace(request, runbooks=own), table), None)

    def _alerted(
        self, group: GroupBacktest, scrapes: Callable[[int, Site], Scrapes] | None
    ) -> GroupBacktest:
        """`scrapes` plays a runbook's most typical run again."""
        if (rules := self.request.alerts) is None:
            return group
        player = AlertPlayer(rules, self.request.max_wait, self.machine)
        results = player.play(RECORDED, recorded(group.history), group.table.rows[0].breaches)
        for at, row in enumerate(group.runbook_rows):
            if scrapes and row.typical:
                results += player.play(row.name, scrapes(at, row.typical), row.breaches)
        results.sort(key=lambda it: it.alert.order)
        return replace(group, alerts=tuple(results), alert_diagnostics=player.diagnostics)

    def _key_of(self, named: NamedRunbook | NamedPolicy) -> Hashable:
        rules = repr((named.name, named.goal) if isinstance(named, NamedPolicy) else named)
        return rules, self.request.traffic, self.request.start_consumers

    def _paced(self, named: NamedRunbook | NamedPolicy) -> NamedRunbook | NamedPolicy:
        if isinstance(named, NamedPolicy):
            return replace(named, before_run=self._count_run, before_decision=self.progress.pause)
        return named

    def _count_run(self) -> None:
        self.progress.pause()
        if self._expected:
            share = self._place + min(self._runs / self._expected, 1.0)
            self.progress.progress("Simulating", share / len(self.histories))
        self._runs += 1
