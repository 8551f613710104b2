"""Triggers that feed a Kubernetes autoscaler, and KEDA, which makes the steps to and from zero."""

import math
from collections.abc import MutableSequence, Sequence
from typing import NamedTuple

from aepo.domain.pipeline.control import Reading
from aepo.domain.pipeline.scaling import hpa
from aepo.domain.pipeline.scaling.cpu import Pods, cpu_proposal
from aepo.domain.pipeline.scaling.formula import Term, worked_out
from aepo.domain.pipeline.scaling.hpa import FAILED, SLACK, SYNC_SECONDS, Behavior
from aepo.domain.pipeline.scaling.queries import scrape
from aepo.domain.pipeline.scaling.triggers import Source, Trigger, asked, trigger_cells

# These cells follow the controller's. Then come each trigger's value, each term's, and whatever
# each trigger remembers.
_NEXT_SYNC, _NEXT_POLL, _LAST_ACTIVE, _WERE_READY, _VALUES = range(5)


class Formula(NamedTuple):
    """If it has terms, its value stands for all the triggers but those on CPU."""

    terms: Sequence[Term] = ()
    target: float = 1.0
    per_pod: bool = True
    activation: float = 0.0


class Autoscaler(NamedTuple):
    triggers: Sequence[Trigger] = (Trigger(),)
    behavior: Behavior = Behavior()
    formula: Formula = Formula()
    least_active: int = 1
    """The smallest size, except while no trigger is active."""
    polling_interval: float = 30.0
    """0 if KEDA's polls change nothing."""
    cooldown_period: float = 300.0
    began: float = 0.0
    """The start, in seconds since the epoch."""


def _first_own_cell(scaler: Autoscaler, state: int) -> int:
    return state + _VALUES + len(scaler.triggers) + len(scaler.formula.terms)


def controller_cells(memory: MutableSequence[float]) -> int:
    """How many come before the triggers'."""
    return hpa.cells_used(memory) + _VALUES


def autoscaler_cells(scaler: Autoscaler) -> int:
    cells = _first_own_cell(scaler, hpa.hpa_cells(scaler.behavior))
    for at in range(len(scaler.triggers)):
        cells += trigger_cells(scaler.triggers[at])
    return cells


def start_autoscaler(scaler: Autoscaler, size: int, memory: MutableSequence[float]) -> int:
    hpa.start_hpa(scaler.behavior, memory)
    state = hpa.cells_used(memory)
    own = _first_own_cell(scaler, state)
    for cell in range(state, own):
        memory[cell] = 0.0 if cell < state + _WERE_READY else math.nan
    for at in range(len(scaler.triggers)):
        trigger, first = scaler.triggers[at], own
        own += trigger_cells(trigger)
        if trigger.source == Source.QUERY:
            memory[first] = 0.0
            continue
        for cell in range(first, own):
            memory[cell] = math.nan
    return max(size, scaler.least_active) if size else 0


def delay_polls(scaler: Autoscaler, share: float, memory: MutableSequence[float]) -> None:
    """By this share of their interval, from the start."""
    memory[hpa.cells_used(memory) + _NEXT_POLL] = share * scaler.polling_interval // 1.0


def next_poll(scaler: Autoscaler, memory: MutableSequence[float]) -> float:
    return memory[hpa.cells_used(memory) + _NEXT_POLL] if scaler.polling_interval else math.inf


def watches_cpu(scaler: Autoscaler) -> bool:
    watches = False
    for at in range(len(scaler.triggers)):
        watches |= scaler.triggers[at].source == Source.CPU
    return watches


def scrape_all(scaler: Autoscaler, reading: Reading, memory: MutableSequence[float]) -> None:
    """Prometheus goes on scraping, whether or not anyone asks it."""
    own = _first_own_cell(scaler, hpa.cells_used(memory))
    for at in range(len(scaler.triggers)):
        trigger = scaler.triggers[at]
        if len(trigger.query.program.results):
            scrape(trigger.query, reading, memory, own)
        own += trigger_cells(trigger)


def served(
    scaler: Autoscaler, reading: Reading, polling: bool, memory: MutableSequence[float]
) -> tuple[float, bool]:
    """Asks the triggers. Returns the formula's value, and whether the group is to be awake."""
    state = hpa.cells_used(memory)
    own, active, failed = _first_own_cell(scaler, state), False, False
    for at in range(len(scaler.triggers)):
        trigger, cell = scaler.triggers[at], state + _VALUES + at
        if polling or not trigger.cached or math.isnan(memory[cell]):
            value, its_activity = asked(trigger, reading, scaler.began, memory, own)
            memory[cell], active = value, active or its_activity
        failed = failed or math.isnan(memory[cell])
        own += trigger_cells(trigger)
    formula = scaler.formula
    if failed or len(formula.terms) == 0:
        return math.nan, active
    value = worked_out(formula.terms, len(scaler.triggers), memory, state + _VALUES)
    return value, value > formula.activation


def value_served(trigger: int, memory: MutableSequence[float]) -> float:
    return memory[hpa.cells_used(memory) + _VALUES + trigger]


def _proposal(
    behavior: Behavior, value: float, target: float, per_pod: bool, size: int, ready: int
) -> int:
    if per_pod:
        return hpa.average_proposal(behavior, value, target, size)
    return hpa.value_proposal(behavior, value, target, size, ready)


def _proposals(
    scaler: Autoscaler, combined: float, size: int, ready: int, memory: MutableSequence[float]
) -> tuple[int, bool]:
    """The highest, and whether any metric failed."""
    behavior, formula = scaler.behavior, scaler.formula
    wanted, failed = FAILED, False
    if len(formula.terms):
        wanted = _proposal(behavior, combined, formula.target, formula.per_pod, size, ready)
        failed = wanted == FAILED
    for at in range(len(scaler.triggers)):
        trigger, value = scaler.triggers[at], value_served(at, memory)
        if trigger.source == Source.CPU:
            before = memory[hpa.cells_used(memory) + _WERE_READY]
            measured = int(before) if before < ready else ready
            pods = Pods(measured, value * measured / max(ready, 1), size - measured, 0)
            its = cpu_proposal(behavior, pods, trigger.target, trigger.cpu.request, size)
        elif len(formula.terms):
            continue
        else:
            its = _proposal(behavior, value, trigger.target, trigger.per_pod, size, ready)
        wanted, failed = max(wanted, its), failed or its == FAILED
    return wanted, failed


def _due(cell: int, period: float, now: float, memory: MutableSequence[float]) -> bool:
    if period == 0.0 or now < memory[cell] - SLACK:
        return False
    memory[cell] += (math.floor((now - memory[cell]) / period + SLACK) + 1) * period
    return True


def autoscale(
    scaler: Autoscaler,
    least: int,
    most: int,
    reading: Reading,
    size: int,
    memory: MutableSequence[float],
) -> int:
    """The size to ask for, given the size last asked for. `least` is the size at rest."""
    now, state, behavior = reading.time, hpa.cells_used(memory), scaler.behavior
    scrape_all(scaler, reading, memory)
    for polling in range(2):  # A loop, so that the triggers are compiled once.
        period = scaler.polling_interval if polling else SYNC_SECONDS
        if not _due(state + _NEXT_SYNC + polling, period, now, memory):
            continue
        combined, active = math.nan, False
        if polling or hpa.reads_metrics(scaler.least_active, most, size):
            combined, active = served(scaler, reading, polling == 1, memory)
        if not polling:
            ready = min(reading.ready, size) if reading.ready >= 0 else size
            if reading.sampled >= 0:
                memory[state + _WERE_READY] = float(reading.sampled)
            wanted, failed = _proposals(scaler, combined, size, ready, memory)
            to = hpa.decide(behavior, scaler.least_active, most, now, size, wanted, failed, memory)
            hpa.note_change(behavior, now, to - size, memory)
            size, memory[state + _WERE_READY] = to, float(ready)
        elif active:
            memory[state + _LAST_ACTIVE] = now
            size = max(size, scaler.least_active)
        elif now - memory[state + _LAST_ACTIVE] >= scaler.cooldown_period - SLACK:
            size = least if least < scaler.least_active else size
    return size
