"""What every environment's codec shares: parsing actions through its pydantic model."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Strict, ValidationError

from aepo.adapters.schemas.base import first_problem, quoted
from aepo.application.arrays import Bools, Features, Floats
from aepo.domain.environments.core.task import AnyTask
from aepo.domain.errors import InvalidInputError


def _plain(value: object) -> object:
    return int(value) if isinstance(value, np.integer) else value


# Strict, so that True and "1" are refused, yet numpy's integers are welcome.
WholeNumber = Annotated[int, Strict(), BeforeValidator(_plain)]


class ModelCodec(ABC):
    option_counts: tuple[int, ...]
    full_scale: Floats
    observation_model: type[Any]
    action_model: type[Any]
    masked = False
    cosmetic_fields: frozenset[str] = frozenset()
    number_names: tuple[str, ...] = ()
    """What errors call each decision's number, if not by the action's fields."""

    @abstractmethod
    def observation_array(self, observation: Any) -> Floats: ...
    @abstractmethod
    def observation_json(self, observation: Any) -> dict[str, Any]: ...
    @abstractmethod
    def action_json(self, action: Any) -> dict[str, Any]: ...
    @abstractmethod
    def action_from_numbers(self, numbers: tuple[int, ...], observation: Any) -> Any: ...
    @abstractmethod
    def action_from_model(self, model: Any) -> Any: ...

    def picture(self, task: AnyTask, states: Sequence[Any]) -> Any:
        from aepo.adapters.reports.text_picture import draw_text

        return draw_text(task.render(states[-1]))

    @property
    def feature_limits(self) -> Floats:
        return np.ones_like(self.full_scale)

    def features(self, observation: Any) -> Features:
        return (self.observation_array(observation) * (1.0 / self.full_scale)).astype(np.float32)

    def action_mask(self, observation: Any) -> Bools:
        return np.ones(sum(self.option_counts), np.bool_)

    def parse_action(self, given: object, observation: Any) -> Any:
        if not isinstance(given, self.action_model | Mapping):
            return self.action_from_numbers(self.checked_numbers(given), observation)
        try:
            return self.action_from_model(self.action_model.model_validate(given))
        except ValidationError as error:
            raise InvalidInputError(first_problem(error)) from None

    def checked_numbers(self, given: object) -> tuple[int, ...]:
        listed = given.tolist() if isinstance(given, np.ndarray) else given
        numbers = tuple(map(_plain, listed if isinstance(listed, list | tuple) else [listed]))
        counts = self.option_counts
        if len(numbers) != len(counts) or not all(
            isinstance(number, int) and not isinstance(number, bool) for number in numbers
        ):
            raise InvalidInputError(
                f"an action is {len(counts)} whole number{'s' * (len(counts) > 1)},"
                f" not {quoted(given)}"
            )
        for name, number, count in zip(
            self.number_names or self.action_model.model_fields, numbers, counts, strict=False
        ):
            if number not in range(count):
                raise InvalidInputError(f"{name} must be from 0 to {count - 1}, not {number}")
        return numbers  # type: ignore[return-value]
