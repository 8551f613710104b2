"""Shifts on call with a chosen cause, and the plant as the interpreter plays it."""

from copy import deepcopy
from dataclasses import replace
from functools import cache

from aepo.adapters.environments.on_call.registration import ON_CALL
from aepo.adapters.simulation.randomness import SeededDice
from aepo.domain.environments.core.tools import ToolCall
from aepo.domain.environments.on_call.plant.records import PATIENCE_STEPS, stage_columns
from aepo.domain.environments.on_call.plant.stepping import advance
from aepo.domain.environments.on_call.world.runs import Run
from aepo.domain.pipeline.group.state import new_group
from aepo.domain.pipeline.scaling.hpa import hpa_cells


class InterpretedEngine:
    def advance(self, run, plant, stages, demand, until):
        width = stages[-1].first_column + stage_columns(len(stages[-1].site.shares))
        cells = deepcopy(run.cells) or (
            [new_group(each.site) for each in stages],
            [[0.0] * hpa_cells(each.behavior) for each in stages],
            [[0.0] * (PATIENCE_STEPS + 1) * len(each.site.shares) for each in stages],
            [0.0] * width,
        )
        flat = [0.0] * width * (until - run.step)
        advance(plant, stages, *cells, demand, run.step, flat)
        rows = [flat[first : first + width] for first in range(0, len(flat), width)]
        return Run(until, cells, (*run.scrapes, rows))


class Shift:
    """One episode, played through the tools."""

    def __init__(self, task, seed):
        self.task, self.dice = task, SeededDice(seed)
        self.now = task.start(self.dice)
        self.incident = self.now.state.incident
        self.fault = self.incident.faults[0]
        self.service = self.incident.system.services[self.fault.service]

    def call(self, tool, **arguments):
        self.now = self.task.step(self.now.state, ToolCall(tool, arguments), self.dice)
        return self.now.observation.text

    def played_by(self, make_rule):
        rule = make_rule(self.task)
        while not self.now.terminated:
            self.now = self.task.step(self.now.state, rule(self.now.observation), self.dice)
        return self.now.state.verdict


@cache
def _task_and_seed(cause, kind, name, skip):
    usual = ON_CALL.task(name)
    task = replace(usual, level=usual.level._replace(causes=[cause]))
    seeds = (seed for seed in range(200) if kind in (None, Shift(task, seed).fault.kind))
    return task, next(seed for place, seed in enumerate(seeds) if place == skip)


def shift_with(cause, kind=None, task="medium", skip=0):
    return Shift(*_task_and_seed(cause, kind, task, skip))
