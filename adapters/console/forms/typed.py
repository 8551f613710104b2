"""Reads what a user typed into a control. A refusal names the control."""

import re
from contextlib import suppress

from aepo.adapters.console.jobs import ControlError
from aepo.adapters.sources.mappings.units import COUNTS, seconds_in
from aepo.adapters.sources.tables.numbers import NumberReader
from aepo.application.recordings.readings.vocabulary import Measure

_COUNT = Measure("count", units=COUNTS)


def amount(text: str) -> float:
    """Such as 200k, 200,000 or 1,5. It is NaN if it is no number."""
    decimal = "." if re.fullmatch(r"\s*[1-9]\d{0,2}(,\d{3})+\D*", text) else None
    reader = NumberReader(decimal, point_is_usual=True)
    return float(reader.column([text], _COUNT, 1.0, lambda *_: None)[0])


def number(control: str, text: str, least: float, most: float) -> float:
    if not least <= (value := amount(text)) <= most:
        raise ControlError(control, f"give a number from {least:,g} to {most:,g}")
    return value


def whole_number(control: str, text: str, least: int, most: int) -> int | None:
    """None if it is blank."""
    if not text.strip():
        return None
    if not (least <= (value := amount(text)) <= most and value.is_integer()):
        raise ControlError(control, f"give a whole number from {least:,} to {most:,}")
    return int(value)


def length_of_time(control: str, text: str, *, may_be_zero: bool = False) -> float | None:
    """In seconds, as a bare number is. None if it is blank."""
    if not (text := text.strip()):
        return None
    if may_be_zero and amount(text.removesuffix("s")) == 0:
        return 0.0
    with suppress(ValueError):
        return seconds_in(f"{text}s" if text[-1].isdigit() and text[0].isdigit() else text)
    raise ControlError(control, "give a length of time, such as 30s or 2m")
