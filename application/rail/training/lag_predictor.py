"""Learns the lag model: a 16-64-1 network that predicts the next step's change in lag."""

from collections.abc import Callable

import numpy as np

from aepo.application.arrays import Floats, Ints
from aepo.application.rail.lag_model import HIDDEN_UNITS, INPUTS, LAG, LagModel, model_inputs
from aepo.application.research.training.ports import Regressor

# Inputs are centred and the output is scaled, so that both are near unit size.
_INPUT_CENTRE = np.array([0.5, 0.5, 0.5, 0.4, 0.15, 0.05, 0.08, 0.55, 0.25, *[0.5] * 7], np.float32)
_INPUT_SPREAD = np.array([0.5, 0.3, 0.3, 0.2, 0.12, 0.05, 0.08, 0.22, 0.25, *[0.5] * 7], np.float32)
_OUTPUT_UNIT = 200.0


class LagPredictor:
    def __init__(self, make_regressor: Callable[[int, int, int], Regressor], seed: int) -> None:
        self._regressor = make_regressor(seed, INPUTS, HIDDEN_UNITS)

    def learn(self, signals: Floats, actions: Ints, next_lag: Floats) -> None:
        inputs = (model_inputs(signals, actions) - _INPUT_CENTRE) / _INPUT_SPREAD
        self._regressor.learn(inputs, (next_lag - signals[:, LAG]) / _OUTPUT_UNIT)

    def frozen(self) -> LagModel:
        """With the centring and scaling folded into the weights."""
        weight, bias, output_weight, output_bias = self._regressor.parameters()
        weight = weight / _INPUT_SPREAD
        return LagModel(
            np.ascontiguousarray(weight.T),
            bias - weight @ _INPUT_CENTRE,
            output_weight[0] * _OUTPUT_UNIT,
            output_bias * _OUTPUT_UNIT,
            np.array([self._regressor.typical_error * _OUTPUT_UNIT], np.float32),
        )
