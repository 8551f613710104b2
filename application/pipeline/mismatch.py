"""How far a site's replay of some stretches lies from what they recorded."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from aepo.application.arrays import Floats, Ints
from aepo.application.pipeline.mishaps import mishaps
from aepo.application.pipeline.simulation import Load, Simulator
from aepo.application.pipeline.timeline import Timeline
from aepo.domain.pipeline.group.membership import Event
from aepo.domain.pipeline.site import Site, seconds_a_message

_POINT_SECONDS, _CHANGE_POINTS = 6.0, 3
# How one run differs from another: standard deviations of logarithms, and a share of a row.
_SPEED_LUCK, _REBALANCE_LUCK, _TIMING_LUCK = 0.007, 0.25, 0.2


class _Stretch:
    def __init__(self, timeline: Timeline, site: Site) -> None:
        self.load, sizes = recorded_load(timeline, site), timeline.sizes
        self.seconds = np.rint(timeline.rows).astype(np.int64).clip(1) - 1
        self._changes = np.flatnonzero(sizes[1:] != sizes[:-1]) + 1
        self.sizes, self._spacing = sizes[np.append(0, self._changes)], timeline.spacing

    def changes(self, delays: Floats, random: np.random.Generator) -> Ints:
        """For each run. A change came at some time between two rows."""
        luck = random.normal(0, _TIMING_LUCK * self._spacing, (len(delays), len(self._changes)))
        return np.sort(np.rint(self._changes + delays[:, None] + luck).astype(np.int64).clip(1))


class Mismatch:
    """Three errors for each point in time: in the change of lag, in the lag, and in the wait.

    The first tells speeds and pauses apart. The second keeps small errors from adding up. The
    third tells how members take their partitions, and counts only where it was measured.

    Nobody knows when a batch ends or a commit is due, so each run has its own luck.
    """

    def __init__(self, parts: Sequence[Timeline], site: Site, simulator: Simulator) -> None:
        """The site need only be roughly right."""
        self.parts, self._simulator = parts, simulator
        self._stretches = [_Stretch(part, site) for part in parts]
        rate = sum(part.produced.sum() for part in parts) / sum(part.rows[-1] for part in parts)
        firsts, before, spans, rows, points = [], [], [], 0, 0
        for part in parts:
            step = max(1, round(_POINT_SECONDS / part.spacing))
            firsts.append(own := rows + np.arange(0, len(part.rows), step))
            before.append(points + np.maximum(np.arange(len(own)) - _CHANGE_POINTS, 0))
            spans.append(np.full(len(own), _CHANGE_POINTS * step * part.spacing))
            rows, points = rows + len(part.rows), points + len(own)
        self._firsts, self._before, self._span = map(np.concatenate, (firsts, before, spans))
        self._counts = np.diff(self._firsts, append=rows)
        self._lags = self._at_points(np.concatenate([part.history.lag for part in parts]))
        self._waits = self._at_points(np.concatenate([_measured_waits(part) for part in parts]))
        # What passes in the time that a change spans. It makes every error a plain number.
        self._passing = max(rate, 1e-9) * self._span

    @property
    def sees_waits(self) -> bool:
        return bool(np.isfinite(self._waits).any())

    def _at_points(self, at_rows: Floats) -> Floats:
        return np.asarray(np.add.reduceat(at_rows, self._firsts, axis=-1) / self._counts)

    def replayed(self, sites: Sequence[Site], delays: Floats, seed: int = 0) -> list[Floats]:
        """Each part's `Simulator.replays` at its rows, with changes of size so much later."""
        random, count = np.random.default_rng([4, seed]), len(sites)
        phases = ((random.permutation(count) + 0.5) / count).tolist()
        factors = np.exp(random.normal(0, (_SPEED_LUCK, _REBALANCE_LUCK), (count, 2))).tolist()
        lucky = [
            it._replace(phase=phase, concurrency=it.concurrency * a, rebalance=it.rebalance * b)
            for it, phase, (a, b) in zip(sites, phases, factors, strict=True)
        ]
        played = []
        for it in self._stretches:
            changes = it.changes(delays, random)
            played.append(self._simulator.replays(lucky, it.load, it.sizes, changes, it.seconds))
            played[-1][:, 0, 0] = it.load.first_lag
        return played

    def errors(self, sites: Sequence[Site], delays: Floats, seed: int = 0) -> Floats:
        """By site, kind and point. A wild error counts for little more than a large one."""
        played = self._at_points(np.concatenate(self.replayed(sites, delays, seed), axis=2))
        error, floor = played[:, 0] - self._lags, self._span / 2
        kinds = (
            np.arcsinh((error - error[:, self._before]) / self._passing),
            np.log1p(error / (self._passing + self._lags)),
            np.nan_to_num(np.log((played[:, 1] + floor) / (self._waits + floor))),
        )
        return np.stack(kinds, axis=1)


def miss_of(errors: Floats) -> float:
    """How badly some runs foretell the recording: a continuous ranked probability score.

    Unlike a plain error, it doesn't favour a smooth form over one that has batches, though never
    at quite the right moment. It is the geometric mean over the kinds of error.
    """
    errors, count = np.sort(errors, axis=0), len(errors)
    spread = np.tensordot(2 * np.arange(count) - count + 1, errors, 1) / (count * (count - 1))
    scores = (np.abs(errors).mean(axis=0) - spread).mean(axis=1)
    return float(np.exp(np.log(scores[errors.any(axis=(0, 2))] + 0.001).mean()))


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
