"""What the pipeline can do as an environment."""

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from aepo.adapters.environments.switch.board import pipeline_board
from aepo.adapters.environments.switch.briefing import PipelineBriefing
from aepo.adapters.environments.switch.codec import PipelineCodec
from aepo.adapters.environments.switch.drawn import drawn_worlds
from aepo.adapters.environments.switch.exploits import FIXED_SIZE
from aepo.adapters.environments.switch.options import LIMITS, configure_pipeline
from aepo.adapters.environments.switch.recall import PipelineRecall
from aepo.adapters.learning.ppo_method import ppo
from aepo.application.arrays import Floats, Ints
from aepo.application.research.episodes.environment import Rule, SameRule
from aepo.application.research.episodes.simulator import Simulator
from aepo.application.research.evaluation.suite import Figure, SuiteTask
from aepo.application.research.registration import OwnRanges, Registration
from aepo.application.research.training.ppo_settings import PairedPpoSettings
from aepo.domain.environments.switch.baselines import do_nothing, keda
from aepo.domain.environments.switch.decisions import NOTHING
from aepo.domain.environments.switch.heuristic import by_runbook
from aepo.domain.environments.switch.money import MOST_REWARD
from aepo.domain.environments.switch.shrinking import shrink_and_shed
from aepo.domain.environments.switch.task import ENV
from aepo.domain.environments.switch.tasks import PIPELINE_TASKS

_PPO = PairedPpoSettings(
    rounds=200,
    batch=61_440,
    minibatch=1024,
    epochs=1,
    width=96,
    rate=0.001,
    discount=0.96,
    trace=0.8,
    entropy=0.01,
    focus=0.7,
    imitation=24,
)


def _load_simulator() -> Simulator:
    from aepo.adapters.environments.switch.simulator import GameSimulator

    return GameSimulator()


def _planner(task: Any) -> Rule:
    from aepo.adapters.simulation.pipeline.compiled_model import CompiledModel
    from aepo.application.switch.planner_player import PlannerPlayer

    return PlannerPlayer(task.scenario, CompiledModel)


def _teach(signals: Floats) -> Ints:
    from aepo.adapters.environments.switch.compiled_runbook import runbook_actions

    return runbook_actions(signals)


def _read_files(options: Mapping[str, Any]) -> Mapping[str, Any]:
    recorded = isinstance(options.get("recording"), str | os.PathLike)
    if not (recorded or {"site", "mapping", "intervals"} & options.keys()):
        return options
    from aepo.adapters.environments.switch.files import with_files_read

    return with_files_read(options)


PIPELINE = Registration(
    name=ENV,
    gym_id="aepo/Pipeline-v0",
    summary="Run a payment switch on Kafka for money: size it, shed, screen fraud and route.",
    tasks=PIPELINE_TASKS,
    codec=PipelineCodec(),
    briefing=PipelineBriefing(),
    heuristic=SameRule(by_runbook),
    idle=NOTHING,
    other_baselines={
        "nothing": SameRule(do_nothing),
        "keda": keda,
        "planner": _planner,
        "shrink": SameRule(shrink_and_shed),
    },
    configure=partial(configure_pipeline, PIPELINE_TASKS),
    own_ranges=OwnRanges(tuple(LIMITS), drawn_worlds),
    read_files=_read_files,
    site_task="mixed",
    reward_range=(-MOST_REWARD, MOST_REWARD),
    board=pipeline_board(PIPELINE_TASKS),
    batch=_load_simulator,
    held_out=("unseen",),
    learners=(ppo(_PPO, PipelineRecall, teacher=_teach),),
    exploits=(FIXED_SIZE,),
    suite=[
        SuiteTask(
            "mixed",
            blind=Figure(0.472, "a fixed schedule"),
            runbook=Figure(0.672, "heuristic"),
            best_known=Figure(0.746, "pretrained"),
            ceiling=Figure(0.837, "a search for each episode's best actions, with hindsight"),
        )
    ],
    pretrained=Path(__file__).with_name("pretrained.safetensors"),
)
