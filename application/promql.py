"""Evaluates a lowered query over series that are held as arrays."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from aepo.application.arrays import Bools, Floats, Ints
from aepo.domain.promql.lowering import FAILURES, Plan
from aepo.domain.promql.machine import alerts, evaluation
from aepo.domain.promql.machine.program import ABSENT
from aepo.domain.promql.machine.tables import cells_for


class Machine(NamedTuple):
    """The port to the domain's two loops, which an adapter compiles."""

    play: Callable[..., None]
    firing: Callable[..., None]


def _on_lists(loop: Callable[..., None]) -> Callable[..., None]:
    """Python's own floats are faster than numpy's, and don't warn of infinities."""

    def run(*arguments: object) -> None:
        lists = [it.tolist() if isinstance(it, np.ndarray) else it for it in arguments]
        loop(*lists)
        for given, result in zip(arguments[-2:], lists[-2:], strict=True):
            if isinstance(given, np.ndarray):
                given[:] = result

    return run


INTERPRETED = Machine(_on_lists(evaluation.play), _on_lists(alerts.firing))


class Evaluation(NamedTuple):
    at: Floats
    """Seconds."""
    values: Floats
    """A row for each time, and a column for each of the plan's labels. See `present`."""
    failures: Ints

    @property
    def present(self) -> Bools:
        return np.asarray(self.values != ABSENT)

    @property
    def failure(self) -> str:
        """Why the first evaluation that failed did, if any."""
        return next((FAILURES[code] for code in self.failures[self.failures > 0][:1]), "")


def _milliseconds(seconds: Floats) -> Floats:
    return np.rint(np.asarray(seconds, np.float64) * 1000.0)


def evaluate(
    plan: Plan, times: Floats, samples: Floats, at: Floats, machine: Machine = INTERPRETED
) -> Evaluation:
    """`samples` has a row for each of `times`, and a column for each of the plan's inputs.

    Both kinds of time are seconds, and rise. Recording rules start at the first of `times`.
    """
    program, scraped, asked = plan.program, _milliseconds(times), _milliseconds(at)
    held = np.searchsorted(scraped, asked, "right") - np.searchsorted(
        scraped, asked - program.reach
    )
    rows = int(held.max(initial=1))
    values, failures = np.empty((len(asked), len(plan.labels))), np.zeros(len(asked), np.int64)
    machine.play(
        program,
        rows,
        float(scraped[0]) if len(scraped) else 0.0,
        scraped,
        np.require(samples, np.float64, ("C", "W")).reshape(len(scraped) * len(plan.inputs)),
        asked,
        np.empty(cells_for(program, rows)),
        values.reshape(-1),
        failures,
    )
    return Evaluation(at, values, failures)


def firing(
    result: Evaluation, hold: float, keep_firing: float = 0.0, machine: Machine = INTERPRETED
) -> Bools:
    """Whether each series fires at each time, if these are an alert's evaluations."""
    fires = np.zeros(result.values.shape, np.int64)
    machine.firing(
        result.values.reshape(-1),
        result.failures,
        _milliseconds(result.at),
        float(round(hold * 1000)),
        float(round(keep_firing * 1000)),
        fires.reshape(-1),
    )
    return np.asarray(fires > 0)
