"""A runbook: either a list of rules or an autoscaler, which sizes a consumer group.

What it must remember between readings is kept in `memory`, a buffer that the caller owns.
"""

import math
from collections.abc import MutableSequence, Sequence
from enum import IntEnum
from typing import NamedTuple

from aepo.domain.pipeline.control import Orders, Reading
from aepo.domain.pipeline.scaling.autoscaler import (
    Autoscaler,
    autoscale,
    autoscaler_cells,
    controller_cells,
    start_autoscaler,
)
from aepo.domain.pipeline.scaling.conditions import Comparison, holds
from aepo.domain.pipeline.scaling.hpa import SLACK


class Action(IntEnum):
    ADD_CONSUMERS = 0
    CONSUMERS = 1
    ADMIT = 2
    PAGE = 3


class Rule(NamedTuple):
    when: int
    """The first of its comparisons."""
    action: Action
    amount: float
    """For a page, the place of its bit in `Orders.paging`."""
    held_for: float = 0.0
    cooldown: float = 0.0


class Runbook(NamedTuple):
    least: int
    most: int
    every: float = 15.0
    rules: Sequence[Rule] = ()
    comparisons: Sequence[Comparison] = ()
    autoscaled: bool = False
    autoscaler: Autoscaler = Autoscaler()


def starting_at(runbook: Runbook, epoch: float) -> Runbook:
    """A schedule goes by the date."""
    return runbook._replace(autoscaler=runbook.autoscaler._replace(began=epoch))


def memory_cells(runbook: Runbook) -> int:
    """Each rule remembers since when it has held, and when it last fired."""
    return autoscaler_cells(runbook.autoscaler) if runbook.autoscaled else 2 * len(runbook.rules)


def first_orders(runbook: Runbook, consumers: int, memory: MutableSequence[float]) -> Orders:
    """Clears the memory, and moves the group's size inside the limits."""
    size = max(runbook.least, min(runbook.most, consumers))
    if runbook.autoscaled:
        size = start_autoscaler(runbook.autoscaler, size, memory)
    for at in range(len(runbook.rules)):
        memory[2 * at], memory[2 * at + 1] = math.inf, -math.inf
    return Orders(size, 1.0, 0)


def next_orders(
    runbook: Runbook, reading: Reading, orders: Orders, memory: MutableSequence[float]
) -> Orders:
    """To be called every `runbook.every` seconds from the start, or at each sync and poll."""
    size, admit, paging = orders
    if runbook.autoscaled:
        size = autoscale(runbook.autoscaler, runbook.least, runbook.most, reading, size, memory)
    now = reading.time
    for at in range(len(runbook.rules)):
        rule, since, fired = runbook.rules[at], 2 * at, 2 * at + 1
        page = 1 << int(rule.amount) if rule.action == Action.PAGE else 0
        if not holds(runbook.comparisons, rule.when, reading, size):
            memory[since] = math.inf
            paging &= ~page
            continue
        memory[since] = min(memory[since], now)
        too_soon = max(memory[since] + rule.held_for, memory[fired] + rule.cooldown) > now + SLACK
        if too_soon or paging & page:
            continue
        memory[fired] = now
        if rule.action == Action.PAGE:
            paging |= page
        elif rule.action == Action.ADMIT:
            admit = rule.amount
        else:
            base = size if rule.action == Action.ADD_CONSUMERS else 0
            size = max(runbook.least, min(runbook.most, base + int(rule.amount)))
    return Orders(size, admit, paging)


def carried_over(runbook: Runbook, memory: list[float]) -> list[float]:
    """A memory for the same runbook on other partitions. Only its triggers forget."""
    if not runbook.autoscaled:
        return memory
    fresh, kept = [0.0] * memory_cells(runbook), controller_cells(memory)
    start_autoscaler(runbook.autoscaler, 0, fresh)
    return memory[:kept] + fresh[kept:]
