"""What the codecs of the environments with hidden truth share."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from operator import index, lt
from typing import Annotated, Any

import numpy as np
from pydantic import ConfigDict, Field, ValidationError

from aepo.adapters.schemas.base import Schema, first_problem
from aepo.adapters.schemas.codec import ModelCodec
from aepo.application.arrays import Features, Floats
from aepo.domain.environments.core.sealed import as_json
from aepo.domain.errors import InvalidInputError

Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=0)]
Identifier = Annotated[str, Field(min_length=1, max_length=16)]

_WHOLE, _INT64 = (int, np.int64), np.dtype(np.int64)


class LazySchema(Schema):
    # Built on first use, so that nobody pays for the environments they don't play.
    model_config = ConfigDict(defer_build=True)


def one_hot(value: object, options: Sequence[object]) -> list[bool]:
    return [value == option for option in options]


def apply_options(model: type[Schema], task: Any, options: Mapping[str, Any]) -> Any:
    """Each of the model's fields replaces the task's field of the same name, if it is given."""
    try:
        parsed = model.model_validate(options)
    except ValidationError as error:
        raise InvalidInputError(f"option {first_problem(error)}") from None
    return replace(task, **parsed.model_dump(exclude_none=True))


@lru_cache(1024)
def _within(numbers: tuple[int, ...], counts: tuple[int, ...]) -> bool:
    return min(numbers) >= 0 and all(map(lt, numbers, counts))


class SealedCodec(ModelCodec):
    """Its observations are nested, so the array is made already scaled."""

    width: int

    def __init__(self) -> None:
        self.full_scale = np.ones(self.width)

    @abstractmethod
    def features(self, observation: Any) -> Features: ...

    def parse_action(self, given: object, observation: Any) -> Any:
        # What a Gymnasium space samples needs only its range checked.
        counts = self.option_counts
        if type(given) in _WHOLE and len(counts) == 1:
            if 0 <= (number := index(given)) < counts[0]:  # type: ignore[arg-type]
                return self.action_from_numbers((number,), observation)
        elif type(given) is np.ndarray and given.dtype is _INT64 and given.shape == (len(counts),):
            numbers = tuple(given.tolist())
            if _within(numbers, counts):
                return self.action_from_numbers(numbers, observation)
        return super().parse_action(given, observation)

    def observation_array(self, observation: Any) -> Floats:
        return self.features(observation).astype(np.float64)

    def observation_json(self, observation: Any) -> dict[str, Any]:
        fields: dict[str, Any] = as_json(observation)
        return fields

    def action_json(self, action: Any) -> dict[str, Any]:
        fields: dict[str, Any] = as_json(action)
        return fields
