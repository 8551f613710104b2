"""A fitted LagPredictor as plain arrays, so that using one needs no torch."""

from typing import NamedTuple, Protocol

import numpy as np

from aepo.application.arrays import Features, Floats, Ints
from aepo.application.research.policies.saved import SavedPolicy, group, grouped
from aepo.domain.environments.rail.decisions import OPTION_COUNTS
from aepo.domain.environments.rail.signals import FULL_SCALE, Signals
from aepo.domain.errors import InvalidInputError

LAG = Signals._fields.index("kafka_lag")
RISK = Signals._fields.index("risk_score")
INPUTS = len(FULL_SCALE) + len(OPTION_COUNTS)
HIDDEN_UNITS = 64

_INPUT_SCALE = np.array([*FULL_SCALE, *(count - 1 for count in OPTION_COUNTS)], dtype=np.float32)


def model_inputs(signals: Floats, actions: Ints) -> Features:
    """The ten signals and the six decisions, each in [0, 1]."""
    return np.concatenate([signals, actions], axis=1, dtype=np.float32) / _INPUT_SCALE


class LagModel(NamedTuple):
    """The network gives the change in lag. `typical_error` is its root mean square error."""

    hidden_weight: Features
    hidden_bias: Features
    output_weight: Features
    output_bias: Features
    typical_error: Features

    def predict(self, signals: Floats, actions: Ints) -> Floats:
        hidden = np.maximum(
            model_inputs(signals, actions) @ self.hidden_weight + self.hidden_bias, 0
        )
        change = hidden @ self.output_weight + self.output_bias
        next_lag: Floats = np.maximum(signals[:, LAG] + change, 0.0)
        return next_lag


class WorldModel(Protocol):
    """Predicts the next step's true lag from what the agent saw and did."""

    def learn(self, signals: Floats, actions: Ints, next_lag: Floats) -> None: ...
    def frozen(self) -> LagModel: ...


_LAG_MODEL = "lag_model"


def with_lag_model(saved: SavedPolicy, model: LagModel) -> SavedPolicy:
    return saved._replace(arrays={**saved.arrays, **grouped(_LAG_MODEL, model._asdict())})


def has_lag_model(saved: SavedPolicy) -> bool:
    return bool(group(saved, _LAG_MODEL))


def restore_lag_model(saved: SavedPolicy, name: str) -> LagModel:
    if not has_lag_model(saved):
        raise InvalidInputError(f"{name} has no lag model")
    return LagModel(**group(saved, _LAG_MODEL))
