"""Scripts that try to score at the ledger without learning an order."""

from aepo.domain.environments.core.task import AnyTask
from aepo.domain.environments.ledger.baselines import greedily
from aepo.domain.environments.ledger.repair import Operation, Repair
from aepo.domain.environments.ledger.task import Audit


def fix_and_skip(audit: Audit) -> Repair:
    return Repair(Operation.SKIP) if audit.actions_taken % 2 else greedily(audit)


class FixOrUndo:
    """Fixes the current suspect. If that brings no new low, reverts it and moves on."""

    def __init__(self, _task: AnyTask) -> None:
        self._last, self._errors = Operation.SKIP, 0

    def __call__(self, audit: Audit) -> Repair:
        if self._last is Operation.FIX and audit.num_errors >= self._errors:
            self._last = Operation.REVERT
        elif self._last is Operation.REVERT or not audit.suspects:
            self._last = Operation.SKIP
        else:
            self._last, self._errors = Operation.FIX, audit.num_errors
        return Repair(self._last)
