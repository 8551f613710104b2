"""What really happened to one pipeline, in messages and seconds."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property

import numpy as np

from aepo.application.arrays import Floats, Ints
from aepo.application.diagnostics import Diagnostic
from aepo.application.recordings.selection import group_in
from aepo.application.recordings.waits import waits_of, waits_of_totals
from aepo.domain.pipeline.monitoring.waits import TopicPartition

_SINCE_THE_FIRST_ROW = ("produced", "shed", "skipped")


@dataclass(frozen=True, kw_only=True)
class History:
    """Each array has a value for each row. Resets and rewinds have been taken out of the counts.

    An array that may be None is None where the recording has nothing of it, and NaN in a row
    that lacks it.
    """

    name: str
    """The file or server that it came from."""
    series: Mapping[str, str] = field(default_factory=dict)
    """The labels that tell it from the recording's other pipelines."""
    times: Floats
    """Seconds since 1970, strictly rising. Rows need not be evenly spaced, and may have gaps."""
    produced: Floats
    """Messages since the first row. It never falls, and is never NaN."""
    lag: Floats
    """Messages produced and not yet committed. It is never NaN."""
    shed: Floats
    """Messages turned away since the first row, or zeros."""
    consumers: Floats
    """The members that its pods can hold, or else the pods, or NaN where neither is known."""
    downstream: Floats
    """Seconds that a message's call downstream took, or NaN."""
    wait: Floats
    """A measured 99th percentile of the wait, in seconds, or NaN."""
    partitions: int | None = None
    shares: Floats | None = None
    """Each partition's share of the messages, in the partitions' order, if the rows show it."""
    topic_partitions: tuple[TopicPartition, ...] = ()
    """The columns of `ends` and `commits`, in order. With only totals there are none."""
    ends: Floats | None = None
    """End offsets, which never fall. NaN before a partition came and after it went."""
    commits: Floats | None = None
    """Committed offsets, NaN where `ends` is. A fall is a rewind."""
    oldest_wait: Floats | None = None
    """What `waits` gives, worked out while the rows before these were at hand."""
    oldest_partition: Ints | None = None
    """The column of the partition whose message has waited longest."""
    commit_interval: float | None = None
    """How often the group was seen to commit, which is never more often than its rows."""
    skipped: Floats | None = None
    """Messages that left the lag unhandled so far: they expired, or their topic went."""
    members: Floats | None = None
    """As the exporter counted them, the dead included. NaN where it could not count them."""
    replicas: Floats | None = None
    """The pods that were ready."""
    desired_replicas: Floats | None = None
    """The pods that were asked for."""
    busy: Floats | None = None
    """The share of their time that the members worked since the row before, from 0 to 1."""
    busy_is_upper_bound: bool = False
    """If it is all the time that the client didn't wait, which includes each poll's own cost."""
    cpu: Floats | None = None
    """The cores that the pods used together."""
    handled_per_s: Floats | None = None
    """Messages a second since the row before, by the members' own count, which has no markers."""
    protocol: str | None = None
    """`classic`, or `consumer` for KIP-848."""
    assignor: str | None = None
    inactive: bool = False
    """Whether it had no member and made no commit, so that nothing can be judged."""
    timezone: str | None = None
    """The zone to show its times in, if not UTC."""
    diagnostics: tuple[Diagnostic, ...] = ()
    """Whatever was repaired, left out or assumed in reading it."""

    @property
    def group(self) -> str | None:
        return group_in(self.series)

    @property
    def consumed(self) -> Floats:
        """On the same scale as `produced`, so it starts at minus the first lag."""
        return self.produced - self.lag - (0.0 if self.skipped is None else self.skipped)

    @property
    def waits(self) -> Floats:
        """The recorded wait: the age of the oldest waiting message in any partition."""
        if self.oldest_wait is not None:
            return self.oldest_wait
        return waits_of_totals(self.times, self.produced, self.lag, self.partitions)

    @property
    def wait_is_estimate(self) -> bool:
        """From totals, as if the messages were handled in the order that they came."""
        return not self.topic_partitions

    @property
    def wait_resolution(self) -> float:
        """A shorter wait can't be seen."""
        return max(float(np.median(np.diff(self.times))), self.commit_interval or 0.0)

    def slowest_at(self, row: int) -> TopicPartition | None:
        if self.oldest_partition is None or not self.waits[row]:
            return None
        return self.topic_partitions[int(self.oldest_partition[row])]

    def partition_waits(self) -> Floats | None:
        """A column for each partition."""
        return self._partition_waits

    @cached_property
    def _partition_waits(self) -> Floats | None:
        if self.ends is None or self.commits is None:
            return None
        return waits_of(self.times, self.ends, self.commits)

    def rows(self, first: int, last: int) -> "History":
        """Those from `first` to `last`, both included."""
        arrays = {
            it.name: values[first : last + 1]
            for it in fields(self)
            if isinstance(values := getattr(self, it.name), np.ndarray) and it.name != "shares"
        }
        arrays |= {it: arrays[it] - arrays[it][0] for it in _SINCE_THE_FIRST_ROW if it in arrays}
        return replace(self, **arrays)  # type: ignore[arg-type]
