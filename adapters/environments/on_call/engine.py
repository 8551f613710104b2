"""The engine port: the compiled plant, and the pipeline's PromQL over its scrapes.

numba is loaded by the first episode, and not by the registry.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from aepo.application.promql import Evaluation, Machine, evaluate, firing
from aepo.domain.environments.on_call.plant.records import STEP_SECONDS, Plant, Stage
from aepo.domain.environments.on_call.world.incident import Incident
from aepo.domain.environments.on_call.world.metrics import series_of
from aepo.domain.environments.on_call.world.runs import Row, Run
from aepo.domain.environments.on_call.world.system import System
from aepo.domain.errors import InvalidInputError
from aepo.domain.promql.lowering import Catalog, Plan, lower
from aepo.domain.promql.machine.program import ABSENT


@lru_cache(64)
def _catalog(system: System) -> tuple[Catalog, tuple[int, ...]]:
    labels, columns = zip(*series_of(system), strict=True)
    return Catalog(labels), columns


def _evaluated(
    query: str, system: System, run: Run, steps: Sequence[int], machine: Machine
) -> tuple[Plan, Evaluation]:
    from aepo.adapters.promql import parse

    catalog, columns = _catalog(system)
    plan = lower(parse(query), catalog.select)
    wanted = np.array([columns[each] for each in plan.inputs], np.int64)
    samples = np.concatenate([np.asarray(stretch)[:, wanted] for stretch in run.scrapes])
    samples[np.isnan(samples)] = ABSENT
    # Only the scrapes that the query can reach.
    first = max(0, steps[0] - 2 - int(plan.program.reach) // (1000 * STEP_SECONDS))
    times = STEP_SECONDS * np.arange(first + 1.0, run.step + 1.0)
    result = evaluate(plan, times, samples[first:], STEP_SECONDS * np.array(steps, float), machine)
    if result.failure:
        raise InvalidInputError(f"the query fails: {result.failure}")
    return plan, result


class CompiledEngine:
    @property
    def machine(self) -> Machine:
        from aepo.adapters.simulation.promql_machine import COMPILED

        return COMPILED

    def advance(
        self, run: Run, plant: Plant, stages: Sequence[Stage], demand: Sequence[float], until: int
    ) -> Run:
        from aepo.adapters.environments.on_call.compiled_plant import advanced

        return advanced(run, plant, stages, demand, until)

    def evaluate(self, query: str, incident: Incident, run: Run, steps: Sequence[int]) -> list[Row]:
        plan, result = _evaluated(query, incident.system, run, steps, self.machine)
        return [
            Row(labels, [None if value == ABSENT else value for value in values])
            for labels, values in zip(plan.labels, result.values.T.tolist(), strict=True)
        ]

    def first_firing(
        self, query: str, hold: float, incident: Incident, run: Run, steps: Sequence[int]
    ) -> tuple[int, Mapping[str, str]] | None:
        plan, result = _evaluated(query, incident.system, run, steps, self.machine)
        times, series = np.nonzero(firing(result, hold, machine=self.machine))
        return (steps[times[0]], plan.labels[series[0]]) if len(times) else None
