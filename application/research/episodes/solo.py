"""The port for playing one episode at a time on compiled rules."""

from collections.abc import Mapping
from typing import Any, Protocol

from aepo.application.arrays import Features
from aepo.domain.environments.core.task import AnyTask


class Solo(Protocol):
    """Gives what the interpreter gives, to the last bit. It checks nothing and keeps no trail."""

    @property
    def task(self) -> AnyTask: ...

    def start(self, seed: int) -> tuple[Features, dict[str, Any]]: ...

    def step(self, action: Any) -> tuple[Features, float, bool, bool, dict[str, Any]]:
        """The features, the reward, whether it terminated or was truncated, and the `info`."""

    def numbers(self) -> Mapping[str, float]:
        """What `AutoresetBatch.info` holds for one copy."""


class SoloSource(Protocol):
    def compiled(self, task: AnyTask) -> Solo:
        """Whatever the wait."""

    def if_worthwhile(self, task: AnyTask, interpreted_steps: int) -> Solo | None:
        """Never compiles. It is told how many steps were interpreted since it was last asked."""
