"""Customers give up when they wait too long. Some try again, which is more work, and some leave."""

from collections.abc import Sequence

from aepo.domain.environments.switch.queues import State
from aepo.domain.numbers import at_least, clamp
from aepo.domain.pipeline.site import Site, message_seconds

# Of those who mean to try again, the share who do so in each step.
RETURNING = 0.6
# Someone who is told at once that the switch is busy is this much less likely to try again.
PERSISTENCE_WHEN_SHED = 0.5


def share_too_late(
    state: State, site: Site, cells: Sequence[float], downstream: float, patience: float
) -> float:
    """Of the payments that arrive now, each behind its consumer's queue at the present speed.

    Such a payment is still consumed in its turn. That wasted work is what lets an overload
    outlast its cause.
    """
    per_message = message_seconds(site, state.busy, downstream) / (site.concurrency * patience)
    paused = at_least(0.0, state.group.paused_until - state.time) / patience
    if state.queued * per_message + paused <= 0.5:
        return 0.0
    partitions = len(site.shares)
    working = max(1, min(state.group.members, partitions))
    each, with_one_more = partitions // working, partitions % working
    late, partition = 0.0, 0
    for member in range(working):
        last = partition + each + (member < with_one_more)
        queue = share = 0.0
        while partition < last:
            queue, share = queue + cells[partition], share + site.shares[partition]
            partition += 1
        wait = queue * per_message + (paused if last > state.group.paused_from else 0.0)
        late += share * clamp(wait - 0.5, 0.0, 1.0)
    return clamp(late, 0.0, 1.0)
