"""What a scan found. Sizes are pods. A result is small, and holds no recording."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from math import inf
from typing import Any, NamedTuple

from aepo.application.arrays import Floats
from aepo.application.diagnostics import Diagnostic, documented
from aepo.application.pipeline.fitted_site import labels, rounded
from aepo.application.pipeline.incidents import incident_document
from aepo.application.recordings.selection import group_in
from aepo.domain.pipeline.monitoring.incidents import Incident


class Status(StrEnum):
    """Worst first."""

    AT_RISK = "at-risk"
    UNKNOWN = "unknown"
    OVER_PROVISIONED = "over-provisioned"
    OK = "ok"
    INACTIVE = "inactive"


class Advice(NamedTuple):
    """The least fixed size, and the partitions, that keep the limit at the traffic asked about."""

    consumers: int
    partitions: int
    scale_up_before_s: float | None = None
    """How long before that traffic to ask for the pods, if it needs more."""


class Chart(NamedTuple):
    """At most 120 points. Each is the highest since the one before, or NaN if it isn't known."""

    times: Floats
    """Seconds since 1970."""
    produced_per_s: Floats
    lag: Floats
    wait: Floats
    consumers: Floats


class TunedFile(NamedTuple):
    file: str
    before: str
    after: str
    mean_consumers: float


@dataclass(frozen=True, kw_only=True)
class GroupScan:
    """None is what the recording doesn't show."""

    source: str
    series: Mapping[str, str]
    status: Status
    reason: str
    """One sentence for the status."""
    max_wait_s: float
    """Its limit."""
    longest_wait_s: float | None = None
    consumers: int | None = None
    """The last size, or the mean of one that kept changing."""
    partitions: int | None = None
    busy: float | None = None
    """The share of its time that the busiest member worked, in the busiest quarter of an hour."""
    consumer_speed: float | None = None
    """Messages a second for one member."""
    speed_from: str | None = None
    headroom: float | None = None
    """The multiple of the recorded traffic at which it first passes its limit, as it is run."""
    advice: Advice | None = None
    intervals: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    runbook: str | None = None
    """The file that sizes it."""
    incidents: tuple[Incident, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
    chart: Chart | None = None
    """None for a group that couldn't be read."""
    timezone: str | None = None
    tuned: TunedFile | None = None

    @property
    def group(self) -> str | None:
        return group_in(self.series)

    @property
    def name(self) -> str:
        """The group's, with any other labels that tell it apart."""
        if (group := self.group) is None:
            return labels(self.series) if self.series else self.source
        others = [value for label, value in self.series.items() if "group" not in label]
        return f"{group} ({', '.join(others)})" if others else group

    @property
    def consumers_advised(self) -> int:
        """No pod goes from a group at risk, and none is added where an autoscaler does better."""
        now = self.consumers or 0
        if self.advice is None or self.status is Status.OK:
            return now
        return max(self.advice.consumers, now * (self.status is Status.AT_RISK))

    @property
    def spare(self) -> int:
        is_spare = self.status is Status.OVER_PROVISIONED
        return (self.consumers or 0) - self.consumers_advised if is_spare else 0

    def document(self) -> dict[str, Any]:
        figures = ("max_wait_s", "longest_wait_s", "busy", "consumer_speed", "headroom")
        return {
            "series": dict(self.series),
            "status": str(self.status),
            "reason": self.reason,
            "consumers": self.consumers,
            "partitions": self.partitions,
            **{it: (value := getattr(self, it)) and rounded(value) for it in figures},
            "speed_from": self.speed_from,
            "advice": self.advice and self.advice._asdict(),
            "intervals": {name: [*map(rounded, ends)] for name, ends in self.intervals.items()},
            "runbook": self.runbook,
            "incidents": [incident_document(it) for it in self.incidents],
            **documented([it.about(self.name) for it in self.diagnostics]),
        }


def _rank(group: GroupScan) -> tuple[Any, ...]:
    over = max((group.longest_wait_s or 0.0) / group.max_wait_s, 1.0)
    headroom = inf if group.headroom is None else group.headroom
    return list(Status).index(group.status), -group.spare, -over, headroom, group.name


@dataclass(frozen=True)
class ScanResult:
    groups: tuple[GroupScan, ...]
    """Worst first. One that couldn't be read or judged is among them, as `unknown`."""
    traffic: float = 1.0
    diagnostics: tuple[Diagnostic, ...] = ()
    """About the fleet as a whole."""

    @classmethod
    def of(
        cls, groups: Iterable[GroupScan], traffic: float, diagnostics: Iterable[Diagnostic] = ()
    ) -> "ScanResult":
        return cls(tuple(sorted(groups, key=_rank)), traffic, tuple(diagnostics))

    def count(self, status: Status) -> int:
        return sum(it.status is status for it in self.groups)

    @property
    def consumers_now(self) -> int:
        return sum(it.consumers or 0 for it in self.groups)

    @property
    def consumers_advised(self) -> int:
        return sum(it.consumers_advised for it in self.groups)

    @property
    def spare(self) -> int:
        return sum(it.spare for it in self.groups)

    def document(self) -> dict[str, Any]:
        """For JSON."""
        return {
            "groups": [it.document() for it in self.groups],
            "traffic": self.traffic,
            "consumers_now": self.consumers_now,
            "consumers_advised": self.consumers_advised,
            **documented(self.diagnostics),
        }
