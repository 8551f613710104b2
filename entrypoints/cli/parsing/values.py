"""What a flag's value may be."""

from argparse import ArgumentTypeError
from collections.abc import Callable
from contextlib import suppress

from aepo.adapters.sources.mappings.units import seconds_in


def within(kind: type[int] | type[float], low: float, high: int) -> Callable[[str], float]:
    def parse(text: str) -> float:
        with suppress(ValueError):
            if low <= (number := kind(text)) <= high:
                return number
        what = "a whole number" if kind is int else "a number"
        raise ArgumentTypeError(f"expected {what} from {low} to {high:,}, not {text!r}")

    return parse


def length_of_time(text: str) -> float:
    """In seconds."""
    try:
        return seconds_in(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


def delay(text: str) -> float:
    """A length of time, which may be 0."""
    with suppress(ValueError):
        if float(text.removesuffix("s")) == 0:
            return 0.0
    return length_of_time(text)
