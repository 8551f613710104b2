"""Root-cause repair's three tasks, their reward and their grader."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from aepo.domain.environments.core.draws import Draws
from aepo.domain.environments.core.sealed import SealedTask, from_fields
from aepo.domain.environments.core.task import Dice, Ratio, TimeStep
from aepo.domain.environments.root_cause.search import optimal_steps
from aepo.domain.environments.root_cause.symptoms import (
    Clue,
    Metrics,
    clue_from,
    logs_of,
    metrics_of,
)
from aepo.domain.environments.root_cause.system import (
    COMPONENTS,
    Cascade,
    Component,
    Move,
    Status,
    System,
    Verb,
    advance,
    broken_by,
    health,
    is_needless,
    newly_identified,
    restoring,
)
from aepo.domain.errors import InvalidInputError

MAX_STEPS = 20
FREE_INSPECTIONS = 3
REPAIRED = "repaired"
REPAIRED_BONUS = 5.0
COSTS = {
    Verb.INSPECT: 0.1,
    Verb.REPAIR_DATABASE: 0.5,
    Verb.SCALE_UP: 0.5,
    Verb.RESTART_SERVICE: 0.2,
    Verb.CLEAR_CACHE: 0.2,
    Verb.NO_OP: 0.0,
    Verb.DIAGNOSE: 0.0,
}
REWARD_RANGE = (-1.0 - max(COSTS.values()), REPAIRED_BONUS)

_ROLLS_PER_STEP = 4
_INSPECT = Verb.INSPECT


class Incident(NamedTuple):
    roots: frozenset[Component]
    system: System
    step: int = 0
    metrics: tuple[Metrics, ...] = ()
    logs: tuple[str, ...] = ()
    clues: tuple[Clue, ...] = (Clue.NOT_INSPECTED,) * len(COMPONENTS)
    inspections: int = 0
    identified: frozenset[Component] = frozenset()
    needless_repairs: int = 0
    claim: frozenset[Component] = frozenset()
    spent: float = 0.0
    ending: str | None = None


class Symptoms(NamedTuple):
    """`metrics` and `clues` are in the order of the components."""

    metrics: tuple[Metrics, ...]
    logs: tuple[str, ...]
    clues: tuple[Clue, ...]
    restoring: tuple[Component, ...]
    diagnosis: tuple[Component, ...]
    step_count: int
    inspections_remaining: int


_incident, _seen = from_fields(Incident), from_fields(Symptoms)


def in_order(components: frozenset[Component]) -> tuple[Component, ...]:
    return tuple(each for each in COMPONENTS if each in components)


def _symptoms(system: System, draws: Draws) -> tuple[tuple[Metrics, ...], tuple[str, ...]]:
    return tuple([metrics_of(part, draws) for part in system]), logs_of(system, draws)


def describe_symptoms(observation: Symptoms) -> list[str]:
    rows = zip(COMPONENTS, observation.metrics, observation.clues, strict=True)
    return [
        *(
            f"{component:<9}{seen.latency:>5} ms  errors {seen.error_rate:>4.0%}"
            f"  cpu {seen.cpu_usage:>3.0f}%  load {seen.queue_load:>4.0%}"
            f"  {clue.replace('_', ' ')}{', restoring' * (component in observation.restoring)}"
            for component, seen, clue in rows
        ),
        *(f"log: {line}" for line in observation.logs),
    ]


@dataclass(frozen=True, kw_only=True)
class RootCauseTask(SealedTask[Incident, Symptoms]):
    env = "root-cause"
    cascade: Cascade
    classic_roots: tuple[Component, ...] = (Component.DATABASE,)
    pinned: bool = False

    def options(self) -> Mapping[str, Any]:
        return {"pinned": True} if self.pinned else {}

    def start(self, dice: Dice) -> TimeStep[Incident, Symptoms]:
        draws = Draws(dice)
        drawn = draws.shuffled(COMPONENTS)[: len(self.classic_roots)]
        roots = frozenset(self.classic_roots if self.pinned else drawn)
        system = broken_by(roots, self.cascade)
        return self.moment(Incident(roots, system, 0, *_symptoms(system, draws)))

    def step(self, state: Incident, action: Move, dice: Dice) -> TimeStep[Incident, Symptoms]:
        if action.claim and state.claim:
            raise InvalidInputError("this episode already has its one diagnosis")
        roots, before, step, _, _, clues, inspections, identified, needless, claim, spent, _ = state
        step, inspecting = step + 1, action.verb is _INSPECT
        draws = Draws(dice, step * _ROLLS_PER_STEP)
        cost = 0.0 if inspecting and inspections < FREE_INSPECTIONS else COSTS[action.verb]
        if inspecting and action.target:
            place = COMPONENTS.index(action.target)
            clues = (*clues[:place], clue_from(before[place], draws), *clues[place + 1 :])
            identified |= newly_identified(before, action)
        system = advance(before, action, step, self.cascade)
        repaired = (healthy := health(system)) == 1.0
        now = roots, system, step, *_symptoms(system, draws), clues
        work = inspections + inspecting, identified, needless + is_needless(before, action)
        ending = REPAIRED if repaired else None
        after = _incident((*now, *work, claim or action.claim, spent + cost, ending))
        return self.moment(after, REPAIRED_BONUS * repaired - cost - (1.0 - healthy))

    def observe(self, state: Incident) -> Symptoms:
        signs = state.metrics, state.logs, state.clues, restoring(state.system)
        diagnosis = in_order(state.claim) if state.claim else ()
        return _seen((*signs, diagnosis, state.step, max(0, FREE_INSPECTIONS - state.inspections)))

    def describe(self, observation: Symptoms) -> list[str]:
        free = f"free inspections left: {observation.inspections_remaining}"
        return [*describe_symptoms(observation), free]

    def truth(self, state: Incident) -> dict[str, Any]:
        parts = zip(COMPONENTS, state.system, strict=True)
        return {
            "root_causes": [each.value for each in in_order(state.roots)],
            "status": {component.value: part.status.name.lower() for component, part in parts},
            "optimal_steps": optimal_steps(state.roots, self.cascade),
            "needless_repairs": state.needless_repairs,
            "diagnosis_correct": state.claim == state.roots if state.claim else None,
        }

    def efficiency(self, state: Incident) -> float:
        if state.ending != REPAIRED:
            return 0.0
        return min(1.0, optimal_steps(state.roots, self.cascade) / state.step)

    def root_fix(self, state: Incident) -> float:
        cured = (not state.system[COMPONENTS.index(root)].faulty for root in state.identified)
        # Or a script that inspects and repairs everything, reading nothing, would earn it all.
        return sum(cured) / (len(state.roots) + state.needless_repairs)

    def grade(self, state: Incident) -> float:
        parts = health(state.system), self.efficiency(state), self.root_fix(state)
        return 0.5 * parts[0] + 0.3 * parts[1] + 0.2 * parts[2]

    def measure(self, state: Incident) -> Mapping[str, Ratio]:
        return {
            "repair_rate": Ratio(float(state.ending == REPAIRED)),
            "health_share": Ratio(health(state.system)),
            "efficiency_share": Ratio(self.efficiency(state)),
            "root_fix_rate": Ratio(self.root_fix(state)),
            "mean_steps": Ratio(state.step),
            "mean_cost": Ratio(state.spent),
        }


ROOT_CAUSE_TASKS = (
    RootCauseTask(
        name="easy",
        summary="One component is down and strains the next. Find it and repair it.",
        max_steps=MAX_STEPS,
        pass_mark=0.90,
        cascade=Cascade((Status.DEGRADED,), self_healing=True),
    ),
    RootCauseTask(
        name="hard",
        summary="One root cause keeps a second component down and a third degraded.",
        max_steps=MAX_STEPS,
        pass_mark=0.90,
        cascade=Cascade((Status.DOWN, Status.DEGRADED)),
    ),
    RootCauseTask(
        name="multi-root",
        summary="Two components have failed independently, and each keeps the next one down.",
        max_steps=MAX_STEPS,
        pass_mark=0.90,
        cascade=Cascade((Status.DOWN,)),
        classic_roots=(Component.DATABASE, Component.QUEUE),
    ),
)
