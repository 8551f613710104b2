"""What Prometheus scraped of a group, or would have scraped under a runbook."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from aepo.application.arrays import Floats
from aepo.application.pipeline.simulation import Trace
from aepo.application.recordings.history import History
from aepo.application.recordings.selection import group_in
from aepo.application.recordings.stream.snapshot import Snapshot
from aepo.application.recordings.waits import waits_of
from aepo.domain.pipeline import exporters
from aepo.domain.pipeline.exporters import FIRST_OFFSET, GroupNames, Source
from aepo.domain.promql.machine.program import ABSENT

SCRAPE_SECONDS = 15
_GAP_ROWS = 5


@dataclass(frozen=True, kw_only=True)
class Scrapes:
    """Each array has a row for each scrape, and NaN where a series wasn't there."""

    names: GroupNames
    times: Floats
    """Seconds since 1970."""
    ends: Floats
    """A column for each partition. So has `commits`."""
    commits: Floats
    members: Floats
    pods: Floats
    ready_pods: Floats
    by_partition: bool = True
    """False if totals were spread over the partitions."""

    @cached_property
    def spacing(self) -> float:
        return float(np.median(np.diff(self.times))) if len(self.times) > 1 else SCRAPE_SECONDS

    @cached_property
    def _waits(self) -> Floats:
        waits = waits_of(self.times, self.ends, self.commits)
        return np.where(np.isnan(self.commits), np.nan, waits)

    def samples(self, sources: Sequence[Source]) -> Floats:
        samples = np.empty((len(self.times), len(sources)))
        for column, source in enumerate(sources):
            samples[:, column] = self._series(source)
        samples[np.isnan(samples)] = ABSENT
        return samples

    def _series(self, source: Source) -> Floats:
        measure, span = source.measure, slice(source.first, source.last)
        if measure >= exporters.MEMBERS:
            return (self.members, self.pods, self.ready_pods)[measure - exporters.MEMBERS]
        ends, commits = self.ends[:, span], self.commits[:, span]
        if measure == exporters.PARTITIONS:
            return np.asarray(np.isfinite(ends).sum(axis=1), np.float64)
        if measure == exporters.WAIT:
            values = self._waits[:, span]
        else:
            offsets = {exporters.END: ends, exporters.COMMITTED: commits}
            values = offsets[measure] if measure in offsets else np.maximum(ends - commits, 0.0)
        largest = np.asarray(np.fmax.reduce(values, axis=1))
        if measure in (exporters.WAIT, exporters.MAX_LAG):
            return largest
        return np.where(np.isnan(largest), np.nan, np.nansum(values, axis=1))

    @cached_property
    def filled_in(self) -> "Scrapes":
        """With a scrape every 15 s: offsets rise evenly between two rows, and gaps stay."""
        times = np.arange(self.times[0], self.times[-1] + 1e-6, SCRAPE_SECONDS)
        row = np.minimum(np.searchsorted(self.times, times, "right") - 1, len(self.times) - 2)
        since, width = times - self.times[row], np.diff(self.times)[row]
        kept = (width <= _GAP_ROWS * self.spacing) | (since == 0)
        row, part = row[kept], (since / width)[kept, None]
        return replace(
            self,
            times=times[kept],
            ends=self.ends[row] + part * (self.ends[row + 1] - self.ends[row]),
            commits=self.commits[row] + part * (self.commits[row + 1] - self.commits[row]),
            members=self.members[row],
            pods=self.pods[row],
            ready_pods=self.ready_pods[row],
        )


def _names(history: History, partitions: int) -> GroupNames:
    known = history.topic_partitions
    if len(known) != partitions:
        topics = {topic or "" for topic, _ in known} or {history.series.get("topic", "")}
        topic = topics.pop() if len(topics) == 1 else ""
        return GroupNames(history.group, [(topic, it) for it in range(partitions)], history.series)
    return GroupNames(
        history.group, [(topic or "", number) for topic, number in known], history.series
    )


def _spread(total: Floats, history: History) -> Floats:
    count = len(history.topic_partitions) or history.partitions or 1
    return np.outer(total, np.full(count, 1 / count) if history.shares is None else history.shares)


def recorded(history: History) -> Scrapes:
    ends, commits = history.ends, history.commits
    if ends is None or commits is None:
        ends = FIRST_OFFSET + _spread(history.produced, history)
        # From the counts, so that a commit that stands still is exactly the same.
        commits = FIRST_OFFSET + _spread(np.round(history.produced - history.lag, 3), history)
    ready = history.consumers if history.replicas is None else history.replicas
    return Scrapes(
        names=_names(history, ends.shape[1]),
        times=history.times,
        ends=ends,
        commits=commits,
        members=history.consumers if history.members is None else history.members,
        pods=ready if history.desired_replicas is None else history.desired_replicas,
        ready_pods=ready,
        by_partition=history.ends is not None,
    )


def simulated(history: History, trace: Trace) -> Scrapes:
    """Of a trace that has its partitions' offsets every `SCRAPE_SECONDS`, or only totals."""
    seconds = np.arange(0, len(trace.lag) + 1, SCRAPE_SECONDS)[: len(trace.ends) or None]
    ended, ends, commits = np.maximum(seconds - 1, 0), trace.ends, trace.commits
    if not len(ends):
        ends = _spread(trace.produced[ended], history)
        commits = _spread((trace.produced - trace.lag)[ended], history)
    pods = trace.consumers[ended].astype(np.float64)
    return Scrapes(
        names=_names(history, ends.shape[1]),
        times=history.times[0] + seconds,
        # The model's messages are a fluid, and an exporter's are whole.
        ends=FIRST_OFFSET + np.floor(ends[: len(seconds)] + 1e-6),
        commits=FIRST_OFFSET + np.floor(commits[: len(seconds)] + 1e-6),
        members=trace.members[ended].astype(np.float64),
        pods=pods,
        ready_pods=pods,
        by_partition=bool(len(trace.ends)),
    )


def streamed(snapshots: Sequence[Snapshot], labels: Mapping[str, str]) -> Scrapes:
    """A partition that had no reading is missing, though the snapshot carries it on."""
    names = sorted({it.name for snapshot in snapshots for it in snapshot.by_partition}, key=str)
    count, places = (
        len(names) or snapshots[-1].partitions or 1,
        {it: at for at, it in enumerate(names)},
    )
    offsets, sizes = np.full((2, len(snapshots), count), np.nan), []
    for row, it in enumerate(snapshots):
        for partition in it.by_partition:
            if not partition.silent_s:
                offsets[:, row, places[partition.name]] = partition.end, partition.commit
        if not names and it.produced is not None and it.lag is not None:
            totals = np.array([[it.produced], [round(it.produced - it.lag, 3)]])
            offsets[:, row] = FIRST_OFFSET + totals / count
        members = it.consumers if it.members is None else it.members
        ready = it.consumers if it.replicas is None else it.replicas
        sizes.append(
            (members, ready if it.desired_replicas is None else it.desired_replicas, ready)
        )
    partitions = [(topic or "", number) for topic, number in names] or [
        ("", it) for it in range(count)
    ]
    columns = np.array(sizes, np.float64).T
    return Scrapes(
        names=GroupNames(group_in(labels), partitions, labels),
        times=np.array([it.time for it in snapshots]),
        ends=offsets[0],
        commits=offsets[1],
        members=columns[0],
        pods=columns[1],
        ready_pods=columns[2],
        by_partition=bool(names),
    )
