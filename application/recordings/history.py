"""What really happened to one pipeline, in messages and seconds."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from aepo.application.arrays import Floats
from aepo.application.diagnostics import Diagnostic


@dataclass(frozen=True, kw_only=True)
class History:
    """Each array has a value for each row. Resets and rewinds have been taken out of the counts."""

    name: str
    """The file or server that it came from."""
    series: Mapping[str, str] = field(default_factory=dict)
    """The labels that tell it from the recording's other pipelines."""
    times: Floats
    """Seconds since 1970, strictly rising. Rows need not be evenly spaced, and may have gaps."""
    produced: Floats
    """Messages since the first row. It never falls, and is never NaN."""
    lag: Floats
    """Messages produced and not yet committed. It is never NaN."""
    shed: Floats
    """Messages turned away since the first row, or zeros."""
    consumers: Floats
    """The group's size, or NaN where it wasn't recorded."""
    downstream: Floats
    """Seconds that a message's call downstream took, or NaN."""
    wait: Floats
    """A measured 99th percentile of the wait, in seconds, or NaN."""
    partitions: int | None = None
    shares: Floats | None = None
    """Each partition's share of the messages, in the partitions' order, if the rows show it."""
    timezone: str | None = None
    """The zone to show its times in, if not UTC."""
    diagnostics: tuple[Diagnostic, ...] = ()
    """Whatever was repaired, left out or assumed in reading it."""

    @property
    def consumed(self) -> Floats:
        """On the same scale as `produced`, so it starts at minus the first lag."""
        return self.produced - self.lag
