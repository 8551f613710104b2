"""What ledger repair can do."""

from dataclasses import replace
from functools import partial

from aepo.adapters.environments.ledger.board import ledger_board
from aepo.adapters.environments.ledger.briefing import LedgerBriefing
from aepo.adapters.environments.ledger.codec import LedgerCodec, LedgerOptions
from aepo.adapters.learning.ppo_method import FOR_INTERPRETED_RULES, ppo
from aepo.adapters.schemas.sealed import apply_options
from aepo.application.research.episodes.environment import SameRule
from aepo.application.research.episodes.rule_by_task import RuleByTask
from aepo.application.research.evaluation.exploits import Script
from aepo.application.research.evaluation.suite import Figure, SuiteTask
from aepo.application.research.registration import Registration
from aepo.domain.environments.ledger import blind
from aepo.domain.environments.ledger.baselines import CarefulBookkeeper, greedily
from aepo.domain.environments.ledger.month_end import MONTH_END
from aepo.domain.environments.ledger.month_end_players import (
    Forgetful,
    MonthEndBayesian,
    MonthEndRunbook,
)
from aepo.domain.environments.ledger.repair import Operation, Repair
from aepo.domain.environments.ledger.task import LEDGER_TASKS, REWARD_RANGE, LedgerTask

_at_month_end = partial(RuleByTask, CarefulBookkeeper, MONTH_END.name)
_TASKS = (*LEDGER_TASKS, MONTH_END)
_SCRIPTS = (
    Script("fix and skip", SameRule(blind.fix_and_skip), "in turn"),
    Script(
        "fix or undo",
        blind.FixOrUndo,
        "reverts a fix that does damage, and moves on",
        tasks=[MONTH_END.name],
    ),
    Script(
        "batch by batch",
        _at_month_end(Forgetful),
        "trial and error, which starts afresh in each batch",
        tasks=[MONTH_END.name],
    ),
)


def case_bytes(task: LedgerTask) -> int:
    return 830 * task.num_transactions


LEDGER = Registration(
    name="ledger",
    gym_id="aepo/LedgerRepair-v0",
    summary="Repair a double-entry ledger on a budget, when one fix can break other entries.",
    tasks=_TASKS,
    codec=LedgerCodec(),
    briefing=LedgerBriefing(),
    heuristic=_at_month_end(MonthEndRunbook),
    idle=Repair(Operation.SKIP),
    other_baselines={"greedy": SameRule(greedily), "specialist": _at_month_end(MonthEndBayesian)},
    case_bytes=case_bytes,
    configure=partial(apply_options, LedgerOptions),
    exploits=_SCRIPTS,
    suite=[
        SuiteTask(
            MONTH_END.name,
            blind=Figure(0.463, "batch by batch"),
            runbook=Figure(0.752, "heuristic"),
            best_known=Figure(0.810, "specialist"),
            ceiling=Figure(1.000, "an oracle that knows the order"),
        )
    ],
    trained_only_by_name=(MONTH_END.name,),
    reward_range=REWARD_RANGE,
    learners=(ppo(replace(FOR_INTERPRETED_RULES, reward_scale=0.1)),),
    board=ledger_board(_TASKS),
)
