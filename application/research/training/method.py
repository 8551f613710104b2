"""A way to learn a policy, as an environment offers it under `--agent`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from aepo.application.clock import Clock
from aepo.application.research.episodes.environment import Environment
from aepo.application.research.episodes.ports import RandomSource
from aepo.application.research.episodes.session import Session
from aepo.application.research.evaluation.runners import EpisodeRunner
from aepo.application.research.policies.saved import Restore
from aepo.application.research.training.ports import Checkpoints, Learner, Regressor


@dataclass(frozen=True)
class TrainingTools:
    """What one training run has at hand. A learner takes what it needs."""

    randomness: RandomSource
    clock: Clock
    runner: EpisodeRunner
    checkpoints: Checkpoints
    make_session: Callable[[Environment], Session]
    """Its episodes go into the audit trail, if the run keeps one."""
    make_regressor: Callable[[int, int, int], Regressor]
    """From a seed, and the numbers of inputs and hidden units."""
    device: str = "cpu"


@dataclass(frozen=True, kw_only=True)
class LearningMethod:
    name: str
    defaults: Any
    """A dataclass of settings, as `settings.py` describes."""
    make_learner: Callable[[Any, Environment, TrainingTools], Learner]
    """Its first argument is the settings."""
    restore: Restore
    resumes: bool = False
    """Whether it keeps checkpoints to go on from."""
    audits: bool = False
    """Whether it plays any episodes that an audit trail could record."""
    uses_device: bool = False
