"""A ready-made `Task` that plays `PureRules` in the interpreter, one episode at a time."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from aepo.domain.environments.core.rules import (
    FIRST_ROLL,
    OPENING_ROLL,
    PureRules,
    roll_for_next_step,
)
from aepo.domain.environments.core.sealed import as_json
from aepo.domain.environments.core.task import Dice, Ratio, TimeStep


class Progress(NamedTuple):
    state: Any
    tally: Any


def _draw(luck: Any, dice: Dice, roll: int) -> Any:
    return luck._make(dice.roll(roll)[: len(luck._fields)])


@dataclass(frozen=True, kw_only=True)
class PureTask:
    """Subclass it to take options, or to say more in `info` and `render`."""

    env: str
    name: str
    summary: str
    rules: PureRules
    scenario: Any
    pass_mark: float
    first_graded_seed: int = 0

    @property
    def max_steps(self) -> int:
        return int(self.scenario.steps)

    def options(self) -> Mapping[str, Any]:
        return {}

    def start(self, dice: Dice) -> TimeStep[Progress, Any]:
        rules, records = self.rules, self.rules.records
        luck = _draw(records.luck, dice, FIRST_ROLL)
        state = rules.start(self.scenario, _draw(records.opening_luck, dice, OPENING_ROLL), luck)
        return TimeStep(Progress(state, records.tally()), rules.observe(state, luck, self.scenario))

    def step(self, state: Progress, action: Any, dice: Dice) -> TimeStep[Progress, Any]:
        rules, scenario = self.rules, self.scenario
        luck = _draw(rules.records.luck, dice, roll_for_next_step(state.state.step))
        after, outcome = rules.step(state.state, action, luck, scenario)
        return TimeStep(
            Progress(after, rules.count(state.tally, action, outcome, after, scenario)),
            rules.observe(after, luck, scenario),
            outcome.reward,
            outcome.terminated,
            after.step >= scenario.steps and not outcome.terminated,
        )

    def info(self, state: Progress) -> dict[str, Any]:
        return {"task": self.name, "step_in_episode": state.state.step}

    def truth(self, state: Progress) -> dict[str, Any]:
        fields: dict[str, Any] = as_json(state.state)
        return fields

    def score(self, state: Progress) -> float:
        return self.rules.score(state.tally, self.scenario)

    def measures(self, state: Progress) -> Mapping[str, Ratio]:
        return self.rules.measures(state.tally)

    def render(self, state: Progress) -> str:
        return f"{self.name}, score so far {self.score(state):.3f}\n{state.state}"
