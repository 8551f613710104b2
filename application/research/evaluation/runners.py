"""Two ways to play a policy on given seeds. They give the same numbers."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, NamedTuple, Protocol

import numpy as np

from aepo.application.arrays import Floats, Ints
from aepo.application.research.episodes.environment import Catalog, Environment
from aepo.application.research.episodes.episode import (
    ApplyDecision,
    AuditTrail,
    CloseEpisode,
    Episode,
    NoAuditTrail,
    ResetEpisode,
)
from aepo.application.research.episodes.ports import RandomSource
from aepo.application.research.episodes.simulator import Simulator
from aepo.application.research.policies.base import Policy, batch_actor
from aepo.application.research.policies.batched import BatchedPolicy
from aepo.domain.environments.core.task import AnyTask, Ratio

# Enough to spread numpy's overhead, and small enough to stay in cache.
EPISODES_PER_BATCH = 2048
# Interpreted episodes are far larger, and their rules take most of the time anyway.
EPISODES_SIDE_BY_SIDE = 128


class Played(NamedTuple):
    scores: Floats
    measures: Mapping[str, Ratio]
    steps: int
    flags: Mapping[str, int]
    details: Mapping[str, Any] = MappingProxyType({})
    """Whatever else a runner has to report, as JSON values."""


class EpisodeRunner(Protocol):
    def play(self, task: AnyTask, policy: Policy, seeds: Ints) -> Played: ...


def pooled(parts: Iterable[Played]) -> Played:
    scores, steps = [], 0
    measures: dict[str, Ratio] = {}
    flags: Counter[str] = Counter()
    for played in parts:
        scores.append(played.scores)
        steps += played.steps
        flags.update(played.flags)
        for name, ratio in played.measures.items():
            so_far = measures.get(name, Ratio(0.0, 0.0))
            measures[name] = Ratio(so_far.part + ratio.part, so_far.whole + ratio.whole)
    return Played(np.concatenate(scores), measures, steps, +flags)


def _in_batches(seeds: Ints, size: int) -> Iterable[Ints]:
    return (seeds[start : start + size] for start in range(0, len(seeds), size))


@dataclass(frozen=True)
class InterpretedRunner:
    """Through the use cases, and so into the audit trail."""

    reset_episode: ResetEpisode
    apply_decision: ApplyDecision
    close_episode: CloseEpisode

    @classmethod
    def open(cls, randomness: RandomSource, audit: AuditTrail | None = None) -> "InterpretedRunner":
        audit = audit or NoAuditTrail()
        return cls(ResetEpisode(randomness, audit), ApplyDecision(audit), CloseEpisode(audit))

    def play(self, task: AnyTask, policy: Policy, seeds: Ints) -> Played:
        if isinstance(policy, BatchedPolicy):
            batches = _in_batches(seeds, EPISODES_SIDE_BY_SIDE)
            return pooled(self._play_side_by_side(task, policy, batch) for batch in batches)
        return pooled(self.play_one(task, policy, seed) for seed in seeds.tolist())

    def play_one(self, task: AnyTask, policy: Policy, seed: int) -> Played:
        episode = self.reset_episode(task, seed, policy.name)
        act = policy.start(task, seed)
        flags: Counter[str] = Counter()
        while not episode.done:
            choice = act(episode.now.observation)
            episode = self.apply_decision(episode, choice.action, choice.flags)
            if choice.flags:
                flags.update(choice.flags)
        return self._closed(episode, flags)

    def _play_side_by_side(self, task: AnyTask, policy: BatchedPolicy, seeds: Ints) -> Played:
        episodes = [self.reset_episode(task, seed, policy.name) for seed in seeds.tolist()]
        act = policy.start_many(len(episodes))
        while running := {row: e.now.observation for row, e in enumerate(episodes) if not e.done}:
            for row, action in zip(running, act(running), strict=True):
                episodes[row] = self.apply_decision(episodes[row], action)
        return pooled(self._closed(episode, {}) for episode in episodes)

    def _closed(self, episode: Episode, flags: Mapping[str, int]) -> Played:
        self.close_episode(episode)
        measures = episode.setting.task.measures(episode.now.state)
        return Played(np.array([episode.score]), measures, episode.steps_taken, flags)


@dataclass(frozen=True)
class LockstepRunner:
    simulator: Simulator

    def play(self, task: AnyTask, policy: Policy, seeds: Ints) -> Played:
        batches = _in_batches(seeds, EPISODES_PER_BATCH)
        return pooled(self._play_batch(task, policy, batch) for batch in batches)

    def _play_batch(self, task: AnyTask, policy: Policy, seeds: Ints) -> Played:
        batch = self.simulator.open(task, seeds)
        act = batch_actor(policy, task, seeds, self.simulator.observation_of)
        flags: Counter[str] = Counter()
        steps, actions = 0, None
        while (running := batch.running).any():
            actions, raised = act(batch.signals, actions)
            batch.step(actions)
            steps += int(np.count_nonzero(running))
            for flag, rows in raised.items():
                flags[flag] += int(np.count_nonzero(rows & running))
        return Played(batch.scores(), batch.measures(), steps, flags)


@dataclass(frozen=True)
class FastestRunner:
    """Compiled when both the environment and the policy allow it."""

    interpreted: EpisodeRunner
    catalog: Catalog[Environment]

    def play(self, task: AnyTask, policy: Policy, seeds: Ints) -> Played:
        load = self.catalog.named(task.env).batch
        runner = LockstepRunner(load()) if load and policy.lockstep else self.interpreted
        return runner.play(task, policy, seeds)
