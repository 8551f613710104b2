"""The command line's wiring. Slow imports wait inside the functions that need them."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

from dependency_injector import containers, providers

from aepo.adapters.storage.result_directory import ResultDirectory
from aepo.application.research.episodes.episode import ApplyDecision, NoAuditTrail, ResetEpisode
from aepo.application.research.episodes.replay import Replay
from aepo.application.research.evaluation.infer import RemoteSession
from aepo.application.research.training.method import TrainingTools
from aepo.application.research.training.ports import Regressor
from aepo.application.research.training.train import Train
from aepo.entrypoints.wiring import CoreContainer as Core


def _regressor(seed: int, inputs: int, hidden_units: int) -> Regressor:
    from aepo.adapters.learning.torch.regressor import TorchRegressor

    return TorchRegressor(seed, inputs, hidden_units)


def _reward_curve(metrics: Mapping[str, Any]) -> bytes:
    from aepo.adapters.reports.reward_curve import draw_reward_curve

    return draw_reward_curve(metrics)


def _remote_session(url: str, env: str, token: str | None) -> AbstractContextManager[RemoteSession]:
    from aepo.adapters.clients.remote_session import remote_session

    return remote_session(url, env, token)


@containers.copy(Core)
class CliContainer(Core):
    replay = providers.Factory(
        Replay,
        Core.catalog,
        providers.Factory(ResetEpisode, Core.randomness, NoAuditTrail()),
        providers.Factory(ApplyDecision, NoAuditTrail()),
    )
    remote_session = providers.Factory(_remote_session)
    result_directory = providers.Factory(ResultDirectory, draw=_reward_curve)
    training_tools = providers.Factory(
        TrainingTools, Core.randomness, Core.clock, Core.runner, make_regressor=_regressor
    )
    train = providers.Factory(Train, Core.evaluate, Core.randomness)


@cache
def cli_container() -> CliContainer:
    return CliContainer()
