"""What the pipeline's networks are shown: the dashboard as ratios, and how it has just changed."""

from typing import Any, ClassVar

import numpy as np

from aepo.adapters.environments.switch.codec import FULL_SCALE
from aepo.application.arrays import Bools, Features, Ints
from aepo.domain.environments.switch.dashboard import Observation

_FULL_SCALE = np.array(FULL_SCALE, np.float32)
_SMALL = 0.05
_MOVES = np.array([1, 2, 3, 4, -1, -2, -3, -4], np.float32)[:, None]


def _useful(size: Features | float, partitions: Features | float) -> Features:
    """The logarithm of a group's speed, which its consumer with the most partitions sets."""
    speed: Features = -np.log(np.ceil(partitions / np.clip(size, 1, partitions)))
    return speed


class _Clocks:
    """How long a surge, a botnet and trouble at the bank have each been there, or been gone."""

    def __init__(self, copies: int) -> None:
        self._on, self._steps = np.zeros((3, copies), np.bool_), np.zeros((3, copies), np.float32)

    def read(self, seen: Any, fresh: Bools) -> Features:
        signs = [
            seen.load * (1 - seen.repeats) / 1.4,
            np.maximum(seen.risky_1m / 0.2, seen.fraud / 0.03),
            np.maximum(seen.slowdown / 1.5, seen.bank_errors / 0.08),
        ]
        on = np.array(signs) > np.where(self._on & ~fresh, 0.85, 1.0)
        self._on, self._steps = on, np.where((on != self._on) | fresh, 1, self._steps + 1)
        age = np.sqrt(np.minimum(self._steps, 100))
        return np.vstack([age * on, age * ~on])


class _Pace:
    """What the busiest consumer has been seen to get through: at best, and while it was behind."""

    def __init__(self, copies: int) -> None:
        self._lately, self._best, self._behind = np.zeros((3, copies), np.float32)

    def read(self, seen: Any, fresh: Bools) -> Features:
        usual = _useful(seen.usual_consumers, seen.partitions)
        work = np.log((0.2 + 0.8 * seen.slowdown) / (1 - 0.9 * seen.contention_1m)) + usual
        pace = np.log(seen.consumed + _SMALL) + work - _useful(seen.consumers, seen.partitions)
        self._lately = np.where(fresh, pace, 0.6 * self._lately + 0.4 * pace)
        # A stalled bank, or one that is gone round, says little about the consumers.
        telling = (seen.slowdown < 1.5) & (seen.resized_s > 15)
        best = np.where(telling, np.maximum(self._best - 0.002, self._lately), self._best)
        behind = self._behind + 0.25 * (pace - self._behind) * (telling & (seen.calm_s == 0))
        self._best, self._behind = np.where(fresh, pace, best), np.where(fresh, 0.4, behind)
        arriving = np.log(seen.load * (1 - seen.challenged_away) + _SMALL)
        needed = arriving + work - _useful(seen.asked, seen.partitions)
        return np.array([pace, needed, self._lately, self._best, self._behind])


class PipelineRecall:
    """No input depends on the site's rate or on its call's length, so a policy carries over."""

    name: ClassVar[str] = "pipeline-2"

    def __init__(self, copies: int) -> None:
        self._before: Features | None = None
        self._mean = np.empty(0, np.float32)
        self._clocks, self._pace = _Clocks(copies), _Pace(copies)

    def inputs(self, features: Features, previous: Ints, fresh: Bools) -> Features:
        seen = Observation._make(np.ascontiguousarray((features * _FULL_SCALE).T))
        wait, backlog = seen.wait_s / seen.patience_s, seen.backlog_s / seen.patience_s
        rates = np.array([seen.load, seen.produced, seen.consumed, seen.slowdown, seen.strain])
        shares = [seen.bank_errors, seen.risky, seen.challenged_away, seen.fraud, seen.repeats]
        moving = np.vstack(
            [
                np.log(rates + _SMALL),
                np.log(np.array([wait, backlog]) + _SMALL),
                np.sqrt(np.array([*shares, seen.contention])),
                [seen.admit, seen.verify_above / 100, seen.refuse_above / 100],
                [seen.challenge, seen.rail % 2, seen.rail // 2],
            ],
            dtype=np.float32,
        )
        if self._before is None:
            self._before = self._mean = moving
        before, mean = (np.where(fresh, moving, each) for each in (self._before, self._mean))
        self._before, self._mean = moving, mean + (moving - mean) * np.float32(0.2)

        asked, usual, partitions = seen.asked, seen.usual_consumers, seen.partitions
        speed = _useful(asked, partitions)
        sizes = np.vstack([asked + _MOVES, [2 * asked, (asked + 1) // 2, usual, seen.consumers]])
        slow = [seen.load_5m, seen.strain_limit, seen.shards, seen.shards_asked, seen.patience_s]
        ratios = [asked / usual, seen.consumers / asked, asked / partitions, usual / partitions]
        rows = [
            moving,
            moving - before,
            moving - mean,
            self._clocks.read(seen, fresh),
            self._pace.read(seen, fresh),
            _useful(sizes, partitions) - speed,
            np.log(np.array([*slow, *ratios]) + _SMALL),
            np.log(np.minimum(np.array([seen.calm_s, seen.resized_s]), 600) + 15),
            np.minimum(np.array([wait, backlog]), 2),
            [speed + np.log(partitions / asked), seen.neft_batch_in_s / 1800],
            [seen.retry == 1, seen.retry == 2, seen.retry == 3],
        ]
        return np.ascontiguousarray(np.vstack(rows, dtype=np.float32).T)
