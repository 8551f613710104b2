"""Diagnostics as a page words them, and the controls that they point at."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from aepo.adapters.console.jobs import ControlError
from aepo.application.diagnostics import Diagnostic, FrontEnd, diagnosis, messages
from aepo.domain.errors import InvalidInputError


def for_the_page(diagnostics: Iterable[Diagnostic]) -> list[str]:
    return messages(diagnostics, FrontEnd.CONSOLE)


@contextmanager
def about(control: str) -> Iterator[None]:
    """Wrong input is about this control, unless it names another."""
    try:
        yield
    except ControlError:
        raise
    except InvalidInputError as error:
        found = diagnosis(error)
        raise ControlError(found.control or control, found.worded(FrontEnd.CONSOLE)) from None


@contextmanager
def only_about(control: str) -> Iterator[None]:
    """For a file's text, in which a key is put right where it is written."""
    try:
        yield
    except InvalidInputError as error:
        raise ControlError(control, str(error)) from None
