"""What a runbook's triggers need to know of a group, as its recordings show it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aepo.application.pipeline.fitted_site import FittedSite
from aepo.application.recordings.history import History
from aepo.domain.pipeline.monitoring.waits import MARKERS_IN_A_PARTITION, TopicPartition
from aepo.domain.pipeline.scaling.triggers import CpuUse

_FEWEST_CPU_ROWS = 4
_CPU_SMOOTHING_SECONDS = 60.0


@dataclass(frozen=True)
class GroupFacts:
    name: str | None
    partitions: Sequence[TopicPartition]
    """In the order of a reading's offsets."""
    spans: Sequence[tuple[float, float]]
    """The times that will be played, in seconds since 1970."""
    cpu: CpuUse | None = None
    began: float = 0.0
    """The time of the first reading, for a query that asks the time."""
    markers: Sequence[float] = ()
    """Each partition's lag once all the work is done."""


def cpu_use(histories: Sequence[History]) -> CpuUse | None:
    """The cores, by least squares, as so many for each pod and so many for each message."""
    rows = []
    for it in (it for it in histories if it.cpu is not None):
        step = max(1, round(_CPU_SMOOTHING_SECONDS / float(np.median(np.diff(it.times)))))
        pods = it.consumers if it.replicas is None else it.replicas
        handled = np.diff(it.consumed) / np.diff(it.times)
        columns = np.column_stack([pods[1:], handled, np.asarray(it.cpu)[1:]])
        step = min(step, max(1, len(columns) // _FEWEST_CPU_ROWS))
        rows.append(columns[: len(columns) // step * step].reshape(-1, step, 3).mean(axis=1))
    table = np.vstack(rows) if rows else np.empty((0, 3))
    table = table[np.isfinite(table).all(axis=1)]
    if len(table) < _FEWEST_CPU_ROWS or not table[:, 1:].any(axis=0).all():
        return None
    (per_pod, per_message), _, rank, _ = np.linalg.lstsq(table[:, :2], table[:, 2], rcond=1e-6)
    if rank < 2 or per_pod < 0:
        per_pod, per_message = 0.0, table[:, 2].sum() / table[:, 1].sum()
    elif per_message < 0:
        per_pod, per_message = table[:, 2].sum() / table[:, 0].sum(), 0.0
    return CpuUse(0.0, float(per_pod), float(per_message))


def _partitions_of(history: History, site: FittedSite) -> Sequence[TopicPartition]:
    """The site may have been given more partitions than were recorded."""
    if len(history.topic_partitions) == site.partitions:
        return history.topic_partitions
    if counts := site.best().topics:
        pairs = zip(site.topics, counts, strict=True)
        return [TopicPartition(topic, at) for topic, count in pairs for at in range(count)]
    topics = {it.topic for it in history.topic_partitions}
    topic = topics.pop() if len(topics) == 1 else None
    return [TopicPartition(topic, at) for at in range(site.partitions)]


def _markers(history: History, partitions: int) -> Sequence[float]:
    """The small lag that usually stands while nothing comes and nothing is committed."""
    ends, commits, most = history.ends, history.commits, MARKERS_IN_A_PARTITION
    if ends is None or commits is None or ends.shape[1] != partitions:
        ends, commits = history.produced[:, None], history.consumed[:, None]
        most *= partitions
    lags = (ends - commits)[1:]
    still = (ends[1:] == ends[:-1]) & (commits[1:] == commits[:-1]) & (lags <= most)
    usual = [
        float(np.median(lag[rows])) if rows.any() else 0.0
        for lag, rows in zip(lags.T, still.T, strict=True)
    ]
    return usual if len(usual) == partitions else [usual[0] / partitions] * partitions


def facts_of(histories: Sequence[History], site: FittedSite) -> GroupFacts:
    partitions = _partitions_of(histories[0], site)
    spans = sorted((float(it.times[0]), float(it.times[-1]) + 1.0) for it in histories)
    cpu, markers = cpu_use(histories), _markers(histories[0], len(partitions))
    return GroupFacts(histories[0].group, partitions, spans, cpu, spans[0][0], markers)
