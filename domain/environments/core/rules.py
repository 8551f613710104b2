"""Rules written as pure functions on NamedTuples, which can be both interpreted and compiled."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, get_args, get_type_hints

from aepo.domain.environments.core.task import Ratio

# An episode starts with two rolls of the dice, and each step takes the next one.
OPENING_ROLL = 0
FIRST_ROLL = 1


def roll_for_next_step(steps_taken: int) -> int:
    return FIRST_ROLL + steps_taken + 1


class RecordTypes(NamedTuple):
    """The NamedTuple classes that the rules take and give."""

    scenario: Any
    """A task's numbers. Its field `steps` is the length of an episode."""
    state: Any
    """Its field `step` counts the steps taken."""
    action: Any
    """One IntEnum for each decision, numbered from 0."""
    observation: Any
    """Floats only."""
    outcome: Any
    """`reward` and `terminated`, and whatever else the tally needs to know of a step."""
    tally: Any
    """An episode's running totals: floats only, each with its starting value as a default."""
    luck: Any
    """Floats, which take the first draws of a roll in order."""
    opening_luck: Any
    """The same, for the draws that are made once an episode."""


@dataclass(frozen=True, kw_only=True)
class PureRules:
    """One environment's functions. Their annotations name its record types."""

    start: Callable[[Any, Any, Any], Any]
    """(scenario, opening luck, luck) -> state"""
    step: Callable[[Any, Any, Any, Any], tuple[Any, Any]]
    """(state, action, luck, scenario) -> (state, outcome)"""
    observe: Callable[[Any, Any, Any], Any]
    """(state, the luck that led to it, scenario) -> observation"""
    count: Callable[[Any, Any, Any, Any, Any], Any]
    """(tally, action, outcome, the state after, scenario) -> tally"""
    score: Callable[[Any, Any], float]
    """(tally, scenario) -> score. A batch calls this and `measures` once, with an array in each
    field of the tally, so they keep to arithmetic."""
    measures: Callable[[Any], Mapping[str, Ratio]]

    @cached_property
    def records(self) -> RecordTypes:
        _, opening_luck, *_ = get_type_hints(self.start).values()
        state, action, luck, scenario, stepped = get_type_hints(self.step).values()
        return RecordTypes(
            scenario=scenario,
            state=state,
            action=action,
            observation=get_type_hints(self.observe)["return"],
            outcome=get_args(stepped)[1],
            tally=get_type_hints(self.count)["return"],
            luck=luck,
            opening_luck=opening_luck,
        )


def decisions_of(action: type) -> tuple[Any, ...]:
    """The IntEnum of each of an action's fields."""
    return tuple(get_type_hints(action).values())
