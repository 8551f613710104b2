"""The world model port: a 16-64-1 network that predicts the change in lag."""

import numpy as np
import torch
from torch import nn

from aepo.adapters.torch.seeding import seeded_torch
from aepo.application.arrays import Floats, Ints
from aepo.application.policies.lag_model import HIDDEN_UNITS, INPUTS, LAG, LagModel, model_inputs

_MEMORY = 2**17
_KEPT_PER_LESSON = 512
_UPDATES_PER_LESSON = 8
_MINIBATCH = 512
_LEARNING_RATE = 3e-3
_ERROR_SMOOTHING = 0.01

# Inputs are centred and the output is scaled, so that both are near unit size.
_INPUT_CENTRE = np.array([0.5, 0.5, 0.5, 0.4, 0.15, 0.05, 0.08, 0.55, 0.25, *[0.5] * 7], np.float32)
_INPUT_SPREAD = np.array([0.5, 0.3, 0.3, 0.2, 0.12, 0.05, 0.08, 0.22, 0.25, *[0.5] * 7], np.float32)
_OUTPUT_UNIT = 200.0


class LagPredictor:
    def __init__(self, seed: int) -> None:
        with seeded_torch(seed):
            hidden, output = nn.Linear(INPUTS, HIDDEN_UNITS), nn.Linear(HIDDEN_UNITS, 1)
        self._network = nn.Sequential(hidden, nn.ReLU(), output)
        self._optimiser = torch.optim.Adam(self._network.parameters(), _LEARNING_RATE)
        self._generator = np.random.default_rng(seed)
        self._memory = np.zeros((_MEMORY, INPUTS + 1), np.float32)
        self._seen = 0
        self._squared_error = 1.0

    def learn(self, signals: Floats, actions: Ints, next_lag: Floats) -> None:
        self._remember(signals, actions, next_lag)
        for _ in range(_UPDATES_PER_LESSON):
            picked = self._generator.integers(min(self._seen, _MEMORY), size=_MINIBATCH)
            examples = torch.from_numpy(self._memory[picked])
            loss = nn.functional.mse_loss(self._network(examples[:, :-1]), examples[:, -1:])
            self._optimiser.zero_grad()
            loss.backward()
            self._optimiser.step()
            self._squared_error += _ERROR_SMOOTHING * (loss.item() - self._squared_error)

    def frozen(self) -> LagModel:
        """With the centring and scaling folded into the weights."""
        weight, bias, output_weight, output_bias = (
            parameter.detach().numpy() for parameter in self._network.parameters()
        )
        weight = weight / _INPUT_SPREAD
        return LagModel(
            np.ascontiguousarray(weight.T),
            bias - weight @ _INPUT_CENTRE,
            output_weight[0] * _OUTPUT_UNIT,
            output_bias * _OUTPUT_UNIT,
            np.array([self._squared_error**0.5 * _OUTPUT_UNIT], np.float32),
        )

    def _remember(self, signals: Floats, actions: Ints, next_lag: Floats) -> None:
        """Once memory is full, new steps replace random ones, so early crashes fade slowly."""
        kept = self._generator.integers(len(signals), size=_KEPT_PER_LESSON)
        if self._seen < _MEMORY:
            slots = self._seen + np.arange(_KEPT_PER_LESSON)
        else:
            slots = self._generator.integers(_MEMORY, size=_KEPT_PER_LESSON)
        inputs = model_inputs(signals[kept], actions[kept])
        self._memory[slots, :-1] = (inputs - _INPUT_CENTRE) / _INPUT_SPREAD
        self._memory[slots, -1] = (next_lag[kept] - signals[kept, LAG]) / _OUTPUT_UNIT
        self._seen += _KEPT_PER_LESSON
