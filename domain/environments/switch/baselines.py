"""Players that only size the group: nobody, and a runbook such as `aepo backtest` takes."""

from aepo.domain.environments.core.task import AnyTask
from aepo.domain.environments.switch.dashboard import Observation
from aepo.domain.environments.switch.decisions import (
    NOTHING,
    STEP_SECONDS,
    Decisions,
    admit_nearest,
    move_towards,
)
from aepo.domain.pipeline.control import Orders, Reading
from aepo.domain.pipeline.scaling.runbook import Runbook, first_orders, memory_cells, next_orders

# The group never goes to zero here, so it has KEDA's other defaults and a minimum of 1.
KEDA_DEFAULTS = Runbook(least=1, most=100, autoscaled=True)


def do_nothing(_seen: Observation) -> Decisions:
    return NOTHING


class RunbookPlayer:
    """One episode's. It reads the rules at every step, and takes the nearest action to theirs."""

    def __init__(self, runbook: Runbook) -> None:
        self._runbook, self._memory = runbook, [0.0] * memory_cells(runbook)
        self._orders: Orders | None = None
        self._time = 0.0

    def __call__(self, seen: Observation) -> Decisions:
        asked, partitions = int(seen.asked), int(seen.partitions)
        reading = Reading(
            self._time,
            seen.lag,
            seen.wait_s,
            seen.produced * seen.usual_per_s,
            seen.consumed * seen.usual_per_s,
            int(seen.consumers),
            seen.slowdown * seen.usual_call_s,
            partitions,
            partitions,
        )
        orders = self._orders or first_orders(self._runbook, asked, self._memory)
        self._orders = orders = next_orders(self._runbook, reading, orders, self._memory)
        self._time += STEP_SECONDS
        move = move_towards(orders.consumers, asked, partitions)
        return Decisions(move, admit_nearest(orders.admit))


def keda(_task: AnyTask) -> RunbookPlayer:
    return RunbookPlayer(KEDA_DEFAULTS)
