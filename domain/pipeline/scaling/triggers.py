"""What an autoscaler may scale on, and the value that each kind has."""

import math
from collections.abc import MutableSequence, Sequence
from enum import IntEnum
from typing import NamedTuple

from aepo.domain.pipeline.control import Reading
from aepo.domain.pipeline.scaling import queries
from aepo.domain.pipeline.scaling.kafka_lag import KafkaScaler, reported_lag, scaler_cells
from aepo.domain.pipeline.scaling.queries import NO_QUERY, Query, query_cells


class Source(IntEnum):
    KAFKA = 0
    QUERY = 1
    CRON = 2
    CPU = 3


class Schedule(NamedTuple):
    replicas: int = 0
    edges: Sequence[float] = ()
    """When it goes on, off, on and so forth, in seconds since the epoch."""


class CpuUse(NamedTuple):
    """In cores. Where the CPU isn't measured, it follows from the pods and their work."""

    request: float = 0.0
    """Each pod's. With none, the target is in cores, and not a per cent of this."""
    per_pod: float = 0.0
    per_message: float = 0.0


class Trigger(NamedTuple):
    source: Source = Source.KAFKA
    target: float = 10.0
    per_pod: bool = True
    """Whether the target is an `AverageValue`, and not a `Value`."""
    activation: float = 0.0
    cached: bool = False
    """Whether the autoscaler is served what KEDA last polled."""
    kafka: KafkaScaler = KafkaScaler()
    schedule: Schedule = Schedule()
    cpu: CpuUse = CpuUse()
    query: Query = NO_QUERY
    if_empty: float = 0.0
    """What a query with no result counts as. NaN is a failure."""


def trigger_cells(trigger: Trigger) -> int:
    if trigger.source == Source.QUERY:
        return query_cells(trigger.query)
    return scaler_cells(trigger.kafka)


def _scheduled(schedule: Schedule, epoch: float) -> float:
    low, high = 0, len(schedule.edges)
    while low < high:
        middle = (low + high) // 2
        if schedule.edges[middle] <= epoch:
            low = middle + 1
        else:
            high = middle
    return float(schedule.replicas * (low % 2))


def cores_used(cpu: CpuUse, reading: Reading) -> float:
    if math.isnan(reading.cpu):
        handled = reading.sampled_handled if reading.sampled >= 0 else reading.handled
        return cpu.per_pod * reading.ready + cpu.per_message * handled
    return reading.cpu


def asked(
    trigger: Trigger, reading: Reading, began: float, memory: MutableSequence[float], first: int
) -> tuple[float, bool]:
    """Its value, which is NaN if it fails, and whether it is active."""
    if trigger.source == Source.KAFKA:
        value, lag = reported_lag(trigger.kafka, trigger.target, reading, memory, first)
        # A real lag is a whole number, and a simulated one may never quite reach zero.
        return value, lag >= trigger.activation + 0.5
    if trigger.source == Source.CPU:
        return cores_used(trigger.cpu, reading), False
    if trigger.source == Source.CRON:
        value = _scheduled(trigger.schedule, began + reading.time)
    else:
        value = math.nan
        if len(trigger.query.program.results):
            value = queries.value(trigger.query, reading.time, memory, first)
        value = value if math.isfinite(value) else trigger.if_empty
    return value, value > trigger.activation
