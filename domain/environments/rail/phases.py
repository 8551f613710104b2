"""A phase is a stretch of steps with one kind of traffic."""

from collections.abc import Sequence
from typing import NamedTuple

from aepo.domain.environments.rail.adversary import AdversaryRules, tilted
from aepo.domain.environments.rail.bank_api import BankHabits
from aepo.domain.environments.rail.chance import Luck
from aepo.domain.numbers import Range, between


class Phase(NamedTuple):
    steps: Range
    risk: Range
    arrivals: Range
    pool_target: float
    throttle_cost: float
    deferral_cost: float = 0.0
    bank: BankHabits = BankHabits()
    adversary_tilts_arrivals: bool = False
    burst_chance: float = 0.0
    burst_arrivals: Range = Range(500.0, 1000.0)
    burst_pool_target: float = 100.0
    hostile_share: float = 0.0
    hostile_risk: Range = Range(85.0, 100.0)


class Schedule(NamedTuple):
    """The phase that the next step falls in, and the step that it ends on."""

    phase: int
    last_step: int


def draw_load(
    phase: Phase, threat: float, luck: Luck, adversary: AdversaryRules
) -> tuple[float, float]:
    """The step's arrivals, and the level that the pool drifts toward."""
    burst = luck.burst < phase.burst_chance
    hostile = burst or phase.adversary_tilts_arrivals
    draw = tilted(luck.arrivals, threat, adversary) if hostile else luck.arrivals
    if burst:
        return between(phase.burst_arrivals, draw), phase.burst_pool_target
    return between(phase.arrivals, draw), phase.pool_target


def draw_risk(phase: Phase, luck: Luck) -> float:
    return between(
        phase.hostile_risk if luck.hostile < phase.hostile_share else phase.risk, luck.risk
    )


def drawn_phase(among: int, draw: float) -> int:
    return int(draw * among)


def enter_phase(index: int, steps: Range, after_step: int, luck: Luck) -> Schedule:
    # Each whole length from low to high is equally likely.
    length = int(steps.low + (steps.high + 1.0 - steps.low) * luck.phase_length)
    return Schedule(index, after_step + length)


def next_schedule(
    schedule: Schedule, step: int, phases: Sequence[Phase], shuffled: bool, luck: Luck
) -> Schedule:
    """The last phase of an ordered scenario never ends."""
    phase, last_step = schedule
    following = phase + 1 if phase + 1 < len(phases) else phase
    index = drawn_phase(len(phases), luck.next_phase) if shuffled else following
    steps = phases[index].steps  # Even if unused: a lookup inside a branch is not vectorised.
    if step < last_step or (following == phase and not shuffled):
        return schedule
    return enter_phase(index, steps, step, luck)
