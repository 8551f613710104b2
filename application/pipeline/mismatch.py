"""How far a site's replay of some stretches lies from what they recorded."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from aepo.application.arrays import Bools, Floats, Ints
from aepo.application.pipeline.mishaps import mishaps
from aepo.application.pipeline.simulation import Load, Simulator
from aepo.application.pipeline.timeline import Timeline
from aepo.domain.pipeline.group.membership import Event
from aepo.domain.pipeline.site import Site, at_speed, seconds_a_message

_CHANGE_SECONDS, _CHANGE_ROWS = 8.0, 4
_BLOCKS = 16
# Each kind of change has noise of its own: no two rebalances are alike, while speed is steady.
_CALM, _BACKLOGGED, _RESCALING = range(3)
_LEAST_NOISE = 0.02
_MOST_RUNS, _PARTITION_SECONDS, _SPEED_LUCK = 6, 200_000, 0.005


class Mismatch:
    """Three errors for each few rows: in the change of lag, in the lag, and in the longest wait.

    The first tells speeds and pauses apart. The second keeps small errors from adding up. The
    third tells how members take their partitions, and counts only where it was measured.
    """

    def __init__(self, parts: Sequence[Timeline], site: Site, simulator: Simulator) -> None:
        """The site need only be roughly right."""
        self.parts, self._simulator = parts, simulator
        self._loads = [recorded_load(part, site) for part in parts]
        rate = sum(part.produced.sum() for part in parts) / sum(part.rows[-1] for part in parts)
        work = sum(part.rows[-1] for part in parts) * max(len(site.shares), 12)
        self._runs = int(np.clip(_PARTITION_SECONDS // work, 1, _MOST_RUNS))
        self._luck = parts[0].spacing / 6
        now, before, overlaps, offset = [], [], [], 0
        for part in parts:
            rows = len(part.rows)
            width = min(max(_CHANGE_ROWS, round(_CHANGE_SECONDS / part.spacing)), rows - 1)
            ends = np.arange(rows - 1, 0, -max(1, width // 2))[::-1]
            now.append(offset + ends)
            before.append(offset + np.maximum(ends - width, 0))
            overlaps.append(np.full(len(ends), width * part.spacing))
            offset += rows
        self._now, self._before = np.concatenate(now), np.concatenate(before)
        self._recorded = np.concatenate([part.history.lag for part in parts])
        self._seconds = [np.rint(part.rows).astype(np.int64).clip(1) - 1 for part in parts]
        self._span = np.concatenate(overlaps)
        self._waits = self._longest(np.concatenate([_measured_waits(part) for part in parts]))
        # What passes in the time that a change spans. It makes every error a plain number.
        self._passing = max(rate, 1e-9) * self._span
        self._level = self._passing + self._recorded[self._now]
        self._kinds = self._kinds_of_change()
        self._noise = np.ones((3, len(self._now)))

    @property
    def sees_waits(self) -> bool:
        return bool(np.isfinite(self._waits).any())

    def _longest(self, waits: Floats) -> Floats:
        return np.fmax.reduceat(waits, np.append(0, self._now[:-1] + 1))

    def _kinds_of_change(self) -> Ints:
        def lately(marks: Sequence[Bools], rows: int) -> Bools:
            count = np.cumsum(np.concatenate([np.append(False, each) for each in marks]))
            return np.asarray(count[self._now] > count[np.maximum(self._before - rows, 0)])

        rescaled = lately([np.diff(part.row_sizes) != 0 for part in self.parts], _CHANGE_ROWS // 2)
        backlogged = lately([part.backlogged for part in self.parts], 0)
        return np.where(rescaled, _RESCALING, np.where(backlogged, _BACKLOGGED, _CALM))

    def replayed(self, site: Site, delay: float = 0.0) -> tuple[list[Floats], Floats]:
        """The lags at each part's rows, and the waits at all of them, with later changes of size.

        Each is the mean of a few runs, since nobody knows when a batch ends or a commit is due.
        """
        lags, waits = [], []
        places = ((np.arange(self._runs) + 0.5) / self._runs).tolist()
        speeds = 1 + _SPEED_LUCK * (2 * np.array(places[::2] + places[1::2]) - 1)
        lucks = [
            (at_speed(site._replace(phase=place), speed), 0.5 + self._luck * (2 * place - 1))
            for place, speed in zip(places, speeds.tolist(), strict=True)
        ]
        for part, load, seconds in zip(self.parts, self._loads, self._seconds, strict=True):
            runs = [
                self._simulator.replay(each, load, _later(part.sizes, math.floor(delay + shift)))
                for each, shift in lucks
            ]
            lags.append(np.mean([run.lag[seconds] for run in runs], axis=0))
            waits.append(np.mean([run.wait[seconds] for run in runs], axis=0))
            lags[-1][0] = load.first_lag
        return lags, np.concatenate(waits)

    def errors(self, site: Site, delay: float = 0.0) -> Floats:
        lags, waits = self.replayed(site, delay)
        error = np.concatenate(lags) - self._recorded
        now = error[self._now]
        waited = np.log((self._longest(waits) + self._span / 2) / (self._waits + self._span / 2))
        changes = (now - error[self._before]) / self._passing
        return np.stack([changes, np.log1p(now / self._level), np.nan_to_num(waited)])

    def calibrate(self, errors: Floats | None) -> None:
        """Takes these errors as the size of the noise. Without any, it is taken as large."""
        if errors is None:
            self._noise[:] = 0.2
            return
        # One error of the overall size is added to each kind, in case it has only a few.
        for noise, squares in zip(self._noise, errors**2, strict=True):
            sums = np.bincount(self._kinds, squares) + squares.mean()
            noise[:] = np.sqrt(sums / (np.bincount(self._kinds) + 1))[self._kinds]
        self._noise = np.maximum(self._noise, _LEAST_NOISE)

    def scaled(self, errors: Floats) -> Floats:
        """In standard deviations. Wild errors count for less, and so do overlapping ones."""
        errors = errors / self._noise
        tamed = errors / (1.0 + (errors / 2.0) ** 2) ** 0.25
        # A rare long rebalance is part of what rebalances cost.
        tamed[0] = np.where(self._kinds == _RESCALING, errors[0], tamed[0])
        return np.asarray(tamed.ravel() * 0.6)

    def resampled(self, random: np.random.Generator) -> Floats:
        """A weight for each error, as if other minutes had been recorded: a block bootstrap."""
        count = len(self._now)
        blocks = (np.arange(count) + random.integers(count)) % count * _BLOCKS // count
        weights = random.exponential(size=_BLOCKS)
        return np.tile(np.sqrt(weights / weights.mean())[blocks], 3)


def recorded_load(timeline: Timeline, site: Site) -> Load:
    """What was let in, and what befell the group."""
    events = mishaps(
        timeline, site.max_poll_records * seconds_a_message(site, 1.0, site.downstream)
    )
    partitions = len(site.shares)
    known = (events[:, 1] > Event.FREE) | (events[:, 2] < partitions)
    return replace(timeline.load(site.downstream, partitions), events=events[known])


def _measured_waits(timeline: Timeline) -> Floats:
    return timeline.history.wait if timeline.history.wait_is_estimate else timeline.waits


def _later(sizes: Ints, seconds: int) -> Ints:
    return sizes[(np.arange(len(sizes)) - seconds).clip(0, len(sizes) - 1)] if seconds else sizes
