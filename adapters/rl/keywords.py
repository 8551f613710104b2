"""Checks the keywords that the Gymnasium environments are made with."""

import numpy as np
from gymnasium.vector import AutoresetMode

from aepo.domain.errors import InvalidInputError

MAX_COPIES = 2**24


def checked_count(name: str, count: object, most: int) -> int:
    if isinstance(count, bool) or not isinstance(count, int | np.integer) or not 1 <= count <= most:
        raise InvalidInputError(f"{name} must be a whole number from 1 to {most:,}, not {count!r}")
    return int(count)


def checked_flag(name: str, flag: object) -> bool:
    if not isinstance(flag, bool):
        raise InvalidInputError(f"{name} must be True or False, not {flag!r}")
    return flag


def checked_autoreset_mode(mode: object) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        names = ", ".join(each.value for each in AutoresetMode)
        raise InvalidInputError(f"autoreset_mode must be one of {names}, not {mode!r}") from None
