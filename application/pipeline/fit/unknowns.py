"""The numbers that a fit searches for, and what is believed of them before any recording.

Each is a score: how many standard deviations it lies from the middle of that belief. The beliefs
are wide, and none is in messages, so a site a thousand times larger is fitted alike.
"""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np

from aepo.application.arrays import Floats
from aepo.application.pipeline.fitted_site import Draw
from aepo.application.pipeline.settings import PROTOCOL, Settings, site_fields
from aepo.domain.pipeline.site import Site

MAX_HEATS = 64
_ALL_BUT_EVEN, _BESIDE_A_BUSY_ONE = 0.03, 0.15


class Score(IntEnum):
    """Places in an array of scores. Each partition's heat follows them."""

    SPEED = 0
    CROWDING = 1
    COHERENCE = 2
    REBALANCE = 3
    STAGGER = 4
    DELAY = 5
    DOWNSTREAM_ODDS = 6
    UNEVENNESS = 7


CONTENTION = (Score.CROWDING, Score.COHERENCE)

# The middle of each belief, and the factor that one standard deviation makes.
_MIDDLES, FACTORS = np.array(
    [
        (1.0, 2.0),  # A member's speed among `members`, over the best that was recorded.
        (0.002, 5.0),  # As a share of a lone consumer's time for a message.
        (0.00003, 8.0),  # The same.
        (3.0, 2.5),  # Seconds.
        (0.2, 2.0),
        (1.0, 1.0),  # `delay` reads it.
        (3.0, 2.5),  # The call's time over the rest of the work's.
        (0.1, 4.0),  # The standard deviation of the logarithms of the partitions' shares.
    ]
).T


@dataclass(frozen=True, kw_only=True)
class Unknowns:
    partitions: int
    shares: tuple[float, ...] | None
    topics: tuple[int, ...] = ()
    settings: Settings
    speed: float
    """The most messages a second that a member was seen to handle, among so many `members`."""
    members: float
    fewest_and_most: tuple[float, float]
    """The members that were recorded."""
    longest_delay: float
    downstream: float
    commit_interval: float
    concurrency: float | None
    several_sizes: bool = False
    """Whether the group had a backlog at more than one."""
    even: bool = False
    """Whether the partitions' shares are taken to be all but even."""
    busy_partition: int | None = None
    """Where only totals are known: the one whose share the unevenness is sought for."""
    unseen: tuple[Score, ...] = ()
    """Those that the recording can't show. They stay at the belief, lest they explain noise."""

    @property
    def count(self) -> int:
        return len(Score) + (0 if self.shares else min(self.partitions, MAX_HEATS))

    def draw(self, scores: Floats) -> Draw:
        numbers, logarithms = self._numbers(scores)
        spread = float(np.ptp(logarithms)) if len(logarithms) else 0.0
        heat = (logarithms - logarithms.min()) / spread if spread else logarithms[:0]
        return Draw(numbers | {"skew": float(np.exp(spread))}, tuple(heat.tolist()))

    def site(self, scores: Floats) -> Site:
        numbers, logarithms = self._numbers(scores)
        shares = self.shares
        if shares is None:
            weights = np.resize(np.exp(logarithms), self.partitions)
            shares = tuple((weights / weights.sum()).tolist())
        fields: dict[str, Any] = {**self._fields, **numbers}
        return Site(shares, topics=self.topics, **fields)

    def slowdowns(self, contention: Floats) -> Floats:
        """For rows of those two scores: up to `members` and beyond, in the speed's units."""
        own = list(CONTENTION)
        crowding, coherence = (_MIDDLES[own] * FACTORS[own] ** contention).T[..., None]
        fewest, most = self.fewest_and_most
        members = np.array(
            [min(fewest, self.members - 1), self.members, max(most, self.members + 1)]
        )
        others = np.maximum(members - 1, 0)
        times = 1 + others * (crowding + coherence * (others + 1))
        return np.asarray(np.diff(np.log(times)) / np.log(FACTORS[Score.SPEED]))

    def effects(self, scores: Floats) -> Floats:
        """Rows of scores, with contention as its slowdowns. A replay's errors follow these."""
        effects = scores.copy()
        effects[:, CONTENTION] = self.slowdowns(scores[:, CONTENTION])
        return effects

    def sites(self, scores: Floats) -> list[Site]:
        return [self.site(row) for row in scores]

    def delays(self, scores: Floats) -> Floats:
        """How much later than halfway between two rows the size changed.

        An autoscaler keeps step with the scrapes, so that is much the same each time.
        """
        return self.longest_delay * np.tanh(0.6 * scores[:, Score.DELAY])

    @cached_property
    def _fields(self) -> dict[str, Any]:
        return site_fields(str(self.settings[PROTOCOL]), self.settings)

    def _numbers(self, scores: Floats) -> tuple[dict[str, float], Floats]:
        values = (_MIDDLES * FACTORS ** scores[: len(Score)].clip(-8, 8)).tolist()
        speed, crowding, coherence, rebalance, stagger, _, odds, unevenness = values
        others, polling = (
            max(self.members - 1, 0),
            self._fields["poll"] / self._fields["max_poll_records"],
        )
        each = 1 / (speed * self.speed)
        speed = (1 + others * (crowding + coherence * (others + 1))) / max(
            each - polling, each / 20
        )
        if self.even:
            unevenness = _ALL_BUT_EVEN
        if self.concurrency is None and self.downstream:
            alone = self.downstream * (1.0 + 1.0 / odds)
        else:
            alone = max((self.concurrency or 1.0) / speed, self.downstream * 1.001)
        numbers = {
            "concurrency": self.concurrency or (speed * alone if self.downstream else 1.0),
            "downstream": self.downstream,
            "own": alone - self.downstream,
            "crowding": crowding * alone,
            "coherence": coherence * alone,
            "rebalance": rebalance,
            "stagger": stagger,
            "commit_interval": self.commit_interval,
        }
        heats = scores[len(Score) :]
        if self.busy_partition is not None:
            heats = _BESIDE_A_BUSY_ONE * heats + 2.0 * (
                np.arange(len(heats)) == self.busy_partition
            )
        return numbers, (unevenness * heats).clip(-5, 5)
