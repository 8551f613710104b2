"""What the console's jobs are given.

The server runs each job on a thread of a process of its own, and sends its progress to the page.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

from aepo.domain.errors import InvalidInputError

Value = TypeVar("Value")


class ControlError(InvalidInputError):
    """Wrong input, with the name of the page's control that can put it right."""

    def __init__(self, control: str, message: str) -> None:
        super().__init__(message)
        self.control = control


class Memory(Protocol):
    """Results that may be wanted again. Any of them may be forgotten at any time."""

    def recall(self, key: Hashable) -> Any:
        """None if it isn't there."""

    def remembered(self, key: Hashable, make: Callable[[], Value]) -> Value: ...


class RunningJob(Protocol):
    @property
    def memory(self) -> Memory: ...

    def pause(self) -> None:
        """Call it often. It lets newer jobs go first, and ends this one if it was cancelled."""

    def progress(self, doing: str, share: float | None = None) -> None:
        """Tells the user, and pauses."""

    def check_files(self, ids: Sequence[str]) -> None:
        """Refuses uploads that the server no longer has, or that are too large together."""

    def read(self, file_id: str, doing: str) -> Iterator[bytes]:
        """An upload's content. Taking it reports progress."""
