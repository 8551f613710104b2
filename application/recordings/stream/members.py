"""A group's members and pods as their values come, by the rules of `recordings.members`."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from aepo.application.recordings.stream.parts import LastTwoSamples
from aepo.application.recordings.time_series import EFFORT, Kind
from aepo.domain.pipeline.monitoring.readings import (
    counts_messages,
    members_are_uncounted,
    members_in_a_pod,
)


class Sizes:
    def __init__(self) -> None:
        self._in_a_pod: Counter[int] = Counter()
        self._ever_counted = self._was_zero = False
        self._commits = 0
        """Since it last showed a member."""
        self.uncounted = False

    def see(
        self, shown: int | None, ready: int | None, desired: int | None, *, committed: bool
    ) -> dict[str, Any]:
        """As `Snapshot` names them."""
        pods = desired if ready is None else ready
        if shown:
            self._ever_counted, self._commits = True, 0
            if pods and desired in (None, pods) and shown % pods == 0:
                self._in_a_pod[shown // pods] += 1
        elif shown == 0:
            self._commits += committed and self._was_zero
        # Only a second reading can show whether a group with no member commits.
        is_too_soon = shown == 0 and not (self._ever_counted or self._was_zero)
        self._was_zero = shown == 0
        self.uncounted = shown == 0 and (
            members_are_uncounted(self._commits, ever_counted=self._ever_counted)
            or bool(pods and not self._ever_counted)
        )
        members = consumers = None if self.uncounted or is_too_soon else shown
        each = members_in_a_pod(self._in_a_pod)
        if members is None:
            consumers = None if pods is None else pods * (each or 1)
        elif room := max(pods or 0, desired or 0) * (each or 0):
            consumers = min(members, room)
        return {
            "consumers": consumers,
            "members": members,
            "replicas": pods,
            "desired_replicas": desired,
        }


class Effort:
    def __init__(self, stale_after: float) -> None:
        self._stale_after = stale_after
        self._reports: dict[str, list[LastTwoSamples]] = {}
        self._handled = self._committed = 0.0

    def wire(self, reports: Sequence[LastTwoSamples]) -> None:
        self._reports = {}
        for report in (it for it in reports if it.key.measure in EFFORT):
            self._reports.setdefault(report.key.measure, []).append(report)

    def see(self, now: float, seconds: float, committed: float) -> dict[str, Any]:
        """As `Snapshot` names them. `committed` is the offsets of the last `seconds`."""
        if not self._reports:
            return {}
        work, idle, cpu, handled = (self._added(it, now) for it in EFFORT)
        if handled:
            self._handled += handled[0] * seconds
            self._committed += committed
        busy = work[0] / work[1] if work else idle and 1 - idle[0] / idle[1]
        is_messages = handled and counts_messages(self._handled, self._committed)
        return {
            "busy": None if busy is None else min(max(busy, 0.0), 1.0),
            "busy_is_upper_bound": bool(idle and not work),
            "cpu": cpu and cpu[0],
            "handled_per_s": handled[0] if handled and is_messages else None,
        }

    def _added(self, measure: str, now: float) -> tuple[float, int] | None:
        """The sum of its rates, and how many members or pods have one."""
        total, members = 0.0, set()
        for report in self._reports.get(measure, ()):
            (before, was), (time, value) = report.before, report.last
            if abs(now - time) >= min(time - before, self._stale_after):
                continue
            if report.key.kind in (Kind.COUNTER, Kind.OFFSET):
                value = (value - was) / (time - before)
            if value >= 0:
                total += value
                members.add(report.key.member)
        return (total, len(members)) if members else None
