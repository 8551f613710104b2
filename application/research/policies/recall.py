"""What a network is shown: the observation, and perhaps a digest of its own past.

A recall is built from the policy's observations and actions alone, never from hidden state.
What each one outputs is part of the stored format: to change it, add one under a new name.
"""

from typing import ClassVar, Protocol

from aepo.application.arrays import Bools, Features, Ints


class Recall(Protocol):
    name: ClassVar[str]
    """What a saved policy calls it."""

    def __init__(self, copies: int) -> None: ...

    def inputs(self, features: Features, previous: Ints, fresh: Bools) -> Features:
        """Called once a step. `fresh` rows have just begun, and have no previous action."""


class NoRecall:
    name: ClassVar[str] = "none"

    def __init__(self, copies: int) -> None: ...

    def inputs(self, features: Features, previous: Ints, fresh: Bools) -> Features:
        return features
