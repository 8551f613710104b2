"""PPO as a learning method that any environment can offer. torch loads only when it trains."""

from collections.abc import Callable
from functools import partial

from aepo.adapters.rl.batch_envs import batch_env_for_learners
from aepo.application.arrays import Floats, Ints
from aepo.application.research.episodes.environment import Environment
from aepo.application.research.policies.network import restore_network
from aepo.application.research.policies.recall import NoRecall, Recall
from aepo.application.research.training.method import LearningMethod, TrainingTools
from aepo.application.research.training.ports import Learner
from aepo.application.research.training.ppo_settings import PpoSettings

FOR_COMPILED_RULES = PpoSettings()
FOR_INTERPRETED_RULES = PpoSettings(rounds=200, batch=6400, minibatch=1600, epochs=4)
"""Interpreted steps are dear, so PPO plays fewer of them and learns more from each."""


def _learner(
    recall: type[Recall],
    teacher: Callable[[Floats], Ints] | None,
    settings: PpoSettings,
    _environment: Environment,
    tools: TrainingTools,
) -> Learner:
    from aepo.adapters.learning.torch.ppo import PpoLearner

    make_vector = partial(batch_env_for_learners, tools.randomness)
    return PpoLearner(
        settings,
        tools.checkpoints,
        make_vector,
        tools.runner,
        tools.clock,
        tools.device,
        recall,
        teacher,
    )


def ppo(
    defaults: PpoSettings = FOR_COMPILED_RULES,
    recall: type[Recall] = NoRecall,
    teacher: Callable[[Floats], Ints] | None = None,
) -> LearningMethod:
    """`recall` is what the network is shown of its own past.

    `teacher` gives an action for each row of observations, for the setting `imitation`.
    """
    return LearningMethod(
        name="ppo",
        defaults=defaults,
        make_learner=partial(_learner, recall, teacher),
        restore=partial(restore_network, recall),
        resumes=True,
        uses_device=True,
    )
