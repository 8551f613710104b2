"""The digest of its own past that a network is shown on the classic rail."""

from typing import ClassVar

import numpy as np

from aepo.application.arrays import Bools, Features, Ints
from aepo.application.rail.lag_model import LAG
from aepo.domain.environments.rail.decisions import Decision, Routing
from aepo.domain.environments.rail.kafka_queue import next_reliefs
from aepo.domain.environments.rail.scenario import Rules
from aepo.domain.environments.rail.settlement import next_backlog
from aepo.domain.environments.rail.signals import FULL_SCALE

_RULES = Rules()
_ROUTING = Decision._fields.index("infra_routing")
_SETTLEMENT = Decision._fields.index("settlement_policy")
_HORIZON = 100
_MOST_HALF_BACKLOGS = 20
_LAG_SMOOTHING = 0.5
# The manual's rules for what one's own decisions leave behind, as tables.
_RELIEFS = np.array(
    [
        [next_reliefs(queued, routing, _RULES.queue) for routing in Routing]
        for queued in range(_RULES.queue.max_reliefs + 1)
    ]
)
_HALF_BACKLOGS = np.array(
    [
        [2 * next_backlog(halves / 2, deferring, _RULES.settlement) for deferring in (False, True)]
        for halves in range(_MOST_HALF_BACKLOGS + 1)
    ],
    dtype=np.int64,
).clip(max=_MOST_HALF_BACKLOGS)


class RailRecall:
    """What an operator with a notepad knows: the time, the reliefs they queued, their backlog,
    how long they have held the breaker, and how the noisy lag has been moving."""

    name: ClassVar[str] = "rail"

    def __init__(self, copies: int) -> None:
        self._counts = np.zeros((4, copies), dtype=np.int64)
        self._lags = np.zeros((2, copies), dtype=np.float32)

    def inputs(self, features: Features, previous: Ints, fresh: Bools) -> Features:
        steps, reliefs, backlog, breaker = self._counts
        last_lag, smooth_lag = self._lags
        routing, lag = previous[:, _ROUTING], features[:, LAG]
        open_steps = _RULES.breaker.open_steps
        low = last_lag * FULL_SCALE.kafka_lag < _RULES.breaker.closes_below_lag
        held = (routing == Routing.CIRCUIT_BREAKER) & ~((breaker >= open_steps) & low)
        self._counts = ~fresh * np.array(
            [
                np.minimum(steps + 1, _HORIZON),
                _RELIEFS[reliefs, routing],
                _HALF_BACKLOGS[backlog, previous[:, _SETTLEMENT]],
                held * np.minimum(breaker + 1, open_steps),
            ]
        )
        smooth_lag = np.where(fresh, lag, smooth_lag + _LAG_SMOOTHING * (lag - smooth_lag))
        self._lags = np.array([lag, smooth_lag])
        steps, reliefs, backlog, breaker = self._counts
        angle = steps * (2 * np.pi / _HORIZON)
        notes = [*self._counts, np.sin(angle), np.cos(angle), lag - smooth_lag]
        notes += [reliefs > 0, breaker == open_steps]
        return np.concatenate([features, np.array(notes, dtype=np.float32).T], axis=1)
