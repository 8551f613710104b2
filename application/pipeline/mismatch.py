"""How far a site's replay of some stretches lies from what they recorded."""

from collections.abc import Sequence

import numpy as np

from aepo.application.arrays import Bools, Floats, Ints
from aepo.application.pipeline.simulation import Simulator
from aepo.application.pipeline.timeline import Timeline
from aepo.domain.pipeline.site import Site

_CHANGE_SECONDS, _CHANGE_ROWS = 8.0, 4
_BLOCKS = 16
# Each kind of change has noise of its own: no two rebalances are alike, while speed is steady.
_CALM, _BACKLOGGED, _RESCALING = range(3)
_LEAST_NOISE = 0.02


class Mismatch:
    """Two errors for each few rows: in how much the lag changed, and in where it stood.

    The first tells speeds and pauses apart. The second keeps small errors from adding up.
    """

    def __init__(self, parts: Sequence[Timeline], downstream: float, simulator: Simulator) -> None:
        self.parts, self._simulator = parts, simulator
        self._loads = [part.load(downstream) for part in parts]
        rate = sum(part.produced.sum() for part in parts) / sum(part.rows[-1] for part in parts)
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
        # What passes in the time that a change spans. It makes every error a plain number.
        self._passing = max(rate, 1e-9) * np.concatenate(overlaps)
        self._level = self._passing + self._recorded[self._now]
        self._kinds = self._kinds_of_change()
        self._noise = np.ones((2, len(self._now)))

    def _kinds_of_change(self) -> Ints:
        def lately(marks: Sequence[Bools], rows: int) -> Bools:
            count = np.cumsum(np.concatenate([np.append(False, each) for each in marks]))
            return np.asarray(count[self._now] > count[np.maximum(self._before - rows, 0)])

        rescaled = lately([np.diff(part.row_sizes) != 0 for part in self.parts], _CHANGE_ROWS // 2)
        backlogged = lately([part.backlogged for part in self.parts], 0)
        return np.where(rescaled, _RESCALING, np.where(backlogged, _BACKLOGGED, _CALM))

    def lags(self, site: Site) -> list[Floats]:
        """At each part's rows."""
        return [
            part.at_rows(load.first_lag, self._simulator.replay(site, load, part.sizes).lag)
            for part, load in zip(self.parts, self._loads, strict=True)
        ]

    def _errors(self, site: Site) -> Floats:
        error = np.concatenate(self.lags(site)) - self._recorded
        now = error[self._now]
        return np.stack([(now - error[self._before]) / self._passing, np.log1p(now / self._level)])

    def calibrate(self, site: Site | None) -> None:
        """Takes this site's errors as the size of the noise. Without one, it is taken as large."""
        if site is None:
            self._noise[:] = 0.2
            return
        changes, levels = self._errors(site) ** 2
        # One error of the overall size is added to each kind, in case it has only a few.
        sums = np.bincount(self._kinds, changes) + changes.mean()
        self._noise[0] = np.sqrt(sums / (np.bincount(self._kinds) + 1))[self._kinds]
        self._noise[1] = np.sqrt(levels.mean())
        self._noise = np.maximum(self._noise, _LEAST_NOISE)

    def typical_error(self, site: Site) -> float:
        """The root mean square of the errors in the change of lag."""
        return float(np.sqrt(np.mean(self._errors(site)[0] ** 2)))

    def __call__(self, site: Site) -> Floats:
        """In standard deviations. Wild errors count for less, and so do overlapping ones."""
        errors = self._errors(site) / self._noise
        tamed = errors / (1.0 + (errors / 2.0) ** 2) ** 0.25
        # A rare long rebalance is part of what rebalances cost.
        tamed[0] = np.where(self._kinds == _RESCALING, errors[0], tamed[0])
        return np.asarray(tamed.ravel() * 0.7)

    def resampled(self, random: np.random.Generator) -> Floats:
        """A weight for each error, as if other minutes had been recorded: a block bootstrap."""
        count = len(self._now)
        blocks = (np.arange(count) + random.integers(count)) % count * _BLOCKS // count
        weights = random.exponential(size=_BLOCKS)
        return np.tile(np.sqrt(weights / weights.mean())[blocks], 2)
