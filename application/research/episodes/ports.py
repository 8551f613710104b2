"""What playing an episode needs from outside. Grading and training declare their own ports."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from aepo.application.arrays import Bools, Features, Floats, Ints
from aepo.domain.environments.core.task import AnyTask, Dice


class RandomSource(Protocol):
    def dice(self, seed: int) -> Dice: ...

    def seed_after(self, seed: int | None) -> int:
        """A training-range seed that follows from `seed`, or an unpredictable one."""

    def fresh_id(self) -> str: ...

    def pick(self, seeds: Ints, step: int, option_counts: Sequence[int]) -> Ints:
        """Uniform choices, fixed by seed and step, and independent of the episode's dice."""

    def generator(self, seed: int) -> np.random.Generator: ...


class JsonCodec(Protocol):
    """Translates one environment's observations and actions. Bad ones raise InvalidInputError."""

    @property
    def cosmetic_fields(self) -> frozenset[str]:
        """Observation fields that no rule reads, and that a library's next version may change."""

    @property
    def observation_model(self) -> type[Any]: ...
    @property
    def action_model(self) -> type[Any]: ...

    def observation_json(self, observation: Any) -> dict[str, Any]: ...
    def action_json(self, action: Any) -> dict[str, Any]: ...

    def parse_action(self, given: object, observation: Any) -> Any:
        """From a typed action, a mapping of its fields, or one number for each decision."""


class Codec(JsonCodec, Protocol):
    """For an environment that can also be played in numbers: features in, options out."""

    @property
    def option_counts(self) -> tuple[int, ...]:
        """How many options each decision has."""

    @property
    def full_scale(self) -> Floats:
        """Dividing an observation's array by this gives its features."""

    @property
    def feature_limits(self) -> Floats:
        """Each feature lies between 0 and its limit, which is usually 1."""

    @property
    def masked(self) -> bool:
        """Whether an option can be impossible."""

    def observation_array(self, observation: Any) -> Floats: ...

    def action_mask(self, observation: Any) -> Bools:
        """Whether each option is possible, one decision after another."""

    def action_from_numbers(self, numbers: tuple[int, ...], observation: Any) -> Any:
        """`numbers` are known to be within `option_counts`. Masked ones let the step pass."""

    def checked_numbers(self, given: object) -> tuple[int, ...]: ...

    def features(self, observation: Any) -> Features: ...

    def picture(self, task: AnyTask, states: Sequence[Any]) -> np.ndarray[Any, np.dtype[np.uint8]]:
        """The episode so far, as height x width x RGB."""
