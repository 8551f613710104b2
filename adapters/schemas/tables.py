"""Checks the keys of a table that a user wrote, and suggests what a misspelt one meant."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Any, NoReturn

from aepo.adapters.schemas.base import quoted
from aepo.domain.errors import InvalidInputError


def refuse(path: str, allowed: str, value: object) -> NoReturn:
    raise InvalidInputError(f"{path} must be {allowed}, not {quoted(value)}")


def checked_table(given: object, keys: Collection[str], path: str) -> Mapping[str, Any]:
    if not isinstance(given, Mapping):
        refuse(path or "a scenario", "a table", given)
    for key in given:
        if key not in keys:
            close = get_close_matches(str(key)[:80].lower(), keys, 1)
            hint = f" (did you mean {close[0]}?)" if close else ""
            place = f" in {path}" if path else ""
            raise InvalidInputError(
                f"unknown key {quoted(key)}{place}{hint}: allowed are {', '.join(keys)}"
            )
    return given
