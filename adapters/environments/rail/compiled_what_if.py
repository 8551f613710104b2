"""The what-if port: the domain's `what_if`, compiled, for thousands of readings at once."""

from typing import Any

import numpy as np

import aepo.domain.environments.rail
from aepo.adapters.simulation.numba.episode_compiler import episode_compiler
from aepo.adapters.simulation.numba.records import packer, reader, width
from aepo.application.arrays import Floats, Ints
from aepo.domain.environments.rail.decisions import Decision
from aepo.domain.environments.rail.recorded import what_if
from aepo.domain.environments.rail.scenario import Rules
from aepo.domain.environments.rail.signals import Signals

_SIGNALS, _DECISIONS = width(Signals), width(Decision)
_read_rules, _read_signals = reader(Rules, 1), reader(Signals, 1)
_read_decision = reader(Decision, 1)


@episode_compiler(aepo.domain.environments.rail.__name__).entry_point
def _try_each(numbers: Any, signals: Any, actions: Any, rewards: Any, lags: Any) -> None:
    rules = _read_rules(numbers, 0)
    rows, options = rewards.shape
    for row in range(rows):
        seen = _read_signals(signals, row * _SIGNALS)
        for option in range(options):
            decision = _read_decision(actions, (row * options + option) * _DECISIONS)
            rewards[row, option], lags[row, option] = what_if(seen, decision, rules)


class CompiledWhatIf:
    def __init__(self, rules: Rules) -> None:
        self._numbers = packer(Rules)(rules)

    def __call__(self, signals: Floats, actions: Ints) -> tuple[Floats, Floats]:
        rows, options, _ = actions.shape
        rewards, lags = np.empty((2, rows, options))
        # Reshaping checks the sizes that compiled code trusts. Whole numbers travel by their bits.
        flat_signals = np.array(signals, np.float64).reshape(rows * _SIGNALS)
        bits = np.array(actions, np.int64).reshape(rewards.size * _DECISIONS).view(np.float64)
        _try_each(self._numbers, flat_signals, bits, rewards, lags)
        return rewards, lags
