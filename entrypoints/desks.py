"""The registration of the four environments beside the rail."""

from collections.abc import Callable
from functools import partial
from typing import Any

from aepo.adapters.faker.names import FakerNames
from aepo.adapters.networkx.graphs import NetworkxGraphs
from aepo.adapters.schemas import desk_briefings as briefings
from aepo.adapters.schemas import legends
from aepo.adapters.schemas.diagnosis import DIAGNOSE
from aepo.adapters.schemas.forensics import ForensicsCodec, ForensicsOptions
from aepo.adapters.schemas.ledger import LedgerCodec, LedgerOptions
from aepo.adapters.schemas.root_cause import RootCauseCodec, RootCauseOptions
from aepo.adapters.schemas.sealed import apply_options
from aepo.adapters.schemas.triage import TriageCodec
from aepo.application.environment import Environment
from aepo.domain.forensics import task as forensics
from aepo.domain.forensics.baseline import Investigator
from aepo.domain.ledger import task as ledger
from aepo.domain.ledger.baselines import CarefulBookkeeper, greedily
from aepo.domain.root_cause import task as root_cause
from aepo.domain.root_cause.baseline import Engineer
from aepo.domain.triage import task as triage
from aepo.domain.triage.baselines import by_threshold, by_urgency

# Their steps are interpreted, so PPO plays fewer of them and learns more from each.
_PPO = {"rounds": 200, "batch": 6400, "minibatch": 1600, "epochs": 4}


def _on_any_task(rule: Callable[[Any], Any], _task: object) -> Callable[[Any], Any]:
    # Not a lambda, because process pools pickle environments.
    return rule


TRIAGE = Environment(
    name="triage",
    summary="Triage alerts: tell incidents from noise, and stop chains before they cascade.",
    tasks=triage.TRIAGE_TASKS,
    codec=TriageCodec(),
    briefing=briefings.TriageBriefing(),
    legend=legends.TRIAGE,
    heuristic=partial(_on_any_task, by_urgency),
    other_baselines={"threshold": partial(_on_any_task, by_threshold)},
    reward_range=triage.REWARD_RANGE,
    ppo_settings=_PPO
    | {"memory": 32, "focus": 0.7, "reward_scale": 0.2, "discount": 0.6, "trace": 0.3},
)
ROOT_CAUSE = Environment(
    name="root-cause",
    summary="Find which component broke first from ambiguous symptoms, and repair the system.",
    tasks=root_cause.ROOT_CAUSE_TASKS,
    codec=RootCauseCodec(),
    briefing=briefings.RootCauseBriefing(),
    legend=legends.ROOT_CAUSE,
    heuristic=Engineer,
    configure=partial(apply_options, RootCauseOptions),
    reward_range=root_cause.REWARD_RANGE,
    operations=(DIAGNOSE,),
    ppo_settings=_PPO,
)
LEDGER = Environment(
    name="ledger",
    summary="Repair a double-entry ledger on a budget, when one fix can break other entries.",
    tasks=ledger.LEDGER_TASKS,
    codec=LedgerCodec(),
    briefing=briefings.LedgerBriefing(),
    legend=legends.LEDGER,
    heuristic=CarefulBookkeeper,
    other_baselines={"greedy": partial(_on_any_task, greedily)},
    configure=partial(apply_options, LedgerOptions),
    reward_range=ledger.REWARD_RANGE,
    ppo_settings=_PPO | {"reward_scale": 0.1},
)
FORENSICS = Environment(
    name="forensics",
    summary="Follow the money from an alert, and flag the transactions that launder it.",
    tasks=forensics.forensics_tasks(FakerNames(), NetworkxGraphs()),
    codec=ForensicsCodec(),
    briefing=briefings.ForensicsBriefing(),
    legend=legends.FORENSICS,
    heuristic=Investigator,
    configure=partial(apply_options, ForensicsOptions),
    reward_range=forensics.REWARD_RANGE,
    ppo_settings=_PPO | {"reward_scale": 5.0},
)

DESKS = (TRIAGE, ROOT_CAUSE, LEDGER, FORENSICS)
