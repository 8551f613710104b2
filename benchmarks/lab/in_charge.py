"""Whatever may be in charge of the lab's pipeline."""

from group import MOST_CONSUMERS
from rows import Sight

from aepo.domain.errors import InvalidInputError
from aepo.domain.pipeline.control import Orders


class InCharge:
    """Leaves the group at one size. The others change `orders`, which the lab obeys."""

    every: float = float("inf")
    """Seconds between calls of `look`."""

    def __init__(self, consumers: int) -> None:
        self.orders = Orders(consumers)

    def look(self, sight: Sight, bank_seconds: float) -> None:
        """Is shown the pipeline at the start, and then every `every` seconds."""

    def follow(self, line: str) -> None:
        """Is given each line of the recording as it is written."""

    def outcomes(self) -> dict[str, float]:
        """What it adds to the run's outcomes."""
        return {}

    def close(self) -> None:
        """Ends whatever it started."""


class Schedule(InCharge):
    """Sizes asked for at set times, written as `3,60:6,200:4`."""

    every = 1.0

    def __init__(self, text: str) -> None:
        try:
            first, *later = text.split(",")
            super().__init__(int(first))
            pairs = (step.split(":") for step in later)
            self._steps = sorted((int(second), int(size)) for second, size in pairs)
        except ValueError as error:
            raise InvalidInputError(f"Write sizes as 4 or as 3,60:6,200:4, not {text}.") from error
        sizes = [self.orders.consumers, *(size for _, size in self._steps)]
        if not 0 <= min(sizes) <= max(sizes) <= MOST_CONSUMERS:
            raise InvalidInputError(f"A group has from 0 to {MOST_CONSUMERS} consumers.")

    def look(self, sight: Sight, bank_seconds: float) -> None:
        while self._steps and self._steps[0][0] <= sight.time:
            self.orders = Orders(self._steps.pop(0)[1])
