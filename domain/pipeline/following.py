"""Holds what a group did between two readings against what its site says that it could do."""

from collections.abc import Sequence
from typing import NamedTuple

from aepo.domain.numbers import at_least, at_most, clamp
from aepo.domain.pipeline.group.state import ALIVE, Column, Group
from aepo.domain.pipeline.group.stepping import start
from aepo.domain.pipeline.site import Site, at_speed, seconds_a_message


class Interval(NamedTuple):
    """What happened between two readings."""

    seconds: float
    downstream: float
    speed: float
    pods: int
    busy: float
    """How many members' worth of work there was before."""
    calm_wait: float
    """The longest wait that is no backlog."""
    lag: float
    """The total at the end, or a negative number if each partition's was read."""


class Followed(NamedTuple):
    expected: float
    """The messages that the members who had no time to spare should have handled."""
    consumed: float
    """Those that they did."""
    busy: float


def _rescale(site: Site, expected: float, lag: float, lags: Column) -> None:
    """A surplus is taken from each queue in proportion. A shortfall goes mostly to long queues."""
    even = at_least(0.0, lag - expected) ** 2 / at_least(1e-9, lag)
    factor = lag / at_least(1e-9, expected + even)
    for partition in range(len(site.shares)):
        lags[partition] = (lags[partition] + even * site.shares[partition]) * factor


def follow(
    site: Site,
    group: Group,
    past: Interval,
    before: Sequence[float],
    arrived: Sequence[float],
    after: Column,
) -> Followed:
    """Each sequence is by partition. Where only the total lag was read, it fills in `after`."""
    start(site, group, past.pods, before, before, 0.0)
    each = seconds_a_message(at_speed(site, past.speed), past.busy, past.downstream)
    most, is_total, calm = past.seconds / each, past.lag >= 0.0, past.calm_wait / past.seconds
    expected = consumed = busy = busiest = all_before = all_came = all_done = 0.0
    for member in range(min(int(group.numbers[ALIVE]), len(site.shares))):
        first, last = int(group.first[member]), int(group.first[member + 1])
        waited = came = left = 0.0
        for place in range(first, last):
            partition = int(group.order[place])
            waited, came = waited + before[partition], came + arrived[partition]
            left += after[partition]
        uncommitted = at_most(waited + came, came / past.seconds * site.commit_interval / 2.0)
        done = clamp(waited + came - uncommitted, 0.0, most)
        busy, busiest = busy + done / most, at_least(busiest, done / most)
        all_before, all_came, all_done = all_before + waited, all_came + came, all_done + done
        usual = came * calm + 3.0 * (came * calm + 1.0) ** 0.5
        if is_total:
            for place in range(first, last):
                partition = int(group.order[place])
                kept = 1.0 - done / at_least(1e-9, waited + came)
                after[partition] = (before[partition] + arrived[partition]) * kept
        elif at_least(left, waited + came - done) > usual:
            expected += most if at_most(waited, left) > usual else done
            consumed += waited + came - left
    if is_total:
        left, usual = all_before + all_came - all_done, all_came * calm + 1.0
        _rescale(site, left, past.lag, after)
        if at_least(left, past.lag) > usual:
            # A backlog that lasts shows that at least the busiest member had no time to spare.
            lasts = at_most(all_before, past.lag) > usual and busiest > 0.0
            expected = all_done / busiest if lasts else all_done
            consumed = all_before + all_came - past.lag
    return Followed(expected, consumed, busy)
