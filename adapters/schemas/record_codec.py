"""A ready-made codec for an observation of floats and an action of IntEnums, both NamedTuples."""

from collections.abc import Sequence
from operator import mul
from typing import Any

import numpy as np

from aepo.adapters.schemas.base import Schema
from aepo.adapters.schemas.codec import ModelCodec
from aepo.application.arrays import Features, Floats
from aepo.domain.environments.core.rules import decisions_of


class RecordCodec(ModelCodec):
    """The two models have the same fields as the records. `full_scale` is an observation."""

    def __init__(
        self,
        observation_model: type[Schema],
        action_model: type[Schema],
        action: Any,
        full_scale: Sequence[float],
    ) -> None:
        self.observation_model, self.action_model = observation_model, action_model
        self._action, self._decisions = action, decisions_of(action)
        self.option_counts = tuple(map(len, self._decisions))
        self.full_scale = np.array(full_scale)
        self._to_features = [1.0 / scale for scale in full_scale]

    @property
    def scales(self) -> dict[str, float]:
        return dict(zip(self.observation_model.model_fields, self.full_scale.tolist(), strict=True))

    def observation_array(self, observation: Any) -> Floats:
        return np.array(observation)

    def features(self, observation: Any) -> Features:
        factors = self._to_features
        return np.fromiter(map(mul, observation, factors), np.float32, len(factors))

    def observation_json(self, observation: Any) -> dict[str, Any]:
        fields: dict[str, Any] = observation._asdict()
        return fields

    def action_json(self, action: Any) -> dict[str, Any]:
        return dict(zip(self._action._fields, map(int, action), strict=True))

    def action_from_numbers(self, numbers: tuple[int, ...], observation: Any) -> Any:
        chosen = zip(self._decisions, numbers, strict=True)
        return self._action._make(decision(number) for decision, number in chosen)

    def action_from_model(self, model: Any) -> Any:
        numbers = tuple(getattr(model, name) for name in self._action._fields)
        return self.action_from_numbers(numbers, None)
