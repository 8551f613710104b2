"""What alert triage can do."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from aepo.adapters.environments.triage.board import triage_board
from aepo.adapters.environments.triage.briefing import TriageBriefing
from aepo.adapters.environments.triage.codec import TriageCodec
from aepo.adapters.learning.ppo_method import FOR_INTERPRETED_RULES, ppo
from aepo.application.research.episodes.environment import SameRule
from aepo.application.research.episodes.rule_by_task import RuleByTask
from aepo.application.research.evaluation.exploits import Script
from aepo.application.research.evaluation.suite import Figure, SuiteTask
from aepo.application.research.registration import Registration
from aepo.domain.environments.triage import blind
from aepo.domain.environments.triage.baselines import by_threshold, by_urgency
from aepo.domain.environments.triage.reward import Response, Triage
from aepo.domain.environments.triage.storm import STORM
from aepo.domain.environments.triage.storm_players import StormBayesian, StormRunbook
from aepo.domain.environments.triage.task import REWARD_RANGE, TRIAGE_TASKS

_PPO = replace(
    FOR_INTERPRETED_RULES, memory=32, focus=0.7, reward_scale=0.2, discount=0.6, trace=0.3
)
_USUAL = SameRule(by_urgency)
_in_the_storm = partial(RuleByTask, _USUAL, STORM.name)
_TASKS = (*TRIAGE_TASKS, STORM)
_SCRIPTS = (
    Script("oldest first", SameRule(blind.escalate_the_oldest), "escalates every alert"),
    Script("worst first", SameRule(blind.handle_the_worst), "investigates, or else escalates"),
    Script("rank alone", SameRule(blind.by_rank_alone), "handles the top two, ignores the last"),
    Script(
        "one threshold",
        SameRule(blind.escalate_the_loud),
        "escalates readings from 0.7",
        tasks=[STORM.name],
    ),
    Script(
        "check the worst",
        SameRule(blind.check_the_worst),
        "pages only for what it has investigated",
        tasks=[STORM.name],
    ),
    Script(
        "runbook, not investigating",
        _in_the_storm(partial(StormRunbook, investigates=False)),
        "learns which monitors to trust from its false pages",
        tasks=[STORM.name],
    ),
    Script(
        "specialist, not investigating",
        _in_the_storm(partial(StormBayesian, investigates=False, page_from=0.45)),
        "weighs every reading, and learns from its false pages",
        tasks=[STORM.name],
    ),
)

TRIAGE = Registration(
    name="triage",
    gym_id="aepo/AlertTriage-v0",
    summary="Triage alerts: tell incidents from noise, and stop chains before they cascade.",
    tasks=_TASKS,
    codec=TriageCodec(),
    briefing=TriageBriefing(),
    heuristic=RuleByTask(_USUAL, STORM.name, StormRunbook),
    idle=Triage(None, Response.DELAY),
    other_baselines={
        "threshold": SameRule(by_threshold),
        "specialist": RuleByTask(_USUAL, STORM.name, StormBayesian),
    },
    exploits=_SCRIPTS,
    suite=[
        SuiteTask(
            STORM.name,
            blind=Figure(0.227, "check the worst"),
            runbook=Figure(0.448, "heuristic"),
            best_known=Figure(0.515, "specialist"),
            ceiling=Figure(0.811, "an oracle that pages for every incident, oldest first"),
        )
    ],
    trained_only_by_name=(STORM.name,),
    reward_range=REWARD_RANGE,
    learners=(ppo(_PPO),),
    pretrained=Path(__file__).with_name("pretrained.safetensors"),
    board=triage_board(_TASKS),
)
