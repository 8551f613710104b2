"""One pipeline as a dashboard shows it at one time."""

from typing import NamedTuple

from aepo.application.diagnostics import Diagnostic
from aepo.domain.pipeline.monitoring.waits import TopicPartition


class PartitionReading(NamedTuple):
    name: TopicPartition
    end: float
    commit: float
    wait: float
    """The age of its oldest waiting message."""
    silent_s: float = 0.0
    """For how long it has had no reading, and has been carried on as it was going."""


class Snapshot(NamedTuple):
    """Resets and rewinds have been taken out of the counts. None is a value that wasn't read.

    What it shares with `History` means the same.
    """

    time: float
    """Seconds since 1970. It rises from each of a pipeline's snapshots to the next."""
    lag: float | None
    produced: float | None
    """Messages since any fixed moment. So are `shed` and `skipped`."""
    shed: float = 0.0
    consumers: int | None = None
    downstream: float | None = None
    """Seconds that a message's call downstream takes."""
    partitions: int | None = None
    diagnostics: tuple[Diagnostic, ...] = ()
    """Whatever was repaired or missing in reading it."""
    by_partition: tuple[PartitionReading, ...] = ()
    """With only totals there are none, and `wait` is an estimate."""
    wait: float | None = None
    """The age of the oldest waiting message in any partition."""
    slowest: TopicPartition | None = None
    """Where that message is."""
    commit_interval: float | None = None
    silent_s: float = 0.0
    """The longest that any of its offsets or lags has had no reading, while other series go on."""
    skipped: float = 0.0
    """What left the lag unhandled, as when a topic was set aside."""
    members: int | None = None
    replicas: int | None = None
    desired_replicas: int | None = None
    busy: float | None = None
    busy_is_upper_bound: bool = False
    cpu: float | None = None
    handled_per_s: float | None = None
    protocol: str | None = None
    assignor: str | None = None
    inactive: bool = False
