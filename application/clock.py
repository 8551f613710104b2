"""The port that tells the time."""

from typing import Protocol


class Clock(Protocol):
    def seconds(self) -> float:
        """Never goes back. Only differences mean anything."""
