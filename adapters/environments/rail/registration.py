"""What the rail can do, under its classic and its priced rules."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from aepo.adapters.environments.rail.board import rail_board
from aepo.adapters.environments.rail.briefing import RailBriefing
from aepo.adapters.environments.rail.codec import RailCodec
from aepo.adapters.environments.rail.kernel import RAIL_KERNEL
from aepo.adapters.environments.rail.options import configure_rail
from aepo.adapters.environments.rail.scenario import document_from_task
from aepo.adapters.learning.ppo_method import ppo
from aepo.adapters.simulation.loading import SoloLoader, load_simulator
from aepo.application.rail.exploits import NEVER_APPROVING
from aepo.application.rail.recall import RailRecall
from aepo.application.rail.training.lag_fitting import lag_model_fitter
from aepo.application.rail.training.q_learning import Q_LEARNING
from aepo.application.rail.tuned_runbook import follow_tuned_runbook
from aepo.application.rail.veto import behind_veto
from aepo.application.research.episodes.environment import SameRule
from aepo.application.research.policies.recall import NoRecall, Recall
from aepo.application.research.registration import Registration, Scenarios, Telemetry
from aepo.domain.environments.rail.classic import CLASSIC_TASKS
from aepo.domain.environments.rail.curriculum import RailCampaign
from aepo.domain.environments.rail.heuristic import runbook_for
from aepo.domain.environments.rail.priced import PRICED_TASKS
from aepo.domain.environments.rail.task import RailTask

_HERE = Path(__file__).parent
EXAMPLE_SCENARIOS = {path.stem: path for path in sorted((_HERE / "scenarios").glob("*.toml"))}


def _load_telemetry() -> Telemetry:
    from aepo.adapters.environments.rail.telemetry.support import rail_telemetry

    return rail_telemetry(_HERE / "pretrained" / f"{PRICED_TASKS[0].env}.safetensors")


def _rail(
    tasks: tuple[RailTask, ...],
    gym_id: str,
    summary: str,
    recall: type[Recall],
    telemetry: Callable[[], Telemetry] | None = None,
) -> Registration:
    return Registration(
        name=tasks[0].env,
        gym_id=gym_id,
        summary=summary,
        tasks=tasks,
        codec=RailCodec(),
        briefing=RailBriefing(),
        heuristic=runbook_for,
        configure=partial(configure_rail, tasks),
        campaign=RailCampaign(tasks),
        reward_range=(0.0, 1.0),
        batch=partial(load_simulator, RAIL_KERNEL),
        solo=SoloLoader(RAIL_KERNEL),
        learners=(Q_LEARNING, ppo(recall=recall)),
        world_model=lag_model_fitter,
        veto=behind_veto,
        pretrained=_HERE / "pretrained" / f"{tasks[0].env}.safetensors",
        exploits=NEVER_APPROVING,
        scenarios=Scenarios(EXAMPLE_SCENARIOS, document_from_task),
        board=rail_board(tasks[0].scenario.rules),
        telemetry=telemetry,
    )


RAIL = _rail(
    CLASSIC_TASKS,
    "aepo/Rail-v0",
    "Run a payment rail: stop fraud without flooding the queue or breaking the SLA.",
    RailRecall,
)
# Its policies advise on endless streams and may be ignored, so they remember nothing.
_PRICED_RAIL = _rail(
    PRICED_TASKS,
    "aepo/PricedRail-v0",
    "The rail, with a price on lost customers and missed fraud.",
    NoRecall,
    _load_telemetry,
)
PRICED_RAIL = replace(_PRICED_RAIL, other_baselines={"tuned": SameRule(follow_tuned_runbook)})
