"""Builds a rail in any state, with luck that adds no noise, so that values can be exact."""

from collections import namedtuple

from aepo.domain.environments.rail.chance import Luck, OpeningLuck
from aepo.domain.environments.rail.classic import EASY, PHASE_KINDS
from aepo.domain.environments.rail.decisions import DECISION_BY_NUMBERS, Decision
from aepo.domain.environments.rail.diurnal import DiurnalRules
from aepo.domain.environments.rail.engine import open_rail, take_step
from aepo.domain.environments.rail.scenario import Rules
from aepo.domain.environments.rail.state import Gateway, World
from aepo.domain.numbers import Range

Outcome = namedtuple("Outcome", ["rail", "verdict"])
EVEN_LUCK = Luck(*[0.5] * 14, 0.0, 0.0)
NO_TIDE = Rules(diurnal=DiurnalRules(amplitude=0.0))
# Approve, SkipVerify, Normal, FailFast, StandardSync, Balanced: it earns and costs nothing.
PLAIN = (0, 1, 0, 0, 0, 2)


def decide(**changes):
    return DECISION_BY_NUMBERS[Decision(*PLAIN)._replace(**changes)]


def scenario_of(phase="normal", rules=NO_TIDE):
    phases = (PHASE_KINDS[phase]._replace(steps=Range(100, 100)),)
    return EASY.scenario._replace(phases=phases, rules=rules)


def step(phase="normal", *, rail=None, luck=None, rules=NO_TIDE, **values):
    """One step. Keywords set the state before it, or a decision. Threat is 5, so nothing tilts."""
    scenario = scenario_of(phase, rules)
    rail = rail or open_rail(scenario, OpeningLuck(*[0.5] * len(OpeningLuck._fields)), EVEN_LUCK)

    def pick(fields):
        return {name: values.pop(name) for name in fields if name in values}

    rail = rail._replace(
        gateway=rail.gateway._replace(**pick(Gateway._fields)),
        world=rail.world._replace(**{"threat": 5.0, "risk": 10.0, **pick(World._fields)}),
    )
    return Outcome(*take_step(rail, decide(**values), EVEN_LUCK._replace(**luck or {}), scenario))


def run(decisions, phase="normal", **state):
    """The outcomes of several steps, each given as its changes to the plain decision."""
    outcomes = []
    for changes in decisions:
        start = {"rail": outcomes[-1].rail} if outcomes else state
        outcomes.append(step(phase, **start, **changes))
    return outcomes
