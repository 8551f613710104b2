"""Plays a language model's episodes side by side, since they spend their time waiting."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from threading import Event

import numpy as np

from aepo.application.arrays import Ints
from aepo.application.research.episodes.session import Session
from aepo.application.research.evaluation.records import Attempt, EpisodeRecord, Run, Transcriber
from aepo.application.research.evaluation.reliability import trials_json, usage_json
from aepo.application.research.evaluation.runners import EpisodeRunner, Played, pooled
from aepo.application.research.policies.base import Policy
from aepo.application.research.policies.language import ModelPolicy
from aepo.domain.environments.core.task import AnyTask, Ratio


def _played(episode: EpisodeRecord) -> Played:
    measures = {name: Ratio(*sides) for name, sides in episode.measures.items()}
    return Played(np.array([episode.score]), measures, len(episode.steps), episode.flags)


@dataclass(frozen=True)
class ModelRunner:
    others: EpisodeRunner
    """For the policies that ask no model."""
    open_session: Callable[[AnyTask, str], Session]
    """For a task, and a policy's name."""
    run: Run
    workers: int
    trials: int = 1

    def play(self, task: AnyTask, policy: Policy, seeds: Ints) -> Played:
        """A seed's score is the mean of its trials."""
        if not isinstance(policy, ModelPolicy):
            return self.others.play(task, policy, seeds)
        attempts = [
            Attempt(task.env, task.name, policy.name, seed, trial)
            for seed in seeds.tolist()
            for trial in range(self.trials)
        ]
        self._play_all(task, policy, [each for each in attempts if each not in self.run.finished])
        episodes = [self.run.finished[each] for each in attempts]
        played = pooled(map(_played, episodes))
        return played._replace(
            scores=played.scores.reshape(-1, self.trials).mean(axis=1),
            details={"trials": trials_json(episodes), "usage": usage_json(episodes)},
        )

    def _play_all(self, task: AnyTask, policy: ModelPolicy, attempts: list[Attempt]) -> None:
        stop, pool = Event(), ThreadPoolExecutor(self.workers)
        try:
            playing = [pool.submit(self._play_one, task, policy, each, stop) for each in attempts]
            for episode in as_completed(playing):
                episode.result()
        finally:
            # After an error or Ctrl-C, no episode goes on to make (and pay for) another call.
            stop.set()
            pool.shutdown(wait=False, cancel_futures=True)

    def _play_one(self, task: AnyTask, policy: ModelPolicy, attempt: Attempt, stop: Event) -> None:
        session = self.open_session(task, policy.name)
        transcriber = Transcriber(session.environment.codec)
        act = policy.heard_by(transcriber.called).start(task, attempt.seed)
        episode = session.reset(task, attempt.seed)
        while not episode.done:
            if stop.is_set():
                return
            action, flags = act(episode.now.observation)
            episode = session.step(action, flags)
            transcriber.stepped(episode, action, flags)
        self.run.add(transcriber.record(attempt, episode))
