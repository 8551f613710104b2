"""A recording on the model's clock: a value for each second, whatever the rows' spacing."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from aepo.application.arrays import Bools, Floats, Ints
from aepo.application.pipeline.pods import has_replicas, pods_in
from aepo.application.pipeline.simulation import Load
from aepo.application.recordings.history import History
from aepo.domain.errors import InvalidInputError

MAX_DAYS = 62
_GAP_ROWS, _GAP_SECONDS = 5, 60.0
USUAL_COMMIT_INTERVAL = 5.0
_MOST_CALM_LAG = 3.0
_LEAST_BACKLOG_SECONDS, _LEAST_BACKLOG_MESSAGES = 2.0, 8.0
_SHORTEST_PERIOD_SECONDS = 10.0
_LONGEST_JOIN_SECONDS = 45.0


def spans(holds: Bools) -> list[tuple[int, int]]:
    """Where each run of true values starts, and the place after its last."""
    edges = np.flatnonzero(np.diff(holds, prepend=False, append=False))
    return list(zip(edges[::2].tolist(), edges[1::2].tolist(), strict=True))


@dataclass(frozen=True)
class Timeline:
    history: History
    members_per_pod: int = 1
    lingering: float = 0.0
    """For how long a pod that has gone is still counted among the members."""

    def __post_init__(self) -> None:
        name, times = self.history.name, self.history.times
        if len(times) < 2 or times[-1] - times[0] < 1:
            raise InvalidInputError(f"{name} needs at least two rows, a second or more apart")
        if times[-1] - times[0] > MAX_DAYS * 86_400:
            raise InvalidInputError(f"{name} spans more than {MAX_DAYS} days; use a part of it")

    def part(self, first: int, last: int) -> "Timeline":
        """The rows from `first` to `last`, both included."""
        return replace(self, history=self.history.rows(first, last))

    @cached_property
    def rows(self) -> Floats:
        """Each row's seconds since the start."""
        return np.asarray(self.history.times - self.history.times[0])

    @cached_property
    def clock(self) -> Floats:
        """The start, and then the end of each second."""
        return np.arange(round(self.rows[-1]) + 1.0)

    @cached_property
    def spacing(self) -> float:
        return float(np.median(np.diff(self.rows)))

    @cached_property
    def gaps(self) -> Ints:
        """The rows that a long silence follows."""
        return np.flatnonzero(np.diff(self.rows) > max(_GAP_ROWS * self.spacing, _GAP_SECONDS))

    def each_second(self, counter: Floats) -> Floats:
        """A rate that is rising or falling keeps doing so between rows, whose counts stay exact."""
        widths = np.diff(self.rows)
        rates = np.diff(counter) / widths
        steps = np.diff(rates, prepend=rates[0], append=rates[-1])
        before, after = steps[:-1], steps[1:]
        # Van Leer's limiter: the rate never passes its neighbours', so it is never negative.
        agree = before * after > 0
        rises = np.where(agree, 2 * before * after / np.where(agree, before + after, 1.0), 0.0)
        row = np.minimum(np.searchsorted(self.rows, self.clock, "right") - 1, len(widths) - 1)
        part = np.minimum((self.clock - self.rows[row]) / widths[row], 1.0)
        gained = widths[row] * part * (rates[row] + rises[row] * (part - 1) / 2)
        return np.asarray(np.maximum(np.diff(counter[row] + gained), 0.0))

    def at_rows(self, first: float, each_second: Floats) -> Floats:
        return np.asarray(np.interp(self.rows, self.clock, np.append(first, each_second)))

    @cached_property
    def produced(self) -> Floats:
        return self.each_second(self.history.produced)

    @cached_property
    def offered(self) -> Floats:
        if not self.history.shed.any():
            return self.produced
        return self.each_second(self.history.produced + self.history.shed)

    @property
    def has_sizes(self) -> bool:
        return bool(np.isfinite(self.history.consumers).any())

    @cached_property
    def _pods(self) -> tuple[Ints, Ints]:
        return pods_in(self.history, self.members_per_pod)

    @property
    def row_sizes(self) -> Ints:
        """Pods, those that are down included."""
        return self._pods[0]

    @property
    def pods_down(self) -> Ints:
        return self._pods[1]

    @cached_property
    def joining_delay(self) -> float | None:
        """How much later the members show a new pod than the replicas do, if they are counted.

        Only the members are scraped with the offsets, and a pod may join well before it is ready.
        """
        members, sizes, rows = self.history.members, self.row_sizes, self.rows
        if not has_replicas(self.history):
            return 0.0
        if members is None:
            return None
        delays, reach = [], max(2, round(_LONGEST_JOIN_SECONDS / self.spacing))
        for rise in np.flatnonzero(np.diff(sizes) > 0)[:50].tolist():
            near = np.arange(max(rise - reach, 0), min(rise + reach + 2, len(rows)))
            there = members[near] >= sizes[rise + 1] * self.members_per_pod
            if len(joins := rows[near[1:][there[1:] & ~there[:-1]]] - rows[rise + 1]):
                delays.append(joins[np.abs(joins).argmin()])
        return float(np.median(delays)) if delays else None

    def _nearest(self, at_rows: Ints) -> Ints:
        """For each second, since a change came at some time between two rows."""
        middles = (self.rows[1:] + self.rows[:-1]) / 2 + (self.joining_delay or 0.0)
        between = np.ceil(middles - 0.5).clip(0, len(self.clock) - 1).astype(np.int64)
        return np.repeat(at_rows, np.diff(between, prepend=0, append=len(self.clock) - 1))

    @cached_property
    def sizes(self) -> Ints:
        sizes = self._nearest(self.row_sizes)
        if self.lingering and not has_replicas(self.history):
            ahead = min(round(self.lingering), len(sizes))
            for fall in np.flatnonzero(np.diff(sizes) < 0) + 1:
                gone = slice(max(fall - ahead, 1), fall)
                sizes[gone] = np.minimum(sizes[gone], sizes[fall])
        return sizes

    @cached_property
    def ready(self) -> Ints:
        """For each second, the pods that weren't down."""
        return self.sizes - self._nearest(self.pods_down)

    @cached_property
    def downstream(self) -> Floats | None:
        known = np.isfinite(self.history.downstream)
        if not known.any():
            return None
        # A row tells of the calls just before it.
        times = self.rows[known] - min(self.spacing, 2.0) / 2
        return np.interp(self.clock[1:] - 0.5, times, self.history.downstream[known])

    @cached_property
    def _shares(self) -> tuple[Floats, Floats]:
        """The partitions' shares in each period, and when the periods end."""
        assert self.history.ends is not None
        step = max(1, round(_SHORTEST_PERIOD_SECONDS / self.spacing))
        firsts = np.arange(0, len(self.rows) - 1, step)
        arrived = np.ascontiguousarray(np.fmax(np.diff(self.history.ends, axis=0), 0.0))
        arrived = np.add.reduceat(arrived, firsts) if step > 1 else arrived
        # Counts are spread smoothly, so even a period with no message may get a trace of one.
        arrived[~arrived.any(axis=1)] = 1.0
        arrived /= arrived.sum(axis=1, keepdims=True)
        return arrived, np.rint(self.rows[firsts[1:]])

    def load(self, usual_downstream: float, partitions: int | None = None) -> Load:
        """What was let in, by partition if the recording has that many.

        A site that knows no downstream time has no use for the recorded one.
        """
        history, downstream = self.history, self.downstream
        if downstream is None or not usual_downstream:
            downstream = np.full(len(self.produced), usual_downstream)
        load = Load(self.produced, downstream, float(history.lag[0]))
        if history.ends is None or history.commits is None or history.ends.shape[1] != partitions:
            return load
        assert self.partition_waits is not None
        shares, ends = self._shares
        lags, waits = np.fmax(history.ends[0] - history.commits[0], 0.0), self.partition_waits[0]
        return replace(load, shares=shares, share_ends=ends, first_lags=lags, first_waits=waits)

    @cached_property
    def waits(self) -> Floats:
        return self.history.waits

    @cached_property
    def partition_waits(self) -> Floats | None:
        return self.history.partition_waits()

    @cached_property
    def standing(self) -> Bools | None:
        """For each pair of rows and each partition: whether messages waited, with no commit."""
        commits, waits = self.history.commits, self.partition_waits
        if commits is None or waits is None:
            return None
        return np.asarray((commits[1:] == commits[:-1]) & (waits[1:] > 0))

    @cached_property
    def served_wait(self) -> Floats:
        """For each pair of rows, the longest wait at both in a partition that was being read."""
        commits, waits = self.history.commits, self.partition_waits
        if commits is None or waits is None:
            return np.minimum(self.waits[1:], self.waits[:-1])
        both = np.minimum(waits[1:], waits[:-1])
        return np.asarray((both * (commits[1:] > commits[:-1])).max(axis=1))

    @cached_property
    def commit_interval(self) -> float:
        """Between commits the lag climbs from nothing, so on average it is half an interval's."""
        seen, rates = (
            self.history.commit_interval or 0.0,
            np.gradient(self.history.produced, self.rows),
        )
        rare = seen + self.spacing if seen > 1.5 * self.spacing else 0.0
        calm = (self.waits <= max(rare, USUAL_COMMIT_INTERVAL + 1)) & (rates > 0)
        if np.count_nonzero(calm) < 3:
            return max(seen if rare else 0.0, USUAL_COMMIT_INTERVAL)
        # The first and last rows of each backlog pass for calm, so they are trimmed away.
        lag, rates = self.history.lag[calm], rates[calm]
        usual = lag <= _MOST_CALM_LAG * rates * np.median(lag / rates)
        usual |= np.count_nonzero(lag[usual]) < 3
        interval = 2 * float(lag[usual].sum() / rates[usual].sum())
        # Scrapes that keep step with Kafka's default see the same part of it each time.
        in_step = round(self.spacing) % USUAL_COMMIT_INTERVAL == 0 and not rare
        if in_step and interval > 2.0:
            return USUAL_COMMIT_INTERVAL
        return min(max(interval, rare - 1.5 * self.spacing), max(rare, 2 * USUAL_COMMIT_INTERVAL))

    @cached_property
    def calm_wait(self) -> float:
        """A group that keeps up still shows the wait between commits. A backlog is above this."""
        unseen = min(self.spacing, 1.5 * USUAL_COMMIT_INTERVAL)
        return max(_LEAST_BACKLOG_SECONDS, 1.5 * self.commit_interval, unseen)

    @cached_property
    def backlogged(self) -> Bools:
        """For each pair of neighbouring rows, whether a real backlog stood at both."""
        late = (self.waits > self.calm_wait) & (self.history.lag >= _LEAST_BACKLOG_MESSAGES)
        # In a quiet partition, a message that came since the last row may seem a whole row old.
        rates = np.gradient(self.history.produced, self.rows)
        late &= (self.waits > self.spacing) | (self.history.lag > self.calm_wait * rates)
        both = late[1:] & late[:-1]
        both[self.gaps] = False
        return both

    @cached_property
    def size_held(self) -> Bools:
        """For each pair of rows, whether there were pods, and as many as in the pair before."""
        changed = np.diff(self.row_sizes - self.pods_down) != 0
        changed[1:] |= changed[:-1].copy()
        return np.asarray(~changed & (self.row_sizes[1:] > 0))

    @cached_property
    def worked_behind(self) -> Bools:
        """The backlogged pairs of rows in which the group worked."""
        worked = (np.diff(self.history.consumed) > 0) & (self.served_wait > self.calm_wait)
        return np.asarray(self.backlogged & worked & (self.row_sizes[1:] > 0))

    @cached_property
    def flat_out(self) -> Bools:
        """Those of them that show a group's speed outright, because its size held."""
        return np.asarray(self.worked_behind & self.size_held)

    @cached_property
    def _half_minute_rates(self) -> Floats:
        width = min(30, len(self.offered))
        total = np.append(0.0, np.cumsum(self.offered))
        return np.asarray((total[width:] - total[:-width]) / width)

    def peak_rate(self) -> float:
        """The most messages offered a second, over half a minute."""
        return float(self._half_minute_rates.max())

    def largest_rise(self) -> float:
        """The most that this rate rose within a minute."""
        rates = self._half_minute_rates
        return float((rates[60:] - rates[:-60]).max(initial=0.0))
