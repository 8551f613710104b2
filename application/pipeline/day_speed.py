"""How fast the members were on the day under test, within what the site leaves open."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aepo.application.arrays import Floats
from aepo.application.pipeline.mismatch import Mismatch
from aepo.application.pipeline.simulation import Simulator
from aepo.application.pipeline.stretches import stretches
from aepo.application.pipeline.timeline import Timeline, spans
from aepo.domain.pipeline.site import Site, throughput

_SHORTEST_SECONDS = 60.0
_NOISE = 0.008
# Further off than so many standard deviations, the site is not this group's, and that must show.
_FURTHEST = 3.0


class DaySpeed(NamedTuple):
    pods: int
    """The size that showed it."""
    factor: float
    doubt_left: float
    """The share of the runs' spread in speed."""

    def applied(self, sites: Sequence[Site]) -> list[Site]:
        speeds = _speeds(sites, self.pods)
        factors = self.factor * np.exp((self.doubt_left - 1) * (speeds - speeds[0]))
        return [
            site._replace(concurrency=site.concurrency * factor)
            for site, factor in zip(sites, factors.tolist(), strict=True)
        ]


def _speeds(sites: Sequence[Site], pods: int) -> Floats:
    return np.log([throughput(it, pods, it.downstream) for it in sites])


def _falling_behind(part: Timeline) -> Floats:
    """What a group of one size commits while its backlog grows depends on little but its speed.

    Each pair of rows gets a weight. It is least at the ends, where one commit more or less is luck.
    """
    weights = np.zeros(len(part.flat_out))
    for first, last in spans(part.flat_out):
        rows = int(part.history.lag[first : last + 1].argmax())
        if part.rows[first + rows] - part.rows[first] >= _SHORTEST_SECONDS:
            places = (np.arange(rows) + 0.5) / rows
            weights[first : first + rows] = places * (1 - places)
    return weights


def day_speed(timeline: Timeline, sites: Sequence[Site], simulator: Simulator) -> DaySpeed | None:
    """`sites` are equally likely, and the first is the best."""
    if not _falling_behind(timeline).any():
        return None
    parts = [it for it in stretches([timeline], len(sites[0].shares)) if _falling_behind(it).any()]
    if not parts:
        return None
    played = Mismatch(parts, sites[0], simulator).replayed(sites, np.zeros(len(sites)))
    real, modelled, sizes = 0.0, np.zeros(len(sites)), []
    for part, runs in zip(parts, played, strict=True):
        weights = _falling_behind(part)
        real += float(np.diff(part.history.consumed) @ weights)
        modelled += np.diff(part.history.produced - runs[:, 0]) @ weights
        sizes += part.row_sizes[1:][weights > 0].tolist()
    pods = int(np.median(sizes))
    speeds, misses = _speeds(sites, pods), modelled / real - 1
    (of_speeds, of_both), (_, of_misses) = np.cov(speeds, misses)
    of_misses += _NOISE**2
    if of_both <= 0 or misses.mean() ** 2 > _FURTHEST**2 * of_misses:
        return None
    shown = speeds.mean() - misses.mean() * of_both / of_misses
    left = np.sqrt(1 - of_both**2 / (of_speeds * of_misses))
    return DaySpeed(pods, float(np.exp(shown - speeds[0])), float(left))
