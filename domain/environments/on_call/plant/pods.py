"""What befalls a stage's pods and partitions: scaling, restarts, crashes and evictions."""

from aepo.domain.environments.on_call.plant.records import (
    DOWN,
    EVICT_AT,
    EVICTIONS,
    LOST_PAYMENTS,
    REBALANCES,
    REPLICAS,
    RESTARTS,
    STEP_SECONDS,
    Stage,
)
from aepo.domain.pipeline.group import state
from aepo.domain.pipeline.group.membership import Event, ask, happen
from aepo.domain.pipeline.group.offsets import commit
from aepo.domain.pipeline.group.rebalancing import rebalance
from aepo.domain.pipeline.group.state import Column, Group
from aepo.domain.pipeline.scaling import hpa

ROLL_STEPS = 6
"""A rolling restart takes a quarter of the pods down in every other one of these steps."""
CRASH_CYCLE, CRASH_DOWN = 6, 4
DONE_TWICE = 2.0
"""What a payment costs, in fees, whose pod was stopped in the middle of its batch."""


def resize(stage: Stage, group: Group, memory: Column, row: Column, step: int) -> None:
    """A size set by hand stands only until the autoscaler's next sync."""
    size, now = int(row[stage.first_column + REPLICAS]), float(step * STEP_SECONDS)
    if stage.scaled_at == step:
        size = stage.scaled_to
    elif stage.autoscaled:
        behavior = stage.behavior
        wanted = hpa.average_proposal(behavior, state.lag(group), stage.lag_threshold, size)
        to = hpa.decide(behavior, stage.least, stage.most, now, size, wanted, False, memory)
        hpa.note_change(behavior, now, to - size, memory)
        size = to
    ask(stage.site, group, size)
    row[stage.first_column + REPLICAS] = size


def take_down(stage: Stage, group: Group, row: Column, step: int) -> None:
    first, since = stage.first_column, step - stage.restarted_at
    started = int(group.numbers[state.STARTED])
    down, event = 0, Event.RESTART.value
    if 0 <= since < ROLL_STEPS and since % 2 == 0:
        down = (started + 3) // 4
        for member in range(started - down, min(started, len(group.end))):
            row[LOST_PAYMENTS] += DONE_TWICE * group.in_hand[member]
    if stage.memory > stage.memory_limit and step % CRASH_CYCLE < CRASH_DOWN:
        down, event = started, Event.CRASH.value
        row[first + RESTARTS] += down if step % CRASH_CYCLE == 0 else 0
    if down != row[first + DOWN]:
        row[first + DOWN] = down
        happen(stage.site, group, event, down)


def hold_partitions(stage: Stage, group: Group) -> None:
    for partition in range(len(group.end)):
        stuck = stage.first_stuck <= partition < stage.first_stuck + stage.stuck
        if stuck != (group.stuck[partition] > 0.0):
            happen(stage.site, group, Event.STICK.value if stuck else Event.FREE.value, partition)


def skip_to_end(group: Group) -> float:
    """Returns the messages that will never be read."""
    skipped = 0.0
    for partition in range(len(group.end)):
        skipped += group.end[partition] - group.committed[partition]
        group.position[partition] = group.fetched[partition] = group.end[partition]
        commit(group, partition, group.end[partition])
    for member in range(len(group.in_hand)):
        group.in_hand[member] = 0.0
    return skipped


def evict_slow_polls(stage: Stage, group: Group, row: Column, each: float) -> None:
    """A member whose batch outlasts `max.poll.interval.ms` is put out, and can't commit it."""
    due, now, longest = stage.first_column + EVICT_AT, state.time_of(group), 0.0
    for member in range(len(group.end)):
        longest = max(longest, group.in_hand[member] * each)
    if longest <= 0.0:
        row[due] = 0.0
    elif row[due] == 0.0 and longest > stage.poll_interval:
        row[due] = now + stage.poll_interval
    elif 0.0 < row[due] <= now:
        for partition in range(len(group.end)):
            owner = int(group.owner[partition])
            if owner >= 0 and group.in_hand[owner] * each > 0.2 * longest:
                group.position[partition] = group.committed[partition]
        rebalance(stage.site, group, state.pods(group), each)
        row[due] = 0.0
        row[stage.first_column + EVICTIONS] += 1.0
        row[stage.first_column + REBALANCES] += state.pods(group)
