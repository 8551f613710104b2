"""Everything that changes in a running group, and what can be read from it.

The state is columns of floats that the rules change in place. To try something out, copy them.
Offsets count from each partition's first commit, and need not be whole.
"""

from collections.abc import MutableSequence
from typing import NamedTuple

from aepo.domain.pipeline.site import Site

Column = MutableSequence[float]

LOG_ROWS, MAX_STARTS = 64, 16
HALF_A_MESSAGE = 0.5
"""Less lag than this is none: a real one is a whole number."""

# Places in `Group.numbers`.
TIME, PRODUCED, SHED, LAG, WAIT, BUSY = range(6)
ASKED, STARTED, STARTS, DOWN = range(6, 10)
"""Pods. `STARTS` counts the requests that are under way, and the started include the down."""
MEMBERS, ALIVE, EXPIRES_AT = range(10, 13)
"""Members from `ALIVE` up have gone in silence, and hold their partitions until `EXPIRES_AT`."""
REBALANCED_AT, COMMITS_FROM, CALM, LOGGED, PERIOD, EVENT, _NUMBERS = range(13, 20)


class Group(NamedTuple):
    end: Column
    """For each partition, as are those down to `order`."""
    fetched: Column
    """Its owner holds the messages below this. It is negative before the owner's first fetch."""
    position: Column
    """The messages below this have been handed to the application."""
    committed: Column
    oldest: Column
    """When the first message that isn't committed was produced."""
    owner: Column
    handed_over_at: Column
    """When the member that gives it up will commit it."""
    resumes_at: Column
    stuck: Column
    order: Column
    """The partitions, member by member."""
    first: Column
    """For each member, and one more: its first place in `order`."""
    in_hand: Column
    """For each member, the messages left of its batch."""
    committed_at: Column
    start_times: Column
    start_sizes: Column
    log_times: Column
    log_ends: Column
    """A ring of past end offsets, a row for each of `log_times`."""
    numbers: Column


def column_lengths(site: Site) -> list[int]:
    """A member beyond the number of partitions owns nothing, so it needs no place."""
    partitions = len(site.shares)
    starts, log = [MAX_STARTS] * 2, [LOG_ROWS, LOG_ROWS * partitions]
    return [*[partitions] * 10, *[partitions + 1] * 3, *starts, *log, _NUMBERS]


def new_group(site: Site) -> Group:
    """To be passed to `start`."""
    return Group(*[[0.0] * length for length in column_lengths(site)])


def time_of(group: Group) -> float:
    return group.numbers[TIME]


def produced(group: Group) -> float:
    """Messages since the start. So is `shed`."""
    return group.numbers[PRODUCED]


def shed(group: Group) -> float:
    return group.numbers[SHED]


def handled(group: Group) -> float:
    """Messages that have been worked on, committed or not. A crash takes some back."""
    count = 0.0
    for place in range(len(group.end)):
        count += group.position[place] - group.in_hand[place]
    return count


def lag(group: Group) -> float:
    return group.numbers[LAG]


def wait(group: Group) -> float:
    """How long the oldest message that isn't committed has waited, in any partition."""
    return group.numbers[WAIT]


def pods(group: Group) -> int:
    """Those that have started and aren't down."""
    return max(0, int(group.numbers[STARTED] - group.numbers[DOWN]))


def members(group: Group) -> int:
    """As an exporter counts them: the dead too, until their session ends."""
    return int(group.numbers[MEMBERS])


def busy(group: Group) -> float:
    """The share of the last second that the living members worked."""
    return group.numbers[BUSY] / max(1.0, group.numbers[ALIVE])


def partitions_with_lag(group: Group) -> int:
    count = 0
    for partition in range(len(group.end)):
        count += group.end[partition] - group.committed[partition] >= HALF_A_MESSAGE
    return count
