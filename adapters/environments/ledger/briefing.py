"""What a language model is told about ledger repair, and how its replies are checked."""

from aepo.adapters.environments.ledger.codec import LedgerCodec
from aepo.adapters.schemas.briefing import JsonBriefing, compact, require
from aepo.domain.environments.ledger.month_end import KINDS, MONTH_END, BatchAudit, MonthEndTask
from aepo.domain.environments.ledger.repair import COSTS, Operation, Repair
from aepo.domain.environments.ledger.task import Audit, LedgerTask


def ledger_rules(task: LedgerTask) -> str:
    tangled = (
        " Some faults must wait for another, and nothing shows which. Fixing one too early makes"
        f" up to {task.tangle.dependants} sound entries suspect, at once or within"
        f" {task.tangle.longest_delay} more steps. A revert undoes that damage too."
    )
    actions = (
        f"You repair a simulated ledger with ${task.budget:,.10g}. fix (${COSTS[Operation.FIX]})"
        f" corrects a suspect entry, revert (${COSTS[Operation.REVERT]}) undoes your latest"
        " standing fix, and skip is free and moves to the next suspect. Passing the budget ends the"
        " episode."
    )
    if isinstance(task, MonthEndTask):
        return (
            f"{actions} Each batch has one entry of each of {len(KINDS)} kinds, which its memo"
            " names. The kinds have a hidden order, the same in every batch, that has nothing to do"
            " with their meaning or their ids. A fix is safe if no fault of an earlier kind is left"
            f" in its batch. Otherwise it at once makes up to {task.tangle.dependants} sound"
            " entries suspect. A revert undoes that damage too. A suspect's reference is its"
            " batch. Name the entry_id to fix. Your score is the share of errors removed."
        )
    return (
        f"{actions}{tangled if task.tangle.share else ''} Your score is the share of errors"
        " removed, and is higher for less money, fewer steps and fewer fixes that do damage."
    )


class LedgerBriefing(JsonBriefing):
    def __init__(self) -> None:
        super().__init__(LedgerCodec(), ledger_rules, memory=12, longer_memory={MONTH_END.name: 60})

    def describe(self, observation: Audit) -> str:
        # The legs are most of the text, and no decision rests on them.
        fields = self.codec.observation_json(observation)
        if isinstance(observation, BatchAudit):
            batches: dict[str, dict[int, str]] = {}
            for each in observation.suspects:
                batches.setdefault(each.reference, {})[each.entry_id] = each.memo
            return compact(fields | {"suspects": batches})
        suspects = [[each.entry_id, each.symptom] for each in observation.suspects]
        return compact(fields | {"suspects": [["entry_id", "symptom"], *suspects]})

    def parse(self, reply: str, observation: Audit) -> Repair:
        action: Repair = super().parse(reply, observation)
        listed = [None, *(each.entry_id for each in observation.suspects)]
        require(action.entry_id in listed, f"entry {action.entry_id} is not a listed suspect")
        possible = LedgerCodec().action_mask(observation)[list(Operation).index(action.operation)]
        require(possible, f"there is nothing to {action.operation}")
        return action
