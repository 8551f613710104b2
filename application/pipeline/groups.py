"""Does a job for each group of a recording, so that one that fails doesn't stop the rest."""

from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from hashlib import blake2b
from typing import TypeVar

import numpy as np

from aepo.application.diagnostics import (
    Code,
    DiagnosedError,
    Diagnostic,
    Severity,
    diagnosis,
)
from aepo.application.pipeline.fitted_site import labels
from aepo.application.recordings.codes import INACTIVE
from aepo.application.recordings.history import History
from aepo.domain.errors import AepoError, InvalidInputError

Done = TypeVar("Done")

FAILED = Code("model-failed", "the model failed on it: {error}", Severity.ERROR)


def title_of(history: History) -> str:
    return f"{history.name} ({labels(history.series)})" if history.series else history.name


def for_each_group(
    groups: Sequence[History], done_to: str, job: Callable[[int], Done]
) -> tuple[tuple[Done, ...], tuple[Diagnostic, ...]]:
    """The results, and why any group has none. `job` gets a place in `groups`.

    It is an error if no group has a result.
    """
    results: list[Done] = []
    left_out: list[Diagnostic] = []
    for place, history in enumerate(groups):
        subject = labels(history.series) if history.series else history.name
        try:
            if history.inactive:
                raise INACTIVE.error(history.group or history.name)
            results.append(job(place))
        except InvalidInputError as error:
            if len(groups) == 1:
                raise
            left_out.append(replace(diagnosis(error), subject=subject))
        except (AepoError, ArithmeticError, ValueError, LookupError) as error:
            left_out.append(FAILED(subject, error=f"{error!r:.200}"))
    if results:
        return tuple(results), tuple(left_out)
    if not left_out:
        raise InvalidInputError(f"there is no recording to be {done_to}")
    first = left_out[0]
    none = f"none of {len(groups):,} series can be {done_to}; " if len(groups) > 1 else ""
    why = first.under(none + first.subject)
    raise AepoError(why.message) if first.kind is FAILED else DiagnosedError(why)


def of_all_groups(
    groups: Sequence[tuple[str, Sequence[Diagnostic]]], left_out: Sequence[Diagnostic]
) -> tuple[Diagnostic, ...]:
    """One list from each group's title and diagnostics. Among several, each names its group."""
    return (
        *(it.under(title * (len(groups) > 1)) for title, its_own in groups for it in its_own),
        *(it.under(f"Left out {it.subject}") for it in left_out),
    )


def left_out_in_words(left_out: Sequence[Diagnostic]) -> list[str]:
    return [f"Left out {it.subject}: {it.message.rstrip('.')}." for it in left_out]


def fingerprint(history: History) -> bytes:
    """Stands for its whole content, in the keys of what is remembered."""
    digest = blake2b()
    for value in (getattr(history, field.name) for field in fields(history)):
        digest.update(value.tobytes() if isinstance(value, np.ndarray) else ascii(value).encode())
    return digest.digest()
