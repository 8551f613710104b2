"""Plays a policy through a server, which has the last word on rewards and the score."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from aepo.application.research.episodes.replay import first_mismatch
from aepo.application.research.episodes.session import Session
from aepo.application.research.evaluation.records import (
    Attempt,
    EpisodeRecord,
    Run,
    StepRecord,
    Transcriber,
)
from aepo.application.research.policies.base import Policy
from aepo.application.research.policies.language import ModelPolicy
from aepo.domain.environments.core.task import AnyTask
from aepo.domain.errors import AepoError


class RemoteStep(NamedTuple):
    observation: Mapping[str, Any]
    reward: float
    done: bool
    score: float | None


class RemoteSession(Protocol):
    def reset(self, task: AnyTask, seed: int) -> RemoteStep: ...
    def step(self, action: Mapping[str, Any]) -> RemoteStep: ...


@dataclass
class Transcript:
    task: AnyTask
    rewards: list[float] = field(default_factory=list)
    flags: Counter[str] = field(default_factory=Counter)
    score: float | None = None
    """None unless the episode was played to its end."""
    success: bool = False


class Commentary(Protocol):
    def started(self, task: AnyTask) -> None: ...
    def stepped(self, number: int, step: StepRecord, *, done: bool) -> None: ...
    def ended(self, transcript: Transcript) -> None: ...


@dataclass(frozen=True)
class Infer:
    """The prompt and the veto are made from the rules installed here, so the episode is also
    played here, and a server that follows other rules stops the run."""

    remote: RemoteSession
    local: Session
    commentary: Commentary
    run: Run = field(default_factory=Run)

    def __call__(self, task: AnyTask, policy: Policy, seed: int, trial: int = 0) -> EpisodeRecord:
        """An episode that the run has already finished is told again, but not played."""
        attempt = Attempt(task.env, task.name, policy.name, seed, trial)
        if (finished := self.run.finished.get(attempt)) is None:
            self.local.reset(task, seed)
            self._check(self.remote.reset(task, seed))
        transcript = Transcript(task)
        self.commentary.started(task)
        try:
            if finished:
                for number, step in enumerate(finished.steps, 1):
                    self._tell(transcript, step, done=number == len(finished.steps))
            else:
                finished = self._play(policy, attempt, transcript)
            transcript.score, transcript.success = finished.score, finished.success
        finally:
            self.commentary.ended(transcript)
        return finished

    def _play(self, policy: Policy, attempt: Attempt, transcript: Transcript) -> EpisodeRecord:
        transcriber = Transcriber(self.local.environment.codec)
        if isinstance(policy, ModelPolicy):
            policy = policy.heard_by(transcriber.called)
        act = policy.start(transcript.task, attempt.seed)
        while self.local.running:
            action, flags = act(self.local.episode.now.observation)
            theirs = self.remote.step(self.local.environment.codec.action_json(action))
            episode = self.local.step(action, flags)
            self._check(theirs)
            self._tell(transcript, transcriber.stepped(episode, action, flags), done=episode.done)
        self.run.add(transcriber.record(attempt, self.local.episode))
        return self.run.finished[attempt]

    def _tell(self, transcript: Transcript, step: StepRecord, *, done: bool) -> None:
        transcript.rewards.append(step.reward)
        transcript.flags.update(step.flags)
        self.commentary.stepped(len(transcript.rewards), step, done=done)

    def _check(self, step: RemoteStep) -> None:
        episode = self.local.episode
        ours = {
            "observation": self.local.environment.codec.observation_json(episode.now.observation),
            "reward": episode.now.reward,
            "done": episode.done,
            "score": episode.score if episode.done else None,
        }
        if mismatch := first_mismatch(step._asdict(), ours):
            raise AepoError(
                f"the server follows other rules than this install: its {mismatch[0]} differs"
                f" at step {episode.steps_taken}. Use the same version of aepo on both sides"
            )
