"""A recording on the model's clock: a value for each second, whatever the rows' spacing."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from aepo.application.arrays import Bools, Floats, Ints
from aepo.application.pipeline.simulation import Load
from aepo.application.recordings.history import History
from aepo.domain.errors import InvalidInputError

MAX_DAYS = 62
_GAP_ROWS, _GAP_SECONDS = 5, 60.0
# A group that keeps up still shows the wait between its commits. A backlog is well above that.
_LEAST_BACKLOG_SECONDS, _LONGEST_CALM_SECONDS, _TIMES_CALM = 2.0, 5.0, 3.0


def waits(times: Floats, produced: Floats, lag: Floats, first_rate: float) -> Floats:
    """How long before each time the produced count, 0 at time 0, stood at the consumed count."""
    consumed = produced - lag
    then = np.interp(consumed, np.append(0.0, produced), np.append(0.0, times))
    if first_rate > 0:
        then += np.minimum(consumed, 0.0) / first_rate
    return np.where(consumed < produced, times - then, 0.0)


def spans(holds: Bools) -> list[tuple[int, int]]:
    """Where each run of true values starts, and the place after its last."""
    edges = np.flatnonzero(np.diff(holds, prepend=False, append=False))
    return list(zip(edges[::2].tolist(), edges[1::2].tolist(), strict=True))


@dataclass(frozen=True)
class Timeline:
    history: History

    def __post_init__(self) -> None:
        name, times = self.history.name, self.history.times
        if len(times) < 2 or times[-1] - times[0] < 1:
            raise InvalidInputError(f"{name} needs at least two rows, a second or more apart")
        if times[-1] - times[0] > MAX_DAYS * 86_400:
            raise InvalidInputError(f"{name} spans more than {MAX_DAYS} days; use a part of it")

    def part(self, first: int, last: int) -> "Timeline":
        """The rows from `first` to `last`, both included."""
        whole, rows = self.history, slice(first, last + 1)
        return Timeline(
            replace(
                whole,
                times=whole.times[rows],
                produced=whole.produced[rows] - whole.produced[first],
                lag=whole.lag[rows],
                shed=whole.shed[rows] - whole.shed[first],
                consumers=whole.consumers[rows],
                downstream=whole.downstream[rows],
                wait=whole.wait[rows],
            )
        )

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
        return self.each_second(self.history.produced + self.history.shed)

    @property
    def has_sizes(self) -> bool:
        return bool(np.isfinite(self.history.consumers).any())

    @cached_property
    def sizes(self) -> Ints:
        """The nearest recorded size, since a change came at some time between two rows."""
        known = np.isfinite(self.history.consumers)
        times, sizes = self.rows[known], np.rint(self.history.consumers[known]).astype(np.int64)
        return sizes[np.searchsorted((times[1:] + times[:-1]) / 2, self.clock[1:] - 0.5)]

    @cached_property
    def row_sizes(self) -> Ints:
        return self.sizes[np.minimum(self.rows.astype(np.int64), len(self.sizes) - 1)]

    @cached_property
    def downstream(self) -> Floats | None:
        known = np.isfinite(self.history.downstream)
        if not known.any():
            return None
        # A row tells of the calls just before it.
        times = self.rows[known] - min(self.spacing, 2.0) / 2
        return np.interp(self.clock[1:] - 0.5, times, self.history.downstream[known])

    def load(self, usual_downstream: float) -> Load:
        """What was let in. A site that knows no downstream time has no use for the recorded one."""
        downstream = self.downstream
        if downstream is None or not usual_downstream:
            downstream = np.full(len(self.produced), usual_downstream)
        return Load(self.produced, downstream, float(self.history.lag[0]))

    @cached_property
    def waits(self) -> Floats:
        return waits(self.rows, self.history.produced, self.history.lag, self.load(0.0).first_rate)

    @cached_property
    def backlogged(self) -> Bools:
        """For each pair of neighbouring rows, whether a real backlog stood at both."""
        calm = min(float(np.quantile(self.waits, 0.1)), _LONGEST_CALM_SECONDS)
        late = self.waits > max(_TIMES_CALM * calm, _LEAST_BACKLOG_SECONDS)
        both = late[1:] & late[:-1]
        both[self.gaps] = False
        return both

    @cached_property
    def size_held(self) -> Bools:
        """For each pair of rows, whether there were pods, and as many as in the pair before."""
        changed = np.diff(self.row_sizes) != 0
        changed[1:] |= changed[:-1].copy()
        return np.asarray(~changed & (self.row_sizes[1:] > 0))

    @cached_property
    def flat_out(self) -> Bools:
        """The backlogged pairs of rows that show a group's speed: its size held and it worked."""
        return np.asarray(self.backlogged & self.size_held & (np.diff(self.history.consumed) > 0))

    def peak_rate(self) -> float:
        """The most messages offered a second, over half a minute."""
        width = min(30, len(self.offered))
        total = np.append(0.0, np.cumsum(self.offered))
        return float((total[width:] - total[:-width]).max() / width)
