"""Episodes as a Minari dataset, which replays in the Gymnasium environment that it names."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gymnasium
import minari
import numpy as np
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_storage import MinariStorage

from aepo.adapters.datasets.chat import FORMAT, VERSION
from aepo.adapters.rl.single_env import spaces_for
from aepo.adapters.schemas.record_codec import RecordCodec
from aepo.application.research.demonstrations import Demonstration
from aepo.application.research.episodes.ports import Codec
from aepo.application.research.registration import Registration
from aepo.domain.environments.core.task import AnyTask
from aepo.domain.errors import InvalidInputError


def _numbers_of(codec: Codec, action: Any, seen: Any) -> tuple[int, ...]:
    if isinstance(codec, RecordCodec):
        return tuple(map(int, action))
    for numbers in product(*map(range, codec.option_counts)):
        if codec.action_from_numbers(numbers, seen) == action:
            return numbers
    raise InvalidInputError(
        f"the policy chose {codec.action_json(action)}, which has no number in Gymnasium's action"
        " space: choose a trained policy or random, or --format chat"
    )


def _buffer(codec: Codec, played: Demonstration) -> EpisodeBuffer:
    steps = [each.now for each in played.moments]
    pairs = zip(played.actions, steps, strict=False)
    actions = np.array([_numbers_of(codec, action, now.observation) for action, now in pairs])
    return EpisodeBuffer(
        seed=played.moments[0].setting.seed,
        observations=np.array([codec.features(now.observation) for now in steps]),
        actions=actions[:, 0] if len(codec.option_counts) == 1 else actions,
        rewards=[now.reward for now in steps[1:]],
        terminations=[now.terminated for now in steps[1:]],
        truncations=[now.truncated for now in steps[1:]],
    )


def write_minari(
    path: Path,
    environment: Registration,
    task: AnyTask,
    policy: str,
    played: Iterable[Demonstration],
) -> None:
    """The folder's name is the dataset's id. It appears only once it is whole."""
    codec, spec = environment.numeric, gymnasium.spec(environment.gym_id)
    spec = replace(spec, kwargs={**spec.kwargs, "task": task.name, **task.options()})
    with TemporaryDirectory(dir=path.resolve().parent, prefix=f".{path.name}.") as scratch:
        (draft := Path(scratch, path.name)).mkdir()
        storage = MinariStorage.new(draft / "data", *spaces_for(codec), spec)
        storage.update_metadata(
            {
                "dataset_id": path.name,
                "minari_version": minari.__version__,
                "algorithm_name": policy,
                FORMAT: VERSION,
            }
        )
        storage.update_episodes(_buffer(codec, each) for each in played)
        draft.rename(path)
