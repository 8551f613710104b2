"""Pods are asked for, start, leave and crash, and partitions get stuck."""

import math
from enum import IntEnum

from aepo.domain.numbers import at_least, at_most
from aepo.domain.pipeline.group.offsets import backdate
from aepo.domain.pipeline.group.rebalancing import rebalance
from aepo.domain.pipeline.group.state import (
    ALIVE,
    ASKED,
    CALM,
    DOWN,
    EXPIRES_AT,
    MAX_STARTS,
    MEMBERS,
    REBALANCED_AT,
    STARTED,
    STARTS,
    TIME,
    Group,
    pods,
)
from aepo.domain.pipeline.site import Site


class Event(IntEnum):
    STICK = 0
    """This partition is read no more, by whoever owns it."""
    FREE = 1
    CRASH = 2
    """This many pods are down now. Those that went said nothing, and lose what they had done."""
    RESTART = 3
    """This many pods are down now, as in a rolling deploy."""
    RESIZE = 4
    """This many pods have started, with no delay: a recording's own size."""
    REWIND = 5
    """What has just come was brought back by a rewind, and the oldest is this many seconds old."""


def ask(site: Site, group: Group, size: int) -> None:
    """New pods start after the delay. Unwanted ones go at once, the newest first."""
    numbers, starts = group.numbers, int(group.numbers[STARTS])
    if size > numbers[ASKED]:
        last = min(starts, MAX_STARTS - 1)
        group.start_times[last], group.start_sizes[last] = numbers[TIME] + site.start_delay, size
        numbers[STARTS] = last + 1.0
    elif size < numbers[ASKED]:
        for at in range(starts):
            group.start_sizes[at] = at_most(size, group.start_sizes[at])
        numbers[STARTED], numbers[CALM] = at_most(size, numbers[STARTED]), 0.0
    numbers[ASKED] = size


def _fall_silent(site: Site, group: Group, alive: int, crashed: bool) -> None:
    numbers = group.numbers
    for partition in range(len(group.owner)):
        if alive <= group.owner[partition] < numbers[ALIVE]:
            if crashed:
                group.position[partition] = group.committed[partition]
            group.handed_over_at[partition] = numbers[TIME]
    for member in range(alive, min(int(numbers[ALIVE]), len(group.owner))):
        group.in_hand[member] = 0.0
    numbers[EXPIRES_AT] = at_most(numbers[EXPIRES_AT], numbers[TIME] + site.session_timeout)
    numbers[ALIVE] = alive
    numbers[REBALANCED_AT] = at_least(numbers[REBALANCED_AT], numbers[TIME])


def happen(site: Site, group: Group, event: int, subject: int) -> None:
    numbers = group.numbers
    if event == Event.STICK or event == Event.FREE:
        group.stuck[subject], group.fetched[subject] = event == Event.STICK, -1.0
    elif event == Event.RESIZE:
        numbers[ASKED], numbers[STARTED] = subject, subject
    elif event == Event.REWIND:
        backdate(group, float(subject))
    else:
        numbers[DOWN] = subject
        alive = pods(group) * site.members_per_pod
        if event == Event.CRASH and alive < numbers[ALIVE]:
            _fall_silent(site, group, alive, True)
    numbers[CALM] = 0.0


def next_start(group: Group) -> float:
    """The second at whose start more pods will be there."""
    return math.floor(group.start_times[0] + 0.5) if group.numbers[STARTS] else math.inf


def regroup(site: Site, group: Group, message_seconds: float) -> None:
    """Brings the members in line with the pods. While dead ones linger, the group waits."""
    numbers = group.numbers
    while next_start(group) <= numbers[TIME]:
        numbers[STARTED] = at_least(numbers[STARTED], group.start_sizes[0])
        numbers[STARTS] -= 1.0
        for at in range(int(numbers[STARTS])):
            group.start_times[at] = group.start_times[at + 1]
            group.start_sizes[at] = group.start_sizes[at + 1]
    wanted, lingering = pods(group) * site.members_per_pod, numbers[EXPIRES_AT] < math.inf
    if wanted < numbers[ALIVE] and (lingering or site.leaves_silently):
        _fall_silent(site, group, wanted, False)
    elif lingering and site.leaves_silently and wanted == numbers[MEMBERS]:
        # Static members that are back in time take their old places.
        numbers[ALIVE], numbers[EXPIRES_AT] = wanted, math.inf
    elif numbers[EXPIRES_AT] <= numbers[TIME] or (wanted != numbers[MEMBERS] and not lingering):
        numbers[EXPIRES_AT] = math.inf
        rebalance(site, group, wanted, message_seconds)
