"""What a front end lends to a job: somewhere to report to, and somewhere to keep results."""

from collections.abc import Callable, Hashable
from typing import Any, Protocol, TypeVar

Value = TypeVar("Value")


class Progress(Protocol):
    """Either method cancels the job by raising an exception of its own."""

    def pause(self) -> None:
        """Called before each simulated run, and before each of a policy's decisions."""

    def progress(self, doing: str, share: float | None = None) -> None: ...


class Memory(Protocol):
    """Results that may be wanted again. Any of them may be forgotten at any time."""

    def recall(self, key: Hashable) -> Any:
        """None if it isn't there."""

    def remembered(self, key: Hashable, make: Callable[[], Value]) -> Value: ...


class Unattended:
    """Hears nothing, and remembers nothing."""

    def pause(self) -> None:
        pass

    def progress(self, doing: str, share: float | None = None) -> None:
        pass

    def recall(self, key: Hashable) -> Any:
        return None

    def remembered(self, key: Hashable, make: Callable[[], Value]) -> Value:
        return make()


UNATTENDED = Unattended()
