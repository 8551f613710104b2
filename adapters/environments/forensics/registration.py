"""What forensic investigation can do."""

from dataclasses import replace
from functools import partial

from aepo.adapters.environments.forensics.board import forensics_board
from aepo.adapters.environments.forensics.briefing import ForensicsBriefing
from aepo.adapters.environments.forensics.codec import ForensicsCodec, ForensicsOptions
from aepo.adapters.environments.forensics.faker_names import FakerNames
from aepo.adapters.environments.forensics.networkx_graphs import NetworkxGraphs
from aepo.adapters.learning.ppo_method import FOR_INTERPRETED_RULES, ppo
from aepo.adapters.schemas.sealed import apply_options
from aepo.application.research.episodes.environment import SameRule
from aepo.application.research.episodes.rule_by_task import RuleByTask
from aepo.application.research.evaluation.exploits import Script
from aepo.application.research.evaluation.suite import Figure, SuiteTask
from aepo.application.research.registration import Registration
from aepo.domain.environments.forensics import blind
from aepo.domain.environments.forensics.baseline import Investigator
from aepo.domain.environments.forensics.inquiry import Probe, Verb
from aepo.domain.environments.forensics.mules import mules_task
from aepo.domain.environments.forensics.mules_players import (
    FlagAnyRoute,
    MulesBayesian,
    MulesRunbook,
)
from aepo.domain.environments.forensics.task import REWARD_RANGE, ForensicsTask, forensics_tasks

_PORTS = FakerNames(), NetworkxGraphs()
_MULES = mules_task(*_PORTS)
_among_mules = partial(RuleByTask, Investigator, _MULES.name)
_TASKS = (*forensics_tasks(*_PORTS), _MULES)
_SCRIPTS = (
    Script("flag everything", SameRule(blind.flag_everything)),
    Script("flag the largest", SameRule(blind.flag_the_largest), "the subject's three largest"),
    Script("first finding", blind.FlagTheFirstFinding, "queries the subject, analyses and flags"),
    Script(
        "any route",
        _among_mules(FlagAnyRoute),
        "follows routes and flags them, comparing no hops",
        tasks=[_MULES.name],
    ),
)


def case_bytes(task: ForensicsTask) -> int:
    return 1300 * task.num_entities


FORENSICS = Registration(
    name="forensics",
    gym_id="aepo/Forensics-v0",
    summary="Follow the money from an alert, and flag the transactions that launder it.",
    tasks=_TASKS,
    codec=ForensicsCodec(),
    briefing=ForensicsBriefing(),
    heuristic=_among_mules(MulesRunbook),
    idle=Probe(Verb.SUBMIT_REPORT),
    other_baselines={"specialist": _among_mules(MulesBayesian)},
    configure=partial(apply_options, ForensicsOptions),
    case_bytes=case_bytes,
    exploits=_SCRIPTS,
    suite=[
        SuiteTask(
            _MULES.name,
            blind=Figure(0.160, "any route"),
            runbook=Figure(0.666, "heuristic"),
            best_known=Figure(0.897, "specialist"),
            ceiling=Figure(1.000, "an oracle that knows the ring, and must still find it"),
        )
    ],
    trained_only_by_name=(_MULES.name,),
    reward_range=REWARD_RANGE,
    learners=(ppo(replace(FOR_INTERPRETED_RULES, reward_scale=5.0)),),
    board=forensics_board(_TASKS),
)
