"""The blackout: everything is down, inspections can be wrong, and a wrong repair does harm."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from aepo.domain.environments.core.draws import Draws, unit
from aepo.domain.environments.core.sealed import SealedTask
from aepo.domain.environments.core.task import Dice, Ratio, TimeStep
from aepo.domain.environments.root_cause.symptoms import (
    LINES_FROM,
    LOG_LINES,
    Clue,
    Metrics,
    gauges,
)
from aepo.domain.environments.root_cause.system import (
    CLEAR_CACHE,
    COMPONENTS,
    REPAIR_DATABASE,
    Component,
    Move,
    Verb,
)
from aepo.domain.environments.root_cause.task import (
    MAX_STEPS,
    REPAIRED,
    Symptoms,
    describe_symptoms,
    in_order,
)
from aepo.domain.errors import InvalidInputError

ROOT_COUNTS = (1, 2, 3)
CLASSIC_ROOTS = (Component.DATABASE, Component.QUEUE)
STEP_FACTOR, WRONG_REPAIR_FACTOR = 0.97, 0.4
WRONG_CLUE_CHANCE = 0.10
TELLING_LOG_CHANCE = 0.15
STRESS, SIGN, SCATTER = 0.55, 0.10, 0.20
"""Each metric is the stress, plus the sign if its ailment shows there, give or take the scatter."""

_ROLLS_PER_STEP = 3


class Ailment(StrEnum):
    OVERLOADED = "overloaded"
    HUNG = "hung"
    CORRUPT = "corrupt"


# Whether it raises latency, errors, cpu and load.
SIGNS = {
    Ailment.OVERLOADED: (0, 0, 1, 1),
    Ailment.HUNG: (1, 0, 0, 1),
    Ailment.CORRUPT: (1, 1, 0, 0),
}
_HOLD_DATA = {Component.DATABASE: REPAIR_DATABASE, Component.CACHE: CLEAR_CACHE}
REMEDIES: dict[Component, dict[Ailment, Move]] = {
    each: {
        Ailment.OVERLOADED: Move(Verb.SCALE_UP, each),
        Ailment.HUNG: Move(Verb.RESTART_SERVICE, each),
        **({Ailment.CORRUPT: _HOLD_DATA[each]} if each in _HOLD_DATA else {}),
    }
    for each in COMPONENTS
}


class Blackout(NamedTuple):
    roots: frozenset[Component]
    ailments: Mapping[Component, Ailment]
    """Every component shows one, whether it is a root cause or only suffers from one."""
    uncured: tuple[Component, ...]
    metrics: tuple[Metrics, ...]
    logs: tuple[str, ...]
    clues: tuple[Clue, ...] = (Clue.NOT_INSPECTED,) * len(COMPONENTS)
    step: int = 0
    wrong_repairs: int = 0
    claim: frozenset[Component] = frozenset()
    ending: str | None = None


def _symptoms(
    ailments: Mapping[Component, Ailment], uncured: tuple[Component, ...], draws: Draws
) -> tuple[tuple[Metrics, ...], tuple[str, ...]]:
    if not uncured:
        return (gauges(0.08, 0.08, 0.08, 0.08),) * len(COMPONENTS), ()
    uniform, metrics = draws.uniform, []
    for ailment in ailments.values():
        levels = [STRESS + SIGN * up + SCATTER * (2 * uniform() - 1) for up in SIGNS[ailment]]
        metrics.append(gauges(*map(unit, levels)))
    sources = [uncured if uniform() < TELLING_LOG_CHANCE else COMPONENTS for _ in range(LOG_LINES)]
    return tuple(metrics), tuple([draws.choice(LINES_FROM[draws.choice(s)]) for s in sources])


@dataclass(frozen=True, kw_only=True)
class BlackoutTask(SealedTask[Blackout, Symptoms]):
    env = "root-cause"
    pinned: bool = False

    def options(self) -> Mapping[str, Any]:
        return {"pinned": True} if self.pinned else {}

    def start(self, dice: Dice) -> TimeStep[Blackout, Symptoms]:
        draws = Draws(dice)
        drawn = draws.shuffled(COMPONENTS)[: draws.choice(ROOT_COUNTS)]
        roots = frozenset(CLASSIC_ROOTS if self.pinned else drawn)
        ailments = {each: draws.choice(tuple(REMEDIES[each])) for each in COMPONENTS}
        uncured = in_order(roots)
        return self.moment(Blackout(roots, ailments, uncured, *_symptoms(ailments, uncured, draws)))

    def step(self, state: Blackout, action: Move, dice: Dice) -> TimeStep[Blackout, Symptoms]:
        if action.claim and state.claim:
            raise InvalidInputError("this episode already has its one diagnosis")
        roots, ailments, uncured, _, _, clues, step, wrong_repairs, claim, _ = state
        draws, target = Draws(dice, (step + 1) * _ROLLS_PER_STEP), action.target
        misleads = draws.chance(WRONG_CLUE_CHANCE)
        if target and action.verb is Verb.INSPECT:
            clue = Clue.LOCAL_FAULT if (target in uncured) != misleads else Clue.KNOCK_ON
            place = COMPONENTS.index(target)
            clues = (*clues[:place], clue, *clues[place + 1 :])
        elif target in uncured and action == REMEDIES[target][ailments[target]]:
            uncured = tuple(each for each in uncured if each is not target)
        elif target:
            wrong_repairs += 1
        after = Blackout(
            roots,
            ailments,
            uncured,
            *_symptoms(ailments, uncured, draws),
            clues,
            step + 1,
            wrong_repairs,
            claim or action.claim,
            None if uncured else REPAIRED,
        )
        return self.settled(after)

    def observe(self, state: Blackout) -> Symptoms:
        diagnosis = in_order(state.claim) if state.claim else ()
        return Symptoms(state.metrics, state.logs, state.clues, (), diagnosis, state.step, 0)

    def describe(self, observation: Symptoms) -> list[str]:
        return describe_symptoms(observation)

    def truth(self, state: Blackout) -> dict[str, Any]:
        return {
            "root_causes": [each.value for each in in_order(state.roots)],
            "cured": [each.value for each in in_order(state.roots) if each not in state.uncured],
            "ailments": {each.value: ailment.value for each, ailment in state.ailments.items()},
            "wrong_repairs": state.wrong_repairs,
            "diagnosis_correct": state.claim == state.roots if state.claim else None,
        }

    def grade(self, state: Blackout) -> float:
        cured = 1.0 - len(state.uncured) / len(state.roots)
        return cured * STEP_FACTOR**state.step * WRONG_REPAIR_FACTOR**state.wrong_repairs

    def measure(self, state: Blackout) -> Mapping[str, Ratio]:
        return {
            "repair_rate": Ratio(float(state.ending == REPAIRED)),
            "mean_steps": Ratio(state.step),
            "wrong_repairs": Ratio(state.wrong_repairs),
        }


BLACKOUT = BlackoutTask(
    name="blackout",
    summary="Everything is down. Find each root cause and its one remedy, and touch nothing else.",
    max_steps=MAX_STEPS,
    pass_mark=0.60,
)
