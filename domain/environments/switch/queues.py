"""One second of a pipeline: consumers join and leave, messages arrive, and the group consumes.

The state is a `State` and `cell_count(site)` cells that the caller owns. To try something out,
copy the cells. Messages are a fluid, so twice the messages at twice the speed make twice the lag.
"""

from collections.abc import MutableSequence, Sequence
from typing import NamedTuple

from aepo.domain.numbers import at_least, at_most, clamp
from aepo.domain.pipeline.control import Orders
from aepo.domain.pipeline.site import Site, first_partition, message_seconds, pause_seconds

# The cells hold each partition's queue, then (when it is due, the size then) for each batch of
# consumers that is starting. A batch beyond the last joins that one.
Cells = MutableSequence[float]
MAX_BATCHES = 8


class Group(NamedTuple):
    members: int
    """Consumers that have started."""
    asked: int
    batches: int
    """How many separate requests for more consumers are still starting."""
    paused_until: float
    paused_from: int
    """The first partition that the pause holds up. Those after it are held up too."""


class State(NamedTuple):
    time: float
    group: Group
    produced: float
    """Messages since the start. So is `shed`."""
    shed: float
    queued: float
    uncommitted: float
    busy: float
    """How many consumers' worth of work there was in the last second."""
    last_consumed_at: float


def cell_count(site: Site) -> int:
    return len(site.shares) + 2 * MAX_BATCHES


def lag(state: State) -> float:
    return state.queued + state.uncommitted


def start(site: Site, members: int, first_lag: float, rate: float, cells: Cells) -> State:
    """A settled group that has been getting `rate` messages a second."""
    uncommitted = at_most(first_lag, rate * site.commit_interval / 2.0)
    queued = first_lag - uncommitted
    for partition in range(len(site.shares)):
        cells[partition] = queued * site.shares[partition]
    busy = float(min(members, len(site.shares)))
    return State(0.0, Group(members, members, 0, 0.0, 0), 0.0, 0.0, queued, uncommitted, busy, 0.0)


def resized(group: Group, members: int, time: float, site: Site) -> Group:
    """The group once it has this many members, with the rebalance that a change sets off."""
    if members == group.members:
        return group
    fewer, more = min(members, group.members), max(members, group.members)
    paused_from = first_partition(fewer, more, len(site.shares)) if site.cooperative else 0
    if group.paused_until > time:
        paused_from = min(paused_from, group.paused_from)
    paused_until = at_least(group.paused_until, time + pause_seconds(site, members - group.members))
    return Group(members, group.asked, group.batches, paused_until, paused_from)


def regrouped(group: Group, asked: int, time: float, site: Site, cells: Cells) -> Group:
    """New consumers start after the delay. Unwanted ones go at once, the newest first."""
    if asked == group.asked and group.batches == 0:
        return group
    first, batches = len(site.shares), group.batches
    if asked > group.asked:
        batches = min(batches + 1, MAX_BATCHES)
        cells[first + 2 * batches - 2] = time + site.start_delay
        cells[first + 2 * batches - 1] = float(asked)
    members, kept = min(group.members, asked), 0
    promised = members
    for batch in range(batches):
        due, size = cells[first + 2 * batch], min(int(cells[first + 2 * batch + 1]), asked)
        if due < time + 0.5:
            members = size
        elif size > promised:
            cells[first + 2 * kept], cells[first + 2 * kept + 1] = due, float(size)
            kept += 1
        promised = size
    waiting = Group(group.members, asked, kept, group.paused_until, group.paused_from)
    return resized(waiting, members, time, site)


def flow(
    state: State,
    group: Group,
    produced: float,
    shed: float,
    downstream: float,
    site: Site,
    cells: Cells,
) -> State:
    """A second in which this group consumes. A member shares its time by its queues' lengths."""
    partitions, time = len(site.shares), state.time + 1.0
    capacity = site.concurrency / message_seconds(site, state.busy, downstream)
    unpaused = clamp(time - group.paused_until, 0.0, 1.0) if group.members > 0 else 0.0
    paused_from = group.paused_from if group.members > 0 else 0
    working = max(1, min(group.members, partitions))
    each, with_one_more = partitions // working, partitions % working
    queued = consumed = wanted = 0.0
    last = 0
    for member in range(working):
        first, last = last, last + each + (member < with_one_more)
        waiting = reachable = 0.0
        partition = first
        while partition < last:  # Compiled, a `for` is set up for far longer loops than these.
            queue = cells[partition] + produced * site.shares[partition]
            cells[partition] = queue
            waiting += queue
            reachable += queue if partition < paused_from else queue * unpaused
            partition += 1
        done = at_most(reachable, capacity if first < paused_from else capacity * unpaused)
        taken = done / reachable if done < reachable else 1.0
        partition = first
        while partition < last:
            cells[partition] *= 1.0 - (taken if partition < paused_from else taken * unpaused)
            partition += 1
        queued += waiting - done
        consumed += done
        wanted += at_most(capacity, waiting)

    # On average an offset waits half an interval to be committed, and never more than a whole one.
    last_consumed_at = time if consumed > 0.0 else state.last_consumed_at
    held = site.commit_interval / (site.commit_interval + 2.0)
    if time - last_consumed_at >= site.commit_interval:
        held = 0.0
    if site.cooperative:  # The partitions that stay are consumed meanwhile, but not committed.
        held += (1.0 - held) * clamp(group.paused_until - state.time, 0.0, 1.0)
    return State(
        time,
        group,
        state.produced + produced,
        state.shed + shed,
        queued,
        (state.uncommitted + consumed) * held,
        wanted / capacity,
        last_consumed_at,
    )


def tick(
    state: State, orders: Orders, offered: float, downstream: float, site: Site, cells: Cells
) -> State:
    """The next second, in which `offered` messages come and a call takes `downstream` seconds."""
    group = regrouped(state.group, orders.consumers, state.time, site, cells)
    produced = offered * orders.admit
    return flow(state, group, produced, offered - produced, downstream, site, cells)


def wait_seconds(produced: Sequence[float], now: int, behind: float, first_rate: float) -> float:
    """How long before second `now` the produced count last stood `behind` messages lower.

    Before the start, messages are taken to have come at `first_rate`.
    """
    consumed = produced[now] - behind
    if consumed >= produced[now]:
        return 0.0
    if consumed < 0.0:
        return now - consumed / first_rate if first_rate > 0.0 else float(now)
    low, high = 0, now
    while high - low > 1:
        middle = (low + high) // 2
        if produced[middle] <= consumed:
            low = middle
        else:
            high = middle
    return now - low - (consumed - produced[low]) / (produced[high] - produced[low])
