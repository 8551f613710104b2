"""Turns a recording into windows of known arrivals, which any policy can be run against."""

from collections.abc import Iterator
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aepo.application.arrays import Bools, Floats
from aepo.application.backtest.ports import DEFAULT_WINDOW
from aepo.application.rail.backtest.bridging import Timeline, bridged, timeline_of
from aepo.application.rail.backtest.evidence import P99, P99Fit, p99_fit
from aepo.application.rail.lag_model import LAG
from aepo.application.rail.shadow.logged import logged_or_default
from aepo.application.recordings.readings.gap_filling import SystemMemory, fill_gaps
from aepo.application.recordings.readings.recording import Recording
from aepo.application.recordings.readings.site_units import SiteUnits
from aepo.domain.environments.rail.decisions import DECISION_BY_NUMBERS, Decision
from aepo.domain.environments.rail.priced import PRICED_RULES
from aepo.domain.environments.rail.recorded import NEUTRAL, arrivals_behind, gateway_at, replay_step
from aepo.domain.environments.rail.signals import Signals
from aepo.domain.environments.rail.state import Gateway
from aepo.domain.errors import InvalidInputError


class Window(NamedTuple):
    """Its steps are decided on the rows from `first` on. Each leads to the next row."""

    first: int
    steps: int
    opening: Gateway


class Recovered(NamedTuple):
    """Arrays go by the rows of the timeline."""

    recording: Recording
    timeline: Timeline
    signals: Floats
    """With holes filled. The lag is NaN where it is stale, and any other signal has a stand-in."""
    unknown: Bools
    """Which of the signals are stand-ins."""
    unscored: Bools
    """Those, and a p99 that the rules fail to reproduce: what no policy is judged by."""
    actions: NDArray[np.int8]
    """Logged, or else the default."""
    default: Decision | None
    arrivals: Floats
    """Between each row and the next, or NaN where no step is simulated."""
    windows: list[Window]
    longest_window: int
    p99_fit: P99Fit | None

    @property
    def stepped(self) -> Bools:
        return ~np.isnan(self.arrivals)

    @property
    def never_known(self) -> list[bool]:
        """By signal."""
        return [bool(column.all()) for column in self.unknown.T]

    @property
    def assumed(self) -> tuple[str, ...]:
        return tuple(compress(Signals._fields, self.never_known))

    @property
    def units(self) -> SiteUnits:
        return self.recording.expectations.units


def _filled(
    recording: Recording, default: Decision | None
) -> tuple[Floats, Bools, NDArray[np.int8]]:
    signals, actions = np.empty_like(recording.values), np.empty_like(recording.actions)
    memory, unknown, first = SystemMemory(), np.empty(signals.shape, np.bool_), 0
    stand_ins = NEUTRAL._replace(kafka_lag=np.nan)
    for readings in recording.batches():
        rows = slice(first, first := first + len(readings.ids))
        grouping = memory.group(None, len(readings.ids))
        filled = fill_gaps(readings, recording.expectations, NEUTRAL._asdict(), memory, grouping)
        unknown[rows] = filled.assumed | filled.stale
        signals[rows] = np.where(unknown[rows], stand_ins, filled.values)
        actions[rows] = logged_or_default(readings.actions, signals[rows], default)
    return signals, unknown, actions


def _stretches(has_step: Bools) -> Iterator[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(has_step, prepend=False, append=False)).tolist()
    return zip(edges[::2], edges[1::2], strict=True)


def recover(
    recording: Recording, default: Decision | None = None, longest_window: int = DEFAULT_WINDOW
) -> Recovered:
    timeline = timeline_of(recording)
    signals, unknown, actions = _filled(recording, default)
    order = timeline.readings
    signals, unknown, actions = signals[order], unknown[order], actions[order]
    fresh = ~unknown[:, LAG]
    has_step = fresh & np.append(fresh[1:], False) & ~timeline.gaps
    has_step[np.array(recording.episode_starts, np.int64) - 1] = False
    if not has_step.any():
        raise InvalidInputError(
            f"{recording.name} has no two fresh readings in a row, so there is no step to simulate"
        )

    measured = ~np.isnan(recording.values)[timeline.readings] & ~timeline.added[:, None] & ~unknown
    signals[:, LAG] = bridged(signals[:, LAG], measured[:, LAG], ~has_step)

    (arrivals, replayed_p99), windows = np.full((2, len(signals)), np.nan), []
    for start, stop in _stretches(has_step):
        gateway = gateway_at(Signals._make(signals[start].tolist()))
        for first, last in pairwise([*range(start, stop, longest_window), stop]):
            rows = list(map(Signals._make, signals[first : last + 1].tolist()))
            # What the operator had queued up carries over; the gauges are read afresh.
            gateway = gateway._replace(latency=rows[0].api_latency, p99=rows[0].rolling_p99)
            windows.append(Window(first, last - first, gateway))
            for step, numbers in enumerate(actions[first:last].tolist()):
                decision = DECISION_BY_NUMBERS[tuple(numbers)]
                came = arrivals_behind(rows[step + 1][LAG], gateway, decision, PRICED_RULES)
                gateway, _ = replay_step(gateway, rows[step], came, decision, PRICED_RULES)
                arrivals[first + step], replayed_p99[first + step + 1] = came, gateway.p99
    fit = p99_fit(np.where(measured[:, P99], signals[:, P99], np.nan), replayed_p99)
    unscored = unknown.copy()
    unscored[:, P99] |= fit is None or not fit.holds
    return Recovered(
        recording,
        timeline,
        signals,
        unknown,
        unscored,
        actions,
        default,
        arrivals,
        windows,
        longest_window,
        fit,
    )
