"""The lag as KEDA's Kafka scaler reports it."""

import math
from collections.abc import MutableSequence, Sequence
from typing import NamedTuple

from aepo.domain.pipeline.control import Reading
from aepo.domain.pipeline.scaling.hpa import SLACK


class KafkaScaler(NamedTuple):
    partitions: Sequence[int] = ()
    """The places of those that it sees. With none, it sees the whole group's totals."""
    allow_idle_consumers: bool = False
    limit_to_partitions_with_lag: bool = False
    even_distribution: bool = False
    exclude_persistent_lag: bool = False
    from_earliest: bool = False
    """This and the next say what a partition counts for before its first commit."""
    zero_without_commit: bool = False


def scaler_cells(scaler: KafkaScaler) -> int:
    """It remembers the commits that it last saw."""
    return len(scaler.partitions) if scaler.exclude_persistent_lag else 0


def _capped(scaler: KafkaScaler, lag: float, threshold: float, useful: int, lagging: int) -> float:
    """KEDA understates the lag, so as not to be given more consumers than can work."""
    if scaler.even_distribution:
        size = max(1, min(useful, math.ceil(lag / threshold - SLACK)))
        while useful % size:
            size += 1
        lag = size * threshold
    if scaler.limit_to_partitions_with_lag:
        useful = lagging
    elif scaler.allow_idle_consumers:
        return lag
    return useful * threshold if lag >= (useful + 1) * threshold else lag


def reported_lag(
    scaler: KafkaScaler,
    threshold: float,
    reading: Reading,
    memory: MutableSequence[float],
    first: int,
) -> tuple[float, float]:
    """What it serves, and the whole lag, which decides whether it is active."""
    partitions, lagging = reading.partitions, reading.partitions_with_lag
    lag = whole = reading.lag
    if len(scaler.partitions) and len(reading.ends):
        partitions, lagging, lag, whole = len(scaler.partitions), 0, 0.0, 0.0
        for at in range(partitions):
            end, commit = (
                reading.ends[scaler.partitions[at]],
                reading.commits[scaler.partitions[at]],
            )
            behind = end - commit
            if math.isnan(behind):
                behind = end if scaler.from_earliest and end >= 0.0 else 1.0
                behind = 0.0 if scaler.zero_without_commit else behind
            whole += behind
            if scaler.exclude_persistent_lag:
                behind = 0.0 if commit == memory[first + at] else behind
                memory[first + at] = commit
            lag += behind
            lagging += behind >= 0.5
    elif scaler.exclude_persistent_lag and reading.consumed <= 0.0:
        lag, lagging = 0.0, 0
    return _capped(scaler, lag, threshold, partitions, lagging), whole
