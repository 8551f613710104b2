"""A run of the system under given orders, and the port that does its arithmetic."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from aepo.domain.environments.on_call.plant.records import Plant, Stage
from aepo.domain.environments.on_call.world.faults import turning_points
from aepo.domain.environments.on_call.world.incident import Incident, plant_at
from aepo.domain.environments.on_call.world.orders import Order

Scrapes = Sequence[Sequence[float]]
"""A row for the end of each step."""


class Row(NamedTuple):
    """One series of a query's result."""

    labels: Mapping[str, str]
    values: Sequence[float | None]


class Run(NamedTuple):
    step: int = 0
    cells: Any = None
    """The engine's own. Like the scrapes, they are never written to again."""
    scrapes: tuple[Scrapes, ...] = ()

    def scrape(self, step: int) -> Sequence[float]:
        """As things stood when this step began, or the first scrape if that is earlier."""
        behind = self.step - max(1, step)
        for stretch in reversed(self.scrapes):
            if behind < len(stretch):
                return stretch[len(stretch) - 1 - behind]
            behind -= len(stretch)
        raise AssertionError(step)


class Engine(Protocol):
    def advance(
        self, run: Run, plant: Plant, stages: Sequence[Stage], demand: Sequence[float], until: int
    ) -> Run:
        """By `plant.stepping.advance`."""

    def evaluate(self, query: str, incident: Incident, run: Run, steps: Sequence[int]) -> list[Row]:
        """PromQL over `metrics.series_of`. A bad query raises InvalidInputError."""

    def first_firing(
        self, query: str, hold: float, incident: Incident, run: Run, steps: Sequence[int]
    ) -> tuple[int, Mapping[str, str]] | None:
        """When an alert that is evaluated at these steps first fires, and with which labels."""


def played(
    engine: Engine, incident: Incident, run: Run, orders: Sequence[Order], until: int
) -> Run:
    """Goes on to that step, under the others' orders and these."""
    every = (*incident.orders, *orders)
    turns = {1, until, *(each.step for each in every)}
    turns.update(step for fault in incident.faults for step in turning_points(fault))
    for stop in sorted(step for step in turns if run.step < step <= until):
        run = engine.advance(run, *plant_at(incident, every, run.step), incident.demand, stop)
    return run
