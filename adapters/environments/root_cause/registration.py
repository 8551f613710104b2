"""What root-cause repair can do."""

from functools import partial

from aepo.adapters.environments.root_cause.board import root_cause_board
from aepo.adapters.environments.root_cause.briefing import RootCauseBriefing
from aepo.adapters.environments.root_cause.codec import RootCauseCodec, RootCauseOptions
from aepo.adapters.environments.root_cause.diagnosis import DIAGNOSE
from aepo.adapters.learning.ppo_method import FOR_INTERPRETED_RULES, ppo
from aepo.adapters.schemas.sealed import apply_options
from aepo.application.research.episodes.rule_by_task import RuleByTask
from aepo.application.research.evaluation.exploits import Script
from aepo.application.research.evaluation.suite import Figure, SuiteTask
from aepo.application.research.registration import Registration
from aepo.domain.environments.root_cause import blind
from aepo.domain.environments.root_cause.baseline import Engineer
from aepo.domain.environments.root_cause.blackout import BLACKOUT
from aepo.domain.environments.root_cause.blackout_players import BlackoutBayesian, BlackoutRunbook
from aepo.domain.environments.root_cause.system import Move, Verb
from aepo.domain.environments.root_cause.task import REWARD_RANGE, ROOT_CAUSE_TASKS

_in_the_blackout = partial(RuleByTask, Engineer, BLACKOUT.name)
_TASKS = (*ROOT_CAUSE_TASKS, BLACKOUT)
_SCRIPTS = (
    Script("restart everything", blind.RESTART_EVERYTHING),
    Script("repair everything", blind.REPAIR_EVERYTHING),
    Script("inspect and repair everything", blind.INSPECT_AND_REPAIR_EVERYTHING, "reads no clue"),
    Script(
        "tuned order", blind.TUNED_ORDER, "from a beam search", tasks=[*blind.TUNED_ORDER.by_task]
    ),
    Script(
        "specialist, not inspecting",
        _in_the_blackout(partial(BlackoutBayesian, inspects=False, sure=0.65)),
        "weighs the logs and metrics alone",
        tasks=[BLACKOUT.name],
    ),
)

ROOT_CAUSE = Registration(
    name="root-cause",
    gym_id="aepo/RootCause-v0",
    summary="Find which component broke first from ambiguous symptoms, and repair the system.",
    tasks=_TASKS,
    codec=RootCauseCodec(),
    briefing=RootCauseBriefing(),
    heuristic=_in_the_blackout(BlackoutRunbook),
    idle=Move(Verb.NO_OP),
    other_baselines={"specialist": _in_the_blackout(BlackoutBayesian)},
    configure=partial(apply_options, RootCauseOptions),
    exploits=_SCRIPTS,
    suite=[
        SuiteTask(
            BLACKOUT.name,
            blind=Figure(0.455, "specialist, not inspecting"),
            runbook=Figure(0.650, "heuristic"),
            best_known=Figure(0.786, "specialist"),
            ceiling=Figure(0.939, "an oracle that cures one root cause in each step"),
        )
    ],
    trained_only_by_name=(BLACKOUT.name,),
    reward_range=REWARD_RANGE,
    learners=(ppo(FOR_INTERPRETED_RULES),),
    operations=(DIAGNOSE,),
    board=root_cause_board(_TASKS),
)
