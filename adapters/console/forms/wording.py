"""Our messages name flags and a mapping's keys. On a page they must point at its controls."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from aepo.application.screens import ControlError
from aepo.domain.errors import InvalidInputError


class Rewording(NamedTuple):
    pattern: str
    words: str
    control: str
    """Like `words`, it may quote the pattern's groups."""


_AT_THE_TOP = "at the top of (?:the|a) mapping"
_CELLS = (
    Rewording(f"put day_first = .* {_AT_THE_TOP}", "choose which comes first", "day_first"),
    Rewording(f"put decimal = .* {_AT_THE_TOP}", "choose the decimal mark", "decimal"),
    Rewording(f"save the file as UTF-8, or .* {_AT_THE_TOP}", "choose its encoding", "encoding"),
    Rewording(f"put, say, timezone = .* {_AT_THE_TOP}", "give its time zone", "timezone"),
    Rewording(f"name the column of times with .* {_AT_THE_TOP}", "choose its times", "time"),
    Rewording(r"^(timezone|encoding|stale_after): ", "", r"\1"),
    Rewording(r"^(?:signals|measures)\.(\w+):? ", "", r"measure-\1"),
    Rewording(r"\. `aepo shadow init FILE` drafts a mapping", "", "mapping"),
    Rewording(r"\b(mapping|add_up)\b", r"\1", "mapping"),
)


def reworded(text: str, own: Sequence[Rewording]) -> tuple[str, str | None]:
    """The text for a page, and the control that it is about."""
    for pattern, words, control in (*own, *_CELLS):
        if found := re.search(pattern, text):
            return re.sub(pattern, words, text), found.expand(control)
    return text, None


def pointing(error: InvalidInputError, own: Sequence[Rewording], usual: str) -> ControlError:
    if isinstance(error, ControlError):
        return error
    words, control = reworded(str(error), own)
    return ControlError(control or usual, words)


@contextmanager
def about(control: str, own: Sequence[Rewording] = ()) -> Iterator[None]:
    """Wrong input is about this control, unless its message shows that it is about another."""
    try:
        yield
    except InvalidInputError as error:
        raise pointing(error, own, control) from None


@contextmanager
def only_about(control: str) -> Iterator[None]:
    try:
        yield
    except InvalidInputError as error:
        raise ControlError(control, str(error)) from None
