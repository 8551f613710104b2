"""Proximal policy optimisation: one network for all the tasks that it is given."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import torch
from gymnasium.vector import VectorEnv
from torch import Tensor

from aepo.adapters.learning.torch.actor_critic import ActorCritic
from aepo.adapters.learning.torch.imitation import Teacher, disagreement, teachers_weight
from aepo.adapters.learning.torch.rollout import Rollout, advantages, against_siblings, play
from aepo.adapters.learning.torch.seeding import seeded_torch
from aepo.application.arrays import Ints
from aepo.application.clock import Clock
from aepo.application.research.episodes.environment import Environment
from aepo.application.research.episodes.seeds import training_seeds
from aepo.application.research.evaluation.runners import EpisodeRunner
from aepo.application.research.policies.network import restore_network
from aepo.application.research.policies.recall import NoRecall, Recall
from aepo.application.research.policies.saved import SavedPolicy, group, grouped
from aepo.application.research.training.ports import (
    Checkpoints,
    CurvePoint,
    Learned,
    ProgressListener,
)
from aepo.application.research.training.ppo_settings import PairedPpoSettings, PpoSettings
from aepo.domain.environments.core.task import AnyTask
from aepo.domain.errors import InvalidInputError

ROUNDS_PER_CHECKPOINT = 10
_EPISODES_PER_POINT = 32
_MAX_GRADIENT_NORM = 0.5
# The critic's output is multiplied by this, so that its weights stay near unit size.
_VALUE_SCALE = 10.0


def _checked_device(name: str) -> torch.device:
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InvalidInputError(
            f"cannot use device {name!r}: {str(error).splitlines()[0]}"
        ) from None
    return torch.device(name)


def _minibatches(
    network: ActorCritic,
    sequences: Tensor,
    fresh: Tensor,
    played: Tensor,
    settings: PpoSettings,
    generator: np.random.Generator,
) -> Iterator[tuple[Tensor, Tensor]]:
    """Rows of the played steps, and what the network sees at each. A memory learns through
    time, so it is given whole copies rather than scattered steps."""
    inputs = sequences[played]
    row_of = played.flatten().cumsum(0).view_as(played) - 1
    choices = len(inputs) if network.memory is None else played.shape[1]
    pieces = min(choices, max(1, len(inputs) // settings.minibatch))
    for _ in range(settings.epochs):
        order = torch.from_numpy(generator.permutation(choices)).to(played.device)
        for chosen in order.tensor_split(pieces):
            if network.memory is None:
                yield chosen, inputs[chosen]
            else:
                seen = network.unrolled(sequences[:, chosen], fresh[:, chosen])
                yield row_of[:, chosen][played[:, chosen]], seen[played[:, chosen]]


def _update(
    network: ActorCritic,
    optimiser: torch.optim.Optimizer,
    rollout: Rollout,
    settings: PpoSettings,
    share_left: float,
    generator: np.random.Generator,
    siblings: int = 1,
    lesson: tuple[Ints, float] | None = None,
) -> None:
    """`lesson` is a teacher's action for each played step, and the weight to give it."""

    def tensor(array: Any) -> Tensor:
        return torch.from_numpy(array).to(network.centre.device)

    played = rollout.played
    with torch.no_grad():
        sequences, fresh = network.standardised(tensor(rollout.inputs)), tensor(rollout.fresh)
        inputs = network.unrolled(sequences, fresh)
        values = network.values(inputs).cpu().numpy() * _VALUE_SCALE
        gains = advantages(rollout, values, settings.discount, settings.trace)
        returns = tensor((gains + values[:-1])[played].astype(np.float32)) / _VALUE_SCALE
        gains = against_siblings(gains, siblings)[played]
        gain = tensor(((gains - gains.mean()) / (gains.std() + 1e-8)).astype(np.float32))
        inputs, actions = inputs[:-1][tensor(played)], tensor(rollout.actions[played])
        possible = None if rollout.possible is None else tensor(rollout.possible[played])
        before = network.log_chances(inputs, possible).gather(0, actions.T[None]).sum((0, 1))

    optimiser.param_groups[0]["lr"] = settings.rate * share_left
    pieces = _minibatches(network, sequences[:-1], fresh[:-1], tensor(played), settings, generator)
    for rows, seen in pieces:
        log_chances = network.log_chances(seen, None if possible is None else possible[rows])
        ratio = (log_chances.gather(0, actions[rows].T[None]).sum((0, 1)) - before[rows]).exp()
        clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
        entropy = -(log_chances.exp() * log_chances).sum() / len(rows)
        loss = (
            -torch.minimum(ratio * gain[rows], clipped * gain[rows]).mean()
            - settings.entropy * share_left * entropy
            + (network.values(seen) - returns[rows]).square().mean()
        )
        if lesson:
            taught, exists = tensor(lesson[0])[rows], network.no_such_option == 0
            loss = loss + lesson[1] * disagreement(log_chances, taught, exists)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), _MAX_GRADIENT_NORM, foreach=True)
        optimiser.step()


def _state_arrays(network: ActorCritic, optimiser: torch.optim.Optimizer) -> dict[str, Any]:
    tensors = {f"weights/{name}": each for name, each in network.state_dict().items()}
    for number, moments in optimiser.state_dict()["state"].items():
        tensors |= {f"adam/{number}/{name}": each for name, each in moments.items()}
    return {name: each.cpu().numpy().copy() for name, each in tensors.items()}


def _load_state(saved: SavedPolicy, network: ActorCritic, optimiser: torch.optim.Optimizer) -> None:
    def tensors(name: str) -> dict[str, Tensor]:
        return {key: torch.tensor(array) for key, array in group(saved, name).items()}

    network.load_state_dict(tensors("weights"))
    moments = {number: tensors(f"adam/{number}") for number, _ in enumerate(network.parameters())}
    optimiser.load_state_dict({**optimiser.state_dict(), "state": moments})


@dataclass(frozen=True)
class PpoLearner:
    settings: PpoSettings
    checkpoints: Checkpoints
    make_vector: Callable[..., VectorEnv[Any, Any, Any]]
    runner: EpisodeRunner
    clock: Clock
    device: str = "cpu"
    recall: type[Recall] = NoRecall
    teacher: Teacher | None = None

    @property
    def _siblings(self) -> int:
        return self.settings.siblings if isinstance(self.settings, PairedPpoSettings) else 1

    def learn(
        self, environment: Environment, task: AnyTask | None, seed: int, listener: ProgressListener
    ) -> Learned:
        settings, device = self.settings, _checked_device(self.device)
        usual = [it for it in environment.training_tasks if it.name not in environment.held_out]
        tasks = [task] if task else usual
        horizon = max(each.max_steps for each in tasks)
        vectors = self._vectors(environment, tasks, settings.batch // horizon)
        copies = sum(each.num_envs for each in vectors)
        network = self._network(environment, seed).to(device)
        optimiser = torch.optim.Adam(network.parameters(), eps=1e-5, fused=True)
        described = {**asdict(settings), "recall": self.recall.name}
        saved = SavedPolicy("ppo", environment.name, tuple(t.name for t in tasks), described, {})

        run = json.dumps([saved[:-1], [each.options() for each in tasks], seed])
        curve: list[CurvePoint] = []
        rounds_done = episodes = steps = 0
        started = self.clock.seconds()
        if checkpoint := self.checkpoints.load(run):
            _load_state(checkpoint, network, optimiser)
            curve = [CurvePoint(*point) for point in checkpoint.settings["curve"]]
            rounds_done, (episodes, steps, seconds, *_) = checkpoint.settings["done"], curve[-1]
            started -= seconds

        for round_number in range(rounds_done, settings.rounds):
            generator = np.random.default_rng([seed, round_number])
            recall, masked = self.recall(copies), environment.numeric.masked
            rollout = play(vectors, network, recall, horizon, generator, masked, self._siblings)
            rollout = rollout._replace(rewards=rollout.rewards * settings.reward_scale)
            if round_number == 0:
                # An untrained actor is uniform on any scale, so these steps remain its own.
                network.fit_scale(torch.from_numpy(rollout.inputs).flatten(0, 1).to(device))
            share_left = 1 - round_number / settings.rounds
            lesson = self._lesson(environment, rollout, round_number)
            _update(
                network, optimiser, rollout, settings, share_left, generator, self._siblings, lesson
            )
            episodes, steps = episodes + int(rollout.ended.sum()), steps + int(rollout.played.sum())

            # The curve follows the greedy policy, on one task after another.
            watched = tasks[round_number % len(tasks)]
            greedy = restore_network(
                self.recall, self._with_actor(saved, network), "trained", environment.numeric
            )
            scores = self.runner.play(
                watched, greedy, training_seeds(generator, _EPISODES_PER_POINT)
            ).scores
            seconds = self.clock.seconds() - started
            curve.append(CurvePoint(episodes, steps, seconds, watched.name, float(scores.mean())))
            if (done := round_number + 1) % ROUNDS_PER_CHECKPOINT == 0:
                progress = {**described, "done": done, "curve": curve}
                state = saved._replace(settings=progress, arrays=_state_arrays(network, optimiser))
                self.checkpoints.save(run, self._with_actor(state, network))
            listener.advanced(done / settings.rounds, curve[-1])
        return Learned(self._with_actor(saved, network), curve)

    def _lesson(
        self, environment: Environment, rollout: Rollout, round_number: int
    ) -> tuple[Ints, float] | None:
        taught = self.settings.imitation if isinstance(self.settings, PairedPpoSettings) else 0
        if not (self.teacher and (weight := teachers_weight(round_number, taught))):
            return None
        features = np.stack(rollout.features)[rollout.played]
        return self.teacher(features * environment.numeric.full_scale), weight

    def _vectors(
        self, environment: Environment, tasks: Sequence[AnyTask], copies: int
    ) -> list[VectorEnv[Any, Any, Any]]:
        others, focus = len(tasks) - 1, self.settings.focus
        shares = [(1 - focus) / others] * others + [focus] if others else [1.0]
        counts = [max(1, round(copies * share / self._siblings)) for share in shares]
        return [
            self.make_vector(environment=environment, task=task, num_envs=count * self._siblings)
            for task, count in zip(tasks, counts, strict=True)
        ]

    def _network(self, environment: Environment, seed: int) -> ActorCritic:
        codec = environment.numeric
        blank = np.ones((1, len(codec.full_scale)), np.float32)
        nothing = np.zeros((1, len(codec.option_counts)), np.int64)
        inputs = self.recall(1).inputs(blank, nothing, np.ones(1, np.bool_))
        with seeded_torch(seed):
            network = ActorCritic(
                inputs.shape[1], codec.option_counts, self.settings.width, self.settings.memory
            )
        if isinstance(self.settings, PairedPpoSettings):
            network.favour_first_options(self.settings.inertia)
        return network

    @staticmethod
    def _with_actor(saved: SavedPolicy, network: ActorCritic) -> SavedPolicy:
        actor, memory = network.actor_arrays(), network.memory_arrays()
        arrays = {**saved.arrays, **grouped("actor", actor), **grouped("memory", memory)}
        return saved._replace(arrays=arrays)
