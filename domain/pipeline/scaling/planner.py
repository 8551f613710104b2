"""The planner: the fewest pods that keep the wait under a limit.

`plan` looks at one moment and remembers nothing. `headroom` is the size to keep while all is calm,
and `settle` keeps the answers from flapping.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from aepo.domain.numbers import at_least, at_most
from aepo.domain.pipeline.scaling.projection import (
    Projection,
    Situation,
    Trial,
    downstream_at,
    offered_at,
)
from aepo.domain.pipeline.site import Site, pause_seconds, sustainable_rate, useful_pods

Project = Callable[[Situation, Trial], Projection]

# A change is planned for this share of the limit, since no forecast is exact.
AIM = 0.7
# The size that was asked for stays while it is heading for less than this share of the limit.
ALARM = 0.8
# A calm group keeps enough pods to meet its surges within this share of the limit, and gives
# one up only if it would then still meet them within `ALARM`.
READY = 0.95
# When the limit can't be kept, a cheaper choice will do if it is this near to the best.
NEARLY = 1.15
LONGEST_HORIZON = 900.0
# A backlog that outlasts the horizon is charged for at most this long.
_LONGEST_RECOVERY = 86_400.0
# While newcomers would wait too long, shedding lets in at most this share of what is consumed.
_RECOVERING = 0.9
# A surge is taken to build up over this long, and to be acted on after this many readings.
_SURGE_SECONDS, _READINGS_TO_REACT = 30.0, 1.75
_SIZES_TRIED_IN_TURN = 16
_ADMIT_STEPS = 20


class Limits(NamedTuple):
    max_wait: float
    least: int
    most: int
    may_shed: bool = False
    every: float = 15.0
    """The seconds until the next decision."""
    delay: float = 0.0
    """From a reading until its advice is followed."""


class Plan(NamedTuple):
    consumers: int
    admit: float
    longest_wait: float
    drained_in: float
    """Infinite if the backlog outlasts the horizon."""


class Standing(NamedTuple):
    """The advice that stands."""

    consumers: int
    admit: float = 1.0
    spare_for: float = 0.0
    """For how many seconds fewer consumers would have done."""
    enough: int = 0
    """The most that were needed lately in that time."""
    open_for: float = 0.0
    """For how many seconds more could have been let in."""


def horizon(site: Site, limits: Limits) -> int:
    """Long enough for a change to take effect, and for its result to show."""
    change = limits.every + limits.delay + site.start_delay + pause_seconds(site, len(site.shares))
    return int(at_most(LONGEST_HORIZON, change + at_least(45.0, 2.0 * limits.max_wait)))


def spare_capacity(site: Site, now: Situation, size: int) -> float:
    """What this size keeps up with, over the traffic that is expected in a minute."""
    rate = now.speed * sustainable_rate(site, size, downstream_at(now, math.inf))
    return now.relief * rate / at_least(1e-9, offered_at(now, math.inf))


def _next_size(size: int, first: int, most: int) -> int:
    """Among hundreds of sizes, the steps widen. The largest is always tried."""
    step = 1 if size - first < _SIZES_TRIED_IN_TURN else 1 + (size - first) // 4
    return min(size + step, most) if size < most else most + 1


def _useful(site: Site, limits: Limits) -> int:
    return max(limits.least, min(limits.most, useful_pods(site)))


def fewest_that_keep_up(site: Site, now: Situation, limits: Limits) -> int:
    """If none does, the fewest that come near to the best."""
    best, fewest, size = 0.0, limits.least, limits.least
    while size <= _useful(site, limits):
        spare = spare_capacity(site, now, size)
        if spare >= 1.0:
            return size
        if spare > 1.02 * best:
            best, fewest = spare, size
        size += 1 + size // 64
    return fewest


def _newcomers_wait(ahead: Projection) -> float:
    return ahead.lag / at_least(1e-9, ahead.consumed)


def _harm(ahead: Projection, offered: float, limit: float) -> float:
    """The overdue wait, with what is still to come. Little of a deep backlog is in the horizon."""
    if ahead.wait <= limit:
        return ahead.overdue
    excess = at_least(0.0, _newcomers_wait(ahead) - limit)
    falls_by = at_least(1e-9, 1.0 - offered / at_least(1e-9, ahead.consumed))
    return ahead.overdue + excess * at_most(_LONGEST_RECOVERY, excess / falls_by) / 2.0


def _most_admitted(site: Site, now: Situation, size: int, limits: Limits, project: Project) -> Plan:
    """Shedding can't help what is already waiting, so it goes only as far as it helps."""
    seconds, allowed = horizon(site, limits), math.inf
    low, high, step = 1, _ADMIT_STEPS + 1, 1
    found = Plan(size, 1.0, 0.0, 0.0)
    while high - low > 1 or step == low:
        admit = step / _ADMIT_STEPS
        ahead = project(now, Trial(size, seconds, limits.max_wait, admit, limits.delay))
        allowed = NEARLY * ahead.overdue if step == 1 else allowed
        recovers = admit * offered_at(now, math.inf) <= _RECOVERING * ahead.consumed
        if ahead.overdue <= allowed and (
            step == 1 or recovers or _newcomers_wait(ahead) <= limits.max_wait
        ):
            low, found = step, Plan(size, admit, ahead.longest_wait, ahead.drained_in)
        else:
            high = step
        step = (low + high + 1) // 2
    return found


def plan(site: Site, now: Situation, first: int, limits: Limits, project: Project) -> Plan:
    """`first` is the fewest that keep up.

    If no size keeps the wait well down, it gives the one that stays furthest under the limit. If
    none stays under it, it gives the fewest that do nearly as well as any.
    """
    seconds, most = horizon(site, limits), _useful(site, limits)
    asked = max(now.asked, now.pods)
    aim = AIM * limits.max_wait
    chosen, least_harm = Plan(first, 1.0, math.inf, math.inf), math.inf
    lowest, its_peak = chosen, math.inf
    # A change costs a rebalance, so a size below `first` may stay for as long as it copes.
    size = asked if limits.least <= asked < first else first
    while size <= most:
        ahead = project(now, Trial(size, seconds, aim, 1.0, limits.delay))
        tried = Plan(size, 1.0, ahead.longest_wait, ahead.drained_in)
        if ahead.longest_wait <= (ALARM * limits.max_wait if size == asked else aim):
            return tried
        harm = _harm(ahead, offered_at(now, math.inf), aim)
        if harm * NEARLY < least_harm:
            chosen, least_harm = tried, harm
        # What a rebalance in a backlog costs is the least sure part of a projection.
        peak = ahead.longest_wait * (1.0 if size == asked else NEARLY)
        if size >= first and ahead.longest_wait <= limits.max_wait and peak < its_peak:
            lowest, its_peak = tried, peak
        following = _next_size(size, first, most) if size >= first else first
        size = asked if size < asked < following else following
    if its_peak < math.inf:
        return lowest
    if limits.may_shed and chosen.longest_wait > limits.max_wait:
        return _most_admitted(site, now, chosen.consumers, limits, project)
    return chosen


def headroom(
    site: Site, now: Situation, surge: float, limits: Limits, project: Project
) -> tuple[int, bool]:
    """The fewest pods from which a rise to `surge` can be met in time, and whether any can.

    New pods come a reading, a start and a rebalance late, and the rebalance waits for the full
    batches of the backlog that has built up meanwhile. `project` starts from a calm group.
    """
    rising = now._replace(
        offered_trend=(surge - now.offered) / _SURGE_SECONDS,
        downstream_trend=0.0,
        trend_for=_SURGE_SECONDS,
        asked=0,
        paused_for=0.0,
        relief=1.0,
    )
    low = fewest_that_keep_up(site, rising._replace(trend_for=0.0), limits)
    high = max(low, fewest_that_keep_up(site, rising, limits))
    can_be_held = spare_capacity(site, rising, high) >= 1.0
    if not can_be_held:  # Be ready for as much of it as any size could take.
        gain = at_least(0.0, surge * spare_capacity(site, rising, high) - now.offered)
        rising = rising._replace(offered_trend=0.8 * gain / _SURGE_SECONDS)
    after = _READINGS_TO_REACT * limits.every + limits.delay
    seconds = int(after) + horizon(site, limits)
    # More pods drain a backlog sooner, and take longer to join.
    sizes = sorted({high, min(2 * high, _useful(site, limits))})
    rescues = [Trial(size, seconds, limits.max_wait, 1.0, after) for size in sizes]
    while low < high:
        size = (low + high) // 2
        allowed = (ALARM if size < now.pods else READY) * limits.max_wait
        if any(project(rising._replace(pods=size), it).longest_wait <= allowed for it in rescues):
            high = size
        else:
            low = size + 1
    return high, can_be_held


def patience(site: Site) -> float:
    """How long consumers must have been spare before they go: longer if they are slow to return."""
    return at_least(20.0, 1.5 * (site.start_delay + site.rebalance))


def settle(standing: Standing, wanted: Plan, elapsed: float, patient_for: float) -> Standing:
    """More consumers and more shedding are advised at once, and less only after a while."""
    consumers, spare_for, enough = wanted.consumers, 0.0, 0
    if wanted.consumers < standing.consumers:
        spare_for = standing.spare_for + elapsed
        lately = standing.spare_for > patient_for / 2.0
        enough = max(standing.enough, wanted.consumers) if lately else wanted.consumers
        consumers = standing.consumers
        if spare_for >= patient_for and standing.spare_for > 0.0:
            consumers, spare_for = enough, 0.0
    admit, open_for = wanted.admit, 0.0
    if wanted.admit > standing.admit and standing.open_for + elapsed < patient_for / 2.0:
        admit, open_for = standing.admit, standing.open_for + elapsed
    return Standing(consumers, admit, spare_for, enough, open_for)
