"""A learner's settings are a dataclass whose fields carry their range and their meaning."""

from collections.abc import Mapping
from dataclasses import field, fields
from typing import Any, TypeVar

from aepo.domain.errors import InvalidInputError

Settings = TypeVar("Settings")
Number = TypeVar("Number", int, float)


def setting(default: Number, low: float, high: float, meaning: str) -> Number:
    return field(default=default, metadata={"low": low, "high": high, "meaning": meaning})


def check_ranges(settings: Any) -> None:
    for each in fields(settings):
        value, low, high = getattr(settings, each.name), each.metadata["low"], each.metadata["high"]
        if not low <= value <= high:
            raise InvalidInputError(f"{each.name} must be from {low:,} to {high:,}, not {value}")


def settings_from_text(defaults: Settings, given: Mapping[str, str]) -> Settings:
    types = {name: type(default) for name, default in vars(defaults).items()}
    values = {}
    for name, text in given.items():
        if name not in types:
            raise InvalidInputError(f"unknown setting {name!r}: choose from {', '.join(types)}")
        try:
            values[name] = types[name](text)
        except ValueError:
            wanted = "a whole number" if types[name] is int else "a number"
            raise InvalidInputError(f"{name} must be {wanted}, not {text!r}") from None
    return type(defaults)(**vars(defaults) | values)
