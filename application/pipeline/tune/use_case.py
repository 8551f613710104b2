"""The use case: searches a runbook's numbers, and checks the best in every case."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial
from random import Random

from aepo.application.diagnostics import (
    Diagnostic,
)
from aepo.application.pipeline.backtest.caveats import caveats
from aepo.application.pipeline.backtest.keeping import Verdict
from aepo.application.pipeline.backtest.results import FITTED_FIRST
from aepo.application.pipeline.backtest.verdict import obstacles
from aepo.application.pipeline.binding import Binding, BoundFile
from aepo.application.pipeline.fit.site_fit import FitOverrides
from aepo.application.pipeline.fit.use_case import Fit, FitRequest
from aepo.application.pipeline.fitted_site import FittedSite, labels, site_for
from aepo.application.pipeline.group_facts import facts_of
from aepo.application.pipeline.pacing import PacedSimulator
from aepo.application.pipeline.pairing import groups_of, is_for, paired, refuse_unpaired
from aepo.application.pipeline.ports import UNATTENDED, Progress
from aepo.application.pipeline.runbooks import ParameterKind, TunableRunbook
from aepo.application.pipeline.simulation import Simulator
from aepo.application.pipeline.trials import Trials
from aepo.application.pipeline.tune import codes
from aepo.application.pipeline.tune.candidate_search import CandidateSearch, Setting
from aepo.application.pipeline.tune.candidate_values import CandidateValues
from aepo.application.pipeline.tune.cases import TRAFFICS, Cases
from aepo.application.pipeline.tune.judge import Judge
from aepo.application.pipeline.tune.remedies import Remedy, remedies
from aepo.application.pipeline.tune.results import Tried, TuneResult, Tuning
from aepo.application.recordings.history import History

NEGLIGIBLE_SAVING = 0.01
# The search's effort is counted in runs, so the same input gives the same numbers on any machine.
_PARTITION_SECONDS, _FEWEST_RUNS, _MOST_RUNS = 7e8, 600, 5000
_ROUNDS, _SEARCH_SHARE, _PATIENCE = 3, 0.7, 300
_RETRIES = 5
_OTHER_LIMITS = (0.5, 0.75, 1.5, 3.0)
_SHORT_SECONDS = 6 * 3600
_KEDAS_NUMBERS = {
    ParameterKind.LEAST: "minReplicaCount",
    ParameterKind.THRESHOLD: "lagThreshold",
    ParameterKind.SECONDS: "scaleDown's stabilizationWindowSeconds",
}
_HPAS_NUMBERS = _KEDAS_NUMBERS | {
    ParameterKind.LEAST: "minReplicas",
    ParameterKind.THRESHOLD: "the target",
}


class _Search:
    def __init__(self, file: TunableRunbook, cases: Cases, most: int) -> None:
        runbook, self._cases = file.named.runbook, cases
        self._candidates = candidates = CandidateValues(
            file.parameters, runbook, len(cases.all[0].site.shares), most
        )
        self._ranked = ranked = CandidateSearch(cases, file.with_values, candidates.changes)
        self._draw, self.settings = Random(0), ranked.settings
        ranked.enter([candidates.present], cases.start_from(runbook))
        ranked.enter(candidates.fixed_sizes())
        self.present = self.settings[candidates.present]

    def _aim_at(self, limit: float, as_good_as_free: float = 0.0) -> None:
        self._ranked.rank_by(
            lambda it: (it.shortfall(limit), max(it.cost, as_good_as_free), it.changes, it.cost)
        )

    def cheapest(self, limit: float, runs: float = 0, start: Setting | None = None) -> Setting:
        """Spends about this many runs on new settings, and returns the best of all so far."""
        ranked, last_run, fruitless = self._ranked, self._cases.runs + runs, 0
        self._aim_at(limit)
        while self._cases.runs < last_run and fruitless < _PATIENCE:
            known, values = len(self.settings), ranked.leader(in_every_case=False).values
            # A second step, or one from elsewhere, can cross a ridge that single steps can't.
            if start and self._draw.random() < 0.2:
                values = start.values
            if self._draw.random() < 0.3:
                values = next(self._candidates.around(values, self._draw), values)
            ranked.enter(self._candidates.around(values, self._draw))
            fruitless = 0 if len(self.settings) > known else fruitless + 1
        return ranked.leader(in_every_case=True)

    def plainest(self, limit: float, cheapest: Setting) -> Setting:
        """Puts back every number whose change saves next to nothing."""
        self._aim_at(limit, cheapest.cost * (1 + NEGLIGIBLE_SAVING))
        before, best = None, cheapest
        for in_every_case in (False, True):
            while best is not before:
                self._ranked.enter(self._candidates.toward_present(best.values))
                before, best = best, self._ranked.leader(in_every_case=in_every_case)
            before = None
        return best

    def tried(self, setting: Setting) -> Tried:
        recorded = [setting.outcomes[case] for case in self._cases.as_recorded]
        return Tried(
            values=setting.values,
            mean_consumers=setting.cost,
            max_wait_s=max(outcome.wait for outcome in recorded),
            worst_wait_s=setting.wait,
            shed=sum(outcome.shed for outcome in recorded),
            rescales=sum(outcome.rescales for outcome in recorded),
            complete=len(setting.outcomes) == len(self._cases.all),
            sheds_more=setting.sheds_more,
        )


def _one_group(histories: Sequence[History]) -> Mapping[str, str]:
    groups = {labels(history.series): history.series for history in histories if history.series}
    if len(groups) > 1:
        raise codes.SEVERAL_GROUPS.error(groups=len(groups), first="; ".join(list(groups)[:5]))
    return next(iter(groups.values()), {})


def _highest_maximum(file: TunableRunbook, max_consumers: int | None) -> int:
    most = file.named.runbook.most
    if max_consumers is None or max_consumers == most:
        return most
    if max_consumers < most or all(
        parameter.kind not in (ParameterKind.MOST, ParameterKind.REPLICAS)
        for parameter in file.parameters
    ):
        raise codes.MAXIMUM_NOT_RAISED.error(consumers=max_consumers)
    return max_consumers


def _frontier(settings: Sequence[Setting]) -> Iterator[Setting]:
    shortest = float("inf")
    for setting in sorted(settings, key=lambda it: (it.cost, it.wait)):
        if setting.wait < shortest:
            shortest = setting.wait
            yield setting


def _diagnostics(
    file: TunableRunbook, recordings: Sequence[Trials], best: Setting, limit: float, traffic: float
) -> Iterator[Diagnostic]:
    yield from file.named.diagnostics
    for trials in recordings:
        history, busiest = trials.timeline.history, traffic * max(TRAFFICS)
        yield from history.diagnostics
        yield from caveats(trials, trials.run(trials.sites(2)[0], best.runbook, busiest), busiest)
        if (first_wait := trials.timeline.waits[0]) > limit:
            yield codes.STARTS_IN_BREACH(history.name, wait_s=first_wait)
    written = {parameter.kind for parameter in file.parameters}
    is_plain = file.named.origin.kind == "HorizontalPodAutoscaler"
    numbers = _HPAS_NUMBERS if is_plain else _KEDAS_NUMBERS
    missing = [name for kind, name in numbers.items() if kind not in written]
    if file.named.runbook.autoscaled and missing:
        yield codes.NUMBERS_UNSTATED(file.named.name, numbers=missing)
    if (seconds := sum(it.timeline.rows[-1] for it in recordings)) < _SHORT_SECONDS:
        yield codes.SHORT_RECORDING(minutes=seconds / 60)


@dataclass(frozen=True)
class TuneRequest:
    recordings: Sequence[History]
    runbook: TunableRunbook
    _: KW_ONLY
    max_wait: float
    sites: Sequence[FittedSite] | None = None
    """Without them, the runbook's recordings are fitted first, with `overrides`."""
    overrides: FitOverrides = field(default_factory=FitOverrides)
    traffic: float = 1.0
    max_consumers: int | None = None
    """The runbook's maximum may rise only as far as this."""
    start_consumers: int | None = None
    runs: int | None = None
    """The search's effort."""


@dataclass(frozen=True)
class Tune:
    simulator: Simulator
    fit: Fit | None = None

    def __call__(self, request: TuneRequest, progress: Progress = UNATTENDED) -> TuneResult:
        named, groups = request.runbook.named, groups_of(request.recordings)
        refuse_unpaired([named], groups)
        histories = [it for it in request.recordings if is_for(named, it.group, groups)]
        series, sites, fitted = _one_group(histories), request.sites, tuple[Diagnostic, ...]()
        if sites is None and self.fit:
            to_fit = FitRequest(histories, request.overrides, assume_partitions=True)
            fit = self.fit(to_fit, progress)
            sites, fitted = fit.sites, (FITTED_FIRST(), *fit.groups[0].blind_spots)
        site, (named,) = site_for(sites or (), series), paired([named], histories[0].group, groups)
        file = BoundFile(request.runbook, Binding(named, facts_of(histories, site)))
        simulator = PacedSimulator(self.simulator, progress.pause)
        advance = partial(progress.progress, f"Tuning {named.name}")
        tuning = _tuned(replace(request, recordings=histories), file, site, simulator, advance)
        tuning = replace(tuning, diagnostics=(*fitted, *tuning.diagnostics))
        return TuneResult(request.runbook, (tuning,))


def _tuned(
    request: TuneRequest,
    file: TunableRunbook,
    site: FittedSite,
    simulator: Simulator,
    progress: Callable[[float], None],
) -> Tuning:
    histories, max_wait, traffic = request.recordings, request.max_wait, request.traffic
    most = _highest_maximum(file, request.max_consumers)
    recordings = [
        Trials(it, site, simulator, start_consumers=request.start_consumers) for it in histories
    ]
    seconds = sum(trials.timeline.rows[-1] for trials in recordings) / len(recordings)
    affordable = _PARTITION_SECONDS / (max(site.partitions, 12) * seconds)
    effort = request.runs or min(max(affordable, _FEWEST_RUNS * len(recordings)), _MOST_RUNS)
    cases = Cases(recordings, lambda done: progress(min(done / expected, 0.99)), traffic)
    expected = effort + (2 + _ROUNDS + len(_OTHER_LIMITS)) * len(cases.all)

    search, judge = _Search(file, cases, most), Judge(recordings, file.named, max_wait, traffic)
    best, others, found = search.present, [], tuple[Remedy, ...]()
    if not judge.doubt:
        for _ in range(_ROUNDS):
            best = search.cheapest(max_wait, effort * _SEARCH_SHARE / _ROUNDS, search.present)
        each = effort * (1 - _SEARCH_SHARE) / len(_OTHER_LIMITS)
        reached = max(max_wait, best.wait)
        others = [search.cheapest(reached * times, each) for times in _OTHER_LIMITS]
        best, aim = _kept(search, judge, max_wait, each)
        if best.wait > max_wait or judge.verdict(best.runbook) is not Verdict.KEEPS:
            found = remedies(best.runbook, cases, most, aim)
    diagnostics = *judge.diagnostics, *_diagnostics(file, recordings, best, max_wait, traffic)
    progress(1.0)
    return Tuning(
        limit_s=max_wait,
        parameters=tuple(file.parameters),
        present=search.tried(search.present),
        best=search.tried(best),
        frontier=tuple(map(search.tried, _frontier([best, *others]))),
        tried=tuple(map(search.tried, search.settings.values())),
        remedies=found,
        diagnostics=tuple({it.message: it.about(file.named.name) for it in diagnostics}.values()),
        verdict=Verdict.CANNOT_TELL if judge.doubt else judge.verdict(best.runbook),
        doubt=judge.doubt,
        obstacles=tuple(
            said for it in recordings for said in obstacles(it.timeline.history, it.stuck, max_wait)
        ),
        traffic=traffic,
    )


def _kept(search: _Search, judge: Judge, limit: float, runs: float) -> tuple[Setting, float]:
    """Aims lower until a backtest, which adds the model's own error, says that the best keeps."""
    aim = limit
    best = search.plainest(aim, search.cheapest(aim))
    for _ in range(_RETRIES):
        if best.wait > aim or (highest := judge.highest_wait(best.runbook)) <= limit:
            break
        aim = best.wait * min(limit / highest, 0.97)
        best = search.plainest(aim, search.cheapest(aim, runs))
    return best, aim
