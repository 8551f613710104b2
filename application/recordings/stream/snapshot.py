"""One pipeline as a dashboard shows it at one time."""

from typing import NamedTuple

from aepo.application.diagnostics import Diagnostic


class Snapshot(NamedTuple):
    """Resets and rewinds have been taken out of the counts. None is a value that wasn't read."""

    time: float
    """Seconds since 1970. It rises from each of a pipeline's snapshots to the next."""
    lag: float | None
    produced: float | None
    """Messages since any fixed moment. So is `shed`."""
    shed: float = 0.0
    consumers: int | None = None
    downstream: float | None = None
    """Seconds that a message's call downstream takes."""
    partitions: int | None = None
    diagnostics: tuple[Diagnostic, ...] = ()
    """Whatever was repaired or missing in reading it."""
