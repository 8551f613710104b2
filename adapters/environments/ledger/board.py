"""What a person who plays ledger repair in the console is told."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from aepo.adapters.schemas.legends import ids_from, in_words, only_with
from aepo.application.research.registration import Board
from aepo.domain.environments.ledger.month_end import KINDS, MonthEndTask
from aepo.domain.environments.ledger.repair import COSTS, Operation
from aepo.domain.environments.ledger.task import LedgerTask

_ENTRY = ids_from("suspects", "entry_id") | only_with("operation", Operation.FIX)
_EFFECTS = {
    Operation.FIX: f"corrects an entry; ${COSTS[Operation.FIX]}",
    Operation.REVERT: f"undoes the last fix; ${COSTS[Operation.REVERT]}",
    Operation.SKIP: "lets a step pass; free",
}


def _lines(task: LedgerTask) -> Iterator[str]:
    yield f"Fix every suspect entry. Spending more than ${task.budget:,.10g} ends the episode."
    if task.tangle.share:
        delay = task.tangle.longest_delay
        yield (
            "Some faults must wait for another, and nothing shows which. Fixing one too early makes"
            f" up to {task.tangle.dependants} sound entries suspect,"
            f" {'at once or a few steps later' if delay else 'at once'}."
            " Reverting the fix undoes that damage too."
        )
    yield (
        "Your score is the share of faults removed. It is higher for less money, fewer steps and"
        " fewer fixes that do damage."
    )


def _month_end_lines(task: LedgerTask) -> Iterator[str]:
    yield (
        f"Each batch has entries of {len(KINDS)} kinds. The kinds have a hidden order, which is the"
        " same in every batch."
    )
    yield (
        "A fix is safe if no fault of an earlier kind is left in its batch. Otherwise it at once"
        f" makes up to {task.tangle.dependants} sound entries suspect. A revert undoes that too."
    )
    yield (
        f"Your score is the share of faults removed. Spending more than ${task.budget:,.10g} ends"
        " the episode, so every mistake leaves faults unfixed."
    )


def ledger_board(tasks: Iterable[LedgerTask]) -> Board:
    rules = {
        it.name: in_words(
            (_month_end_lines if isinstance(it, MonthEndTask) else _lines)(it), _EFFECTS
        )
        for it in tasks
    }
    script = Path(__file__).parent / "console" / "board.js"
    return Board({"fields": {"entry_id": _ENTRY}, "rules": rules}, script=script)
