"""One step of one consumer group, with the calls that it makes to the database and the bank."""

from typing import NamedTuple

from aepo.domain.environments.on_call.plant import records as at
from aepo.domain.environments.on_call.plant.pods import (
    ROLL_STEPS,
    evict_slow_polls,
    hold_partitions,
    resize,
    skip_to_end,
    take_down,
)
from aepo.domain.environments.on_call.plant.records import (
    BACKUP_RAIL,
    BANK,
    DATABASE,
    PATIENCE_STEPS,
    STEP_SECONDS,
    Plant,
    Stage,
)
from aepo.domain.numbers import at_least, at_most, clamp
from aepo.domain.pipeline.group import state
from aepo.domain.pipeline.group.state import Column, Group
from aepo.domain.pipeline.group.stepping import tick
from aepo.domain.pipeline.site import seconds_a_message

LOST_PAYMENT = 20.0
"""What a payment costs that was accepted and is never processed, in fees."""
OVERDUE_A_MINUTE = 0.03
BACKUP_RAIL_PRICE = 0.12
# An overloaded dependency slows faster than its load grows, and fails up to this share of calls.
THRASHING, OVERLOAD_ERRORS = 1.35, 0.4
FAULT_LINGERS = 0.75
"""The chance that what failed a call also fails its retry."""
COLD_START = 0.35
"""What empty caches add to a message's time, for as long again as a restart takes."""


class Calls(NamedTuple):
    """What one payment asks of a dependency."""

    made: float
    errors: float
    latency: float
    failed: float


def calls_to(plant: Plant, row: Column, which: int, share: float, retries: int) -> Calls:
    dependency, overload = plant.dependencies[which], at_least(1.0, row[at.OVERLOADS + which])
    overloaded = 0.0 if which == DATABASE else OVERLOAD_ERRORS * (1.0 - 1.0 / overload)
    failed = 1.0 - (1.0 - dependency.errors) * (1.0 - overloaded)
    again = failed + (1.0 - failed) * FAULT_LINGERS
    made, errors = 1.0, failed
    for _ in range(retries):
        made, failed = made + failed, failed * again
        errors += failed
    latency = dependency.latency * overload**THRASHING
    return Calls(share * made, share * errors, latency, at_most(1.0, share) * failed)


def _count_calls(row: Column, first: int, calls: Calls, payments: float) -> None:
    good, bad = (calls.made - calls.errors) * payments, calls.errors * payments
    row[first] += good
    row[first + 1] += bad
    row[first + 2] += good * calls.latency
    row[first + 3] += bad * calls.latency


def _scrape_offsets(stage: Stage, group: Group, past: Column, row: Column, step: int) -> float:
    """Returns the share of the payments whose customers have just given up on this topic."""
    partitions, late, cohort, overdue = len(group.end), 0.0, 0.0, 0.0
    newest = step % (PATIENCE_STEPS + 1) * partitions
    then = (step + 1) % (PATIENCE_STEPS + 1) * partitions
    for partition in range(partitions):
        end, committed = group.end[partition], group.committed[partition]
        before, after = past[newest + partition], past[then + partition]
        cohort += after - before
        late += clamp(after - committed, 0.0, after - before)
        overdue += at_least(0.0, after - committed)
        past[newest + partition] = end
        column = stage.first_column + at.OFFSETS + 3 * partition
        row[column], row[column + 1] = int(end), int(committed)
        row[column + 2] = row[column] - row[column + 1]
    row[at.OVERDUE] += overdue * OVERDUE_A_MINUTE * STEP_SECONDS / 60.0

    side = stage.first_column + at.OFFSETS + 3 * partitions
    row[side] += int(stage.side_rate * STEP_SECONDS)
    readable = at_least(row[side + 1], row[side] - stage.side_markers)
    row[side + 1] = at_most(readable, row[side + 1] + int(stage.side_speed * STEP_SECONDS))
    row[side + 2] = row[side] - row[side + 1]
    return late / cohort if cohort > 0.0 else 0.0


def _committed(group: Group) -> float:
    total = 0.0
    for partition in range(len(group.end)):
        total += group.committed[partition]
    return total


def play_stage(
    plant: Plant, stage: Stage, group: Group, memory: Column, past: Column, row: Column, step: int
) -> None:
    """It takes `FLOW` a second, and leaves there what it committed in the step before."""
    first, site = stage.first_column, stage.site
    resize(stage, group, memory, row, step)
    take_down(stage, group, row, step)
    hold_partitions(stage, group)
    if stage.offsets_reset_at == step:
        row[at.LOST_PAYMENTS] += LOST_PAYMENT * skip_to_end(group)

    to_bank = 1.0 if stage.calls_bank else 0.0
    database = calls_to(plant, row, DATABASE, stage.database_calls, 0)
    bank = calls_to(plant, row, BANK, to_bank * (1.0 - stage.rerouted), stage.retries)
    backup = calls_to(plant, row, BACKUP_RAIL, to_bank * stage.rerouted, stage.retries)
    calling = database.made * database.latency + bank.made * bank.latency
    calling += backup.made * backup.latency
    if 0 <= step - stage.restarted_at < 2 * ROLL_STEPS:
        calling += COLD_START * (site.own + site.downstream)
    each = seconds_a_message(site, 1.0, calling)

    before, worked = _committed(group), 0.0
    may_outlast = site.max_poll_records * each > stage.poll_interval
    for _ in range(STEP_SECONDS):
        members = state.members(group)
        tick(site, group, row[at.FLOW], site.shares, 0, calling)
        worked += group.numbers[state.BUSY]
        if state.members(group) != members:
            row[first + at.REBALANCES] += state.members(group)
        if may_outlast:
            evict_slow_polls(stage, group, row, each)

    handled = worked / each
    errors = 1.0 - (1.0 - stage.errors) * (1.0 - database.failed) * (
        1.0 - bank.failed - backup.failed
    )
    row[at.FLOW] = row[first + at.OUTPUT]
    row[first + at.OUTPUT] = (_committed(group) - before) / STEP_SECONDS
    late = _scrape_offsets(stage, group, past, row, step)
    row[at.LATE] += (1.0 - row[at.LATE]) * late
    row[at.ERRORS] += (1.0 - row[at.ERRORS]) * errors
    row[at.RUNNING] += row[first + at.REPLICAS] * stage.pod_price * STEP_SECONDS
    row[at.RUNNING] += handled * to_bank * stage.rerouted * BACKUP_RAIL_PRICE

    rate = handled / STEP_SECONDS
    row[at.IN_FLIGHT + DATABASE] += rate * database.made * database.latency
    row[at.IN_FLIGHT + BANK] += rate * bank.made * bank.latency
    row[at.IN_FLIGHT + BACKUP_RAIL] += rate * backup.made * backup.latency
    _count_calls(row, at.BANK_CALLS, bank, handled)
    _count_calls(row, at.BANK_CALLS + 4, backup, handled)
    seconds = each * site.concurrency
    row[first + at.HANDLED] += handled * (1.0 - errors)
    row[first + at.HANDLED_SECONDS] += handled * (1.0 - errors) * seconds
    row[first + at.THROWN] += handled * errors
    row[first + at.THROWN_SECONDS] += handled * errors * seconds
    row[first + at.QUERIES] += handled * database.made
    row[first + at.QUERY_SECONDS] += handled * database.made * database.latency
    row[first + at.MEMBERS], row[first + at.READY] = state.members(group), state.pods(group)
    row[first + at.MOST_REPLICAS], row[first + at.WAIT] = stage.most, state.wait(group)
    row[first + at.MEMORY] = at_most(0.99 * stage.memory_limit, stage.memory)
    row[first + at.MEMORY_LIMIT] = stage.memory_limit
