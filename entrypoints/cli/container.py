"""The command line's wiring."""

from collections.abc import Callable
from typing import Any

from dependency_injector import containers, providers

from aepo.adapters.files.result_directory import ResultDirectory
from aepo.adapters.files.sweep_directory import SweepDirectory
from aepo.adapters.python.local_workers import LocalWorkers
from aepo.adapters.ray.workers import RayWorkers
from aepo.application.grading.exploits import FindExploits
from aepo.application.replay import Replay
from aepo.application.training.ppo_settings import PpoSettings
from aepo.application.training.q_learning import QLearner, QSettings
from aepo.application.training.sweep import Sweep
from aepo.application.training.train import Train
from aepo.entrypoints.core import CoreContainer as Core
from aepo.entrypoints.core import on_demand
from aepo.entrypoints.policy_names import PolicyNames

SETTINGS: dict[str, type] = {"q": QSettings, "ppo": PpoSettings}


def _vector(compiled: Callable[..., Any], interpreted: Callable[..., Any], **wanted: Any) -> Any:
    return (compiled if wanted["environment"].compiled else interpreted)(**wanted)


@containers.copy(Core)
class CliContainer(Core):
    policies = providers.Factory(PolicyNames, Core.randomness, Core.catalog)
    find_exploits = providers.Factory(FindExploits, Core.simulator)
    replay = providers.Factory(Replay, Core.catalog, Core.reset_episode, Core.apply_decision)
    chat_model = providers.Factory(on_demand("openai.chat:OpenAiChat"))
    remote_session = providers.Factory(on_demand("httpx.remote_session:remote_session"))
    result_directory = providers.Factory(
        ResultDirectory, draw=on_demand("matplotlib.reward_curve:draw_reward_curve")
    )
    world_model = providers.Factory(on_demand("torch.lag_predictor:LagPredictor"))
    q_learner = providers.Factory(
        QLearner,
        simulator=Core.simulator,
        make_world_model=world_model.provider,
        make_session=providers.Factory(Core.session, policy="learner").provider,
        randomness=Core.randomness,
        clock=Core.clock,
    )
    interpreted_vector = providers.Factory(
        on_demand("gymnasium.interpreted:InterpretedVectorEnv"), Core.session.provider
    )
    ppo_learner = providers.Factory(
        on_demand("torch.ppo:PpoLearner"),
        make_vector=providers.Factory(
            _vector, Core.vector_env.provider, interpreted_vector.provider
        ).provider,
        runner=Core.runner,
        clock=Core.clock,
    )
    train = providers.Factory(
        Train, Core.evaluate, Core.simulator.provider, world_model.provider, Core.randomness
    )

    local_workers = providers.Factory(LocalWorkers)
    ray_workers = providers.Factory(RayWorkers)
    sweep_directory = providers.Factory(SweepDirectory)
    sweep = providers.Factory(Sweep)
