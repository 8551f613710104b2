"""Numbers of a task's scenario that every episode draws afresh, from its seed."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import cache
from numbers import Real
from typing import Any, NamedTuple, get_type_hints

from aepo.domain.environments.core.task import AnyTask
from aepo.domain.errors import InvalidInputError

Place = tuple[int, ...]
"""The positions that lead from a scenario, through its nested tuples, to one number."""

_field_types: Callable[[Any], Mapping[str, type]] = cache(get_type_hints)


class NumberRange(NamedTuple):
    name: str
    places: tuple[Place, ...]
    """Several, if rows of a table share a name."""
    low: float
    high: float


def _floats_in(record: Any, written: Any, path: str, place: Place) -> Iterator[tuple[str, Place]]:
    """A table's rows go by their position from 1, and by any name in the `written` scenario."""
    if hasattr(record, "_fields"):
        for at, (name, kind) in enumerate(_field_types(type(record)).items()):
            if kind is float:
                yield f"{path}{name}", (*place, at)
            else:
                part = written.get(name) if isinstance(written, Mapping) else None
                yield from _floats_in(record[at], part, f"{path}{name}.", (*place, at))
    elif isinstance(record, tuple):
        for at, row in enumerate(record):
            for name in {str(at + 1), written[at]["name"] if written else str(at + 1)}:
                yield from _floats_in(row, None, f"{path}{name}.", (*place, at))


def _with_number(record: Any, place: Place, number: float) -> Any:
    if not place:
        return number
    parts = list(record)
    parts[place[0]] = _with_number(record[place[0]], place[1:], number)
    return getattr(record, "_make", tuple)(parts)


def with_numbers(task: Any, ranges: Sequence[NumberRange], numbers: Sequence[float]) -> AnyTask:
    """The task with one number in place of each range."""
    scenario = task.scenario
    for each, number in zip(ranges, numbers, strict=True):
        for place in each.places:
            scenario = _with_number(scenario, place, number)
    changed: AnyTask = replace(task, scenario=scenario)
    return changed


def _ends(name: str, given: Any) -> tuple[float, float]:
    ends = given if isinstance(given, list | tuple) else ()
    numbers = [e for e in ends if isinstance(e, Real) and not isinstance(e, bool)]
    if not len(numbers) == len(ends) == 2 or not -1e300 < ends[0] <= ends[1] < 1e300:
        raise InvalidInputError(
            f"ranges: {name} must be (low, high), the lower first, not {given!r:.80}"
        )
    return float(ends[0]), float(ends[1])


def _unknown(name: object, known: Collection[str]) -> InvalidInputError:
    parts = [each for each in known if each.startswith(f"{name}.")]
    close = parts[:3] or get_close_matches(str(name)[:80], known, 1)
    hint = f" (did you mean {' or '.join(close)}?)" if close else ""
    return InvalidInputError(
        f"ranges: {name!r:.80} is not a number of the scenario that can vary{hint}"
    )


def _corners(ranges: Sequence[NumberRange]) -> Iterator[list[float]]:
    """Enough of them that every two ranges meet at all four pairs of their ends."""
    lows, highs = [each.low for each in ranges], [each.high for each in ranges]
    yield from (lows, highs)
    for at in range(len(ranges)):
        yield [*lows[:at], highs[at], *lows[at + 1 :]]


def checked_ends(given: object, known: Collection[str]) -> dict[str, tuple[float, float]]:
    if not isinstance(given, Mapping):
        raise InvalidInputError(f"ranges must map names to (low, high), not {given!r:.80}")
    for name in given:
        if name not in known:
            raise _unknown(name, known)
    return {name: _ends(name, ends) for name, ends in given.items()}


def checked_ranges(
    given: object, task: Any, write_out: Callable[[AnyTask], Mapping[str, Any]]
) -> tuple[NumberRange, ...]:
    """From a mapping of dotted names to (low, high).

    `write_out` gives a task's scenario as a user would write it, and refuses an impossible one.
    """
    places: dict[str, list[Place]] = {}
    for name, place in _floats_in(getattr(task, "scenario", None), write_out(task), "", ()):
        places.setdefault(name, []).append(place)
    ends = checked_ends(given, places)
    ranges = [NumberRange(name, tuple(places[name]), *pair) for name, pair in ends.items()]
    taken = [place for each in ranges for place in each.places]
    if len(set(taken)) < len(taken):
        raise InvalidInputError("ranges: two names lead to the same number")
    try:
        for numbers in _corners(ranges):
            write_out(with_numbers(task, ranges, numbers))
    except InvalidInputError as error:
        raise InvalidInputError(f"ranges allow an impossible {error}") from None
    return tuple(ranges)
