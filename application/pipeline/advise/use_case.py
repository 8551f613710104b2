"""Advises on every group of a source until it ends, and never acts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from aepo.application.clock import Clock
from aepo.application.diagnostics import Diagnostic, documented
from aepo.application.pipeline.advise.announcing import LastPublished
from aepo.application.pipeline.advise.fleet import Fleet
from aepo.application.pipeline.advise.fleet_status import FleetStatus, Standing
from aepo.application.pipeline.advise.goal import Goal
from aepo.application.pipeline.advise.group_advisor import GroupAdvisor
from aepo.application.pipeline.advise.live_alerts import LiveAlerts
from aepo.application.pipeline.advise.model import ModelOf
from aepo.application.pipeline.alerts.rules import AlertRules
from aepo.application.pipeline.fitted_site import FittedSite
from aepo.application.pipeline.limits import WaitLimits
from aepo.application.pipeline.pairing import paired, refuse_unpaired
from aepo.application.pipeline.runbooks import NamedRunbook
from aepo.application.recordings.readings.ports import AdviceSink, BatchSource, Log
from aepo.application.recordings.stream.assembler import StreamSettings
from aepo.application.recordings.stream.samples import Samples
from aepo.application.recordings.time_series import Labels
from aepo.application.shadow.follow import Follower

Connect = Callable[[Follower[Samples]], tuple[BatchSource[Samples], AdviceSink]]
"""Opens where the samples come from and where the lines go. It may serve the follower's counts."""


@dataclass(frozen=True)
class AdviseRequest:
    goal: Goal
    stream: StreamSettings
    sites: Sequence[FittedSite] = ()
    """A group that has none learns its own."""
    published: Mapping[Labels, LastPublished] = field(default_factory=dict)
    """What an earlier run last wrote of each group."""
    limits: WaitLimits | None = None
    """In the place of the goal's one limit."""
    runbooks: Sequence[NamedRunbook] = ()
    """Each group dry-runs the first of these that is for it."""
    alerts: AlertRules | None = None


@dataclass(frozen=True)
class AdviseResult:
    groups: Sequence[Standing]
    """How each stood at the end, the worst first. Every line has gone to the sink."""
    summary: Mapping[str, Any]
    """What became of the readings, in counts."""
    diagnostics: Sequence[Diagnostic]

    def document(self) -> dict[str, Any]:
        """For JSON."""
        groups = [standing.document() for standing in self.groups]
        return {**self.summary, "groups": groups, **documented(self.diagnostics)}


@dataclass(frozen=True)
class Advise:
    model_of: ModelOf
    clock: Clock
    log: Log

    def __call__(
        self, request: AdviseRequest, connect: Connect, status: FleetStatus
    ) -> AdviseResult:
        """`status` is kept up to date, for other threads to read."""
        limits = request.limits or WaitLimits(request.goal.max_wait)

        runbooks, seen = request.runbooks, dict[str | None, None]()

        def advisor_for(site: FittedSite | None, limit: float, group: str | None) -> GroupAdvisor:
            seen[group] = None
            its_own = next(iter(paired(runbooks, group) or runbooks), request.goal.runbook)
            goal = replace(request.goal, max_wait=limit, runbook=its_own, group=group)
            labels = {} if group is None else {"consumergroup": group}
            alerts = LiveAlerts(request.alerts, labels) if request.alerts else None
            return GroupAdvisor(site, goal, self.model_of, alerts)

        fleet = Fleet(
            request.sites,
            limits,
            advisor_for,
            request.stream,
            status,
            self.clock,
            request.published,
        )
        follower = Follower(fleet, self.clock, self.log, warns_of_abstention=False)
        follower.run(*connect(follower))
        refuse_unpaired(runbooks, list(seen))
        return AdviseResult(status.worst_first(), follower.summary(), fleet.diagnostics)
