"""A greedy bookkeeper and a careful one."""

from typing import cast

from aepo.domain.environments.core.task import AnyTask
from aepo.domain.environments.ledger.repair import COSTS, Operation, Repair
from aepo.domain.environments.ledger.task import Audit, LedgerTask

_SKIP = Repair(Operation.SKIP)


def greedily(audit: Audit) -> Repair:
    return Repair(Operation.FIX) if audit.suspects else _SKIP


class CarefulBookkeeper:
    """Waits after each fix. If other entries break, reverts it and leaves it until last."""

    def __init__(self, task: AnyTask) -> None:
        self._longest_delay = cast(LedgerTask, task).tangle.longest_delay
        self._expected_errors: int | None = None
        self._steps_to_wait = 0
        self._reverted_at: dict[int, int] = {}

    def __call__(self, audit: Audit) -> Repair:
        money = audit.budget - audit.total_cost
        if self._expected_errors is not None and audit.revertible_entry is not None:
            if audit.num_errors > self._expected_errors:
                self._expected_errors = None
                self._reverted_at[audit.revertible_entry] = audit.actions_taken
                return Repair(Operation.REVERT)
            if self._steps_to_wait:
                self._steps_to_wait -= 1
                return _SKIP
        # The last fault has no prerequisite left. Any other fix needs a revert in reserve.
        needed = COSTS[Operation.FIX] + COSTS[Operation.REVERT] * (audit.num_errors > 1)
        if not audit.suspects or money < needed:
            return _SKIP
        entry_ids = (each.entry_id for each in audit.suspects)
        chosen = min(entry_ids, key=lambda entry_id: self._reverted_at.get(entry_id, 0))
        self._expected_errors, self._steps_to_wait = audit.num_errors - 1, self._longest_delay
        return Repair(Operation.FIX, chosen)
