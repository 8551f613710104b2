"""PPO's settings, apart from the trainer so that checking them needs no torch."""

from dataclasses import dataclass

from aepo.application.research.training.settings import check_ranges, setting


@dataclass(frozen=True)
class PpoSettings:
    rounds: int = setting(500, 1, 1_000_000, "times to play a batch and learn from it")
    batch: int = setting(25_600, 64, 2**22, "steps played in a round")
    minibatch: int = setting(1024, 16, 2**22, "steps in a gradient update")
    epochs: int = setting(2, 1, 100, "passes over each batch")
    width: int = setting(64, 4, 4096, "units in each of the two hidden layers")
    memory: int = setting(0, 0, 1024, "units of recurrent memory (a GRU); 0 for none")
    reward_scale: float = setting(1.0, 0, 1000, "multiplies rewards, to bring them near 1")
    rate: float = setting(0.003, 0, 1, "learning rate at the start; it falls evenly to 0")
    discount: float = setting(0.99, 0, 0.999, "weight of the next step against this one")
    trace: float = setting(0.9, 0, 1, "lambda of the advantage estimate")
    clip: float = setting(0.2, 0, 10, "how far a round may move an action's probability")
    entropy: float = setting(0.1, 0, 10, "bonus for staying undecided; it falls evenly to 0")
    focus: float = setting(
        0.6, 0, 1, "share of play given to the last task, when there are several"
    )

    def __post_init__(self) -> None:
        check_ranges(self)


@dataclass(frozen=True)
class PairedPpoSettings(PpoSettings):
    """For episodes of a fixed length whose luck is the same whatever the player does."""

    siblings: int = setting(4, 1, 64, "copies that share a seed, and are judged against each other")
    inertia: float = setting(2.0, 0, 10, "the untrained logit of each decision's first option")
    imitation: int = setting(0, 0, 1_000_000, "first rounds in which it also copies the runbook")
