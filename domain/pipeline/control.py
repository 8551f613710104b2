"""What passes between a pipeline and whatever is in charge of it."""

from collections.abc import Sequence
from math import nan
from typing import NamedTuple


class Reading(NamedTuple):
    """What a runbook sees each time its rules are read."""

    time: float
    """Seconds since the start."""
    lag: float
    wait: float
    """Seconds since the produced count stood where the consumed count stands now."""
    produced: float
    """A second, since the last reading. So is `consumed`."""
    consumed: float
    consumers: int
    """The members that have joined."""
    downstream: float
    """Seconds."""
    partitions: int
    partitions_with_lag: int
    ready: int = -1
    """Pods. -1 if it isn't known."""
    handled: float = nan
    """Messages a second that were worked on since the last reading, committed or not."""
    cpu: float = nan
    """The cores that the pods use together, where that is measured."""
    ends: Sequence[float] = ()
    """Each partition's end offset, unless only totals are known."""
    commits: Sequence[float] = ()
    """NaN before a partition's first."""
    sampled: int = -1
    """The pods that were ready throughout the last sample of CPU. -1 if it isn't known."""
    sampled_handled: float = nan
    """`handled`, during that sample."""


class Orders(NamedTuple):
    """What a runbook has asked for. It stands until the runbook changes it."""

    consumers: int
    admit: float = 1.0
    """The share of the offered messages that is let in."""
    paging: int = 0
    """A bit for each page rule that holds, in the rules' order."""
