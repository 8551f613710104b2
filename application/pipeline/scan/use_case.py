"""Scans the groups of some recordings. One that can't be judged never stops the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace

from aepo.application.diagnostics import diagnosis
from aepo.application.pipeline.binding import Binding
from aepo.application.pipeline.fit.site_fit import FitOverrides, by_series
from aepo.application.pipeline.fit.use_case import Fit, FitRequest
from aepo.application.pipeline.fitted_site import FittedSite
from aepo.application.pipeline.group_facts import facts_of
from aepo.application.pipeline.limits import WaitLimits
from aepo.application.pipeline.pacing import PacedSimulator
from aepo.application.pipeline.paging import only_pages
from aepo.application.pipeline.pairing import groups_of, paired
from aepo.application.pipeline.ports import UNATTENDED, Progress
from aepo.application.pipeline.runbooks import NamedRunbook, TunableRunbook
from aepo.application.pipeline.scan import codes
from aepo.application.pipeline.scan.evidence import Evidence, evidence_in
from aepo.application.pipeline.scan.group import as_recorded, judged, unjudged
from aepo.application.pipeline.scan.results import GroupScan, ScanResult, Status, TunedFile
from aepo.application.pipeline.scan.sizing import Sizing
from aepo.application.pipeline.settings import MEMBERS_PER_POD
from aepo.application.pipeline.simulation import Simulator
from aepo.application.pipeline.tune.use_case import Tune, TuneRequest
from aepo.application.recordings.history import History
from aepo.domain.errors import AepoError, InvalidInputError

_FAILURES = (AepoError, ArithmeticError, ValueError, LookupError)


@dataclass(frozen=True)
class ScanRequest:
    recordings: Sequence[History]
    limits: WaitLimits
    _: KW_ONLY
    runbooks: Sequence[NamedRunbook] = ()
    """For any of the groups. Each group is judged under its own."""
    traffic: float = 1.0
    overrides: FitOverrides = field(default_factory=FitOverrides)
    to_tune: Sequence[TunableRunbook] = ()
    """The files of `runbooks`, if they are to be tuned."""
    other_groups: Sequence[str] = ()
    """The rest of the fleet, if this is a part of it, so that their runbooks aren't taken."""


class _Quiet:
    """A step of one group's scan may be cancelled, but is no progress of the whole."""

    def __init__(self, progress: Progress) -> None:
        self.pause = progress.pause

    def progress(self, doing: str, share: float | None = None) -> None:
        pass


@dataclass(frozen=True)
class Scan:
    simulator: Simulator
    fit: Fit
    tune: Tune

    def __call__(self, request: ScanRequest, progress: Progress = UNATTENDED) -> ScanResult:
        groups, found = by_series(request.recordings), []
        others: dict[str | None, set[str | None]] = {it: set() for it in request.other_groups}
        fleet = others | groups_of(request.recordings)
        for place, histories in enumerate(groups):
            progress.progress(f"Scanning {len(groups):,} groups", place / len(groups))
            found.append(self._scanned(histories, request, fleet, _Quiet(progress)))
        return ScanResult.of(found, request.traffic)

    def _scanned(
        self,
        histories: Sequence[History],
        request: ScanRequest,
        fleet: Mapping[str | None, object],
        progress: Progress,
    ) -> GroupScan:
        first, limit = histories[0], request.limits.of(histories[0].series)
        group = GroupScan(
            source=first.name,
            series=first.series,
            status=Status.UNKNOWN,
            reason="",
            max_wait_s=limit,
        )
        simulator = PacedSimulator(self.simulator, progress.pause)

        def fitted(parts: Sequence[History]) -> FittedSite:
            to_fit = FitRequest(parts, request.overrides, assume_partitions=True)
            return self.fit(to_fit, progress).sites[0]

        try:
            in_a_pod = int(dict(request.overrides.settings).get(MEMBERS_PER_POD, 1))
            group = as_recorded(histories, limit, in_a_pod)
            if group.status is Status.INACTIVE:
                return group
            own = [
                it
                for it in paired(request.runbooks, first.group, fleet)
                if not only_pages(it.runbook)
            ]
            group = replace(group, runbook=own[0].origin.file if own else None)
            evidence = evidence_in(histories, group.incidents, fitted, simulator)
            group, named = _under(group, own, evidence)
            sizing = Sizing(evidence.timelines, evidence.site, simulator, limit)
            group = judged(
                group, evidence, sizing, named.runbook if named else None, request.traffic
            )
            if file := next(
                (it for it in request.to_tune if own and it.named.origin == own[0].origin), None
            ):
                group = self._tuned(group, file, evidence, request, progress)
        except InvalidInputError as error:
            return unjudged(group, diagnosis(error))
        except _FAILURES as error:
            return unjudged(group, codes.NOT_SCANNED(why=f"{error!r:.200}"))
        return group

    def _tuned(
        self,
        group: GroupScan,
        file: TunableRunbook,
        evidence: Evidence,
        request: ScanRequest,
        progress: Progress,
    ) -> GroupScan:
        why = "its speed isn't known well enough."
        if group.advice and group.speed_from not in ("lower-bound", "cpu"):
            to_tune = TuneRequest(
                [it.history for it in evidence.timelines],
                file,
                sites=[evidence.site],
                max_wait=group.max_wait_s,
                traffic=request.traffic,
            )
            result = self.tune(to_tune, progress)
            if (text := result.text) is not None:
                before = file.rewritten([it.value for it in file.parameters])
                cost = result.groups[0].best.mean_consumers
                return replace(group, tuned=TunedFile(file.named.origin.file, before, text, cost))
            why = "no numbers within its maximum keep the limit. `aepo tune` says what would."
        doubt = codes.NOT_TUNED(file.named.name, why=why)
        return replace(group, diagnostics=(*group.diagnostics, doubt))


def _under(
    group: GroupScan, own: Sequence[NamedRunbook], evidence: Evidence
) -> tuple[GroupScan, NamedRunbook | None]:
    """Its runbook as that would act on it. One that can't be played leaves the recorded sizes."""
    if not own:
        return group, None
    said = [codes.SEVERAL_RUNBOOKS(names=[it.name for it in own[:5]])] * (len(own) > 1)
    try:
        facts = facts_of([it.history for it in evidence.timelines], evidence.site)
        named = Binding(own[0], facts).named
    except InvalidInputError as error:
        return replace(
            group, runbook=None, diagnostics=(*group.diagnostics, diagnosis(error))
        ), None
    return replace(group, diagnostics=(*group.diagnostics, *said, *named.diagnostics)), named
