"""The port through which the use cases play a group."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

import numpy as np

from aepo.application.arrays import Floats, Ints
from aepo.domain.pipeline.scaling.runbook import Runbook
from aepo.domain.pipeline.site import Site

Result = TypeVar("Result")
_FIRST_SECONDS = 30


@dataclass(frozen=True)
class Load:
    """What a group is put through."""

    offered: Floats
    """For each second. So is `downstream`."""
    downstream: Floats
    first_lag: float
    shares: Floats | None = None
    """A row of the partitions' shares for each period. Without them, the site's hold throughout."""
    share_ends: Floats | None = None
    """The second at which each period but the last ends."""
    first_lags: Floats | None = None
    """By partition, as are `first_waits`. Without them, `first_lag` is spread by the shares."""
    first_waits: Floats | None = None
    events: Floats = field(default_factory=lambda: np.empty((0, 3)))
    """Rows of a second, an `Event` and its subject, in the order of time."""

    @property
    def first_rate(self) -> float:
        """The rate at which messages are taken to have come before the start."""
        return float(self.offered[:_FIRST_SECONDS].mean())


@dataclass(frozen=True, kw_only=True)
class Trace:
    """Down to `paging`, each array has a value for the end of each second."""

    produced: Floats
    """Messages since the start."""
    lag: Floats
    wait: Floats
    """Of the oldest message that isn't committed, in any partition."""
    consumers: Ints
    """Pods that are ready."""
    members: Ints
    busy: Floats
    """The share of their time that the members work."""
    paging: Ints
    shed: float
    ends: Floats = field(default_factory=lambda: np.empty((0, 0)))
    """If asked for: a row of the partitions' offsets at 0, `every`, twice `every`... seconds."""
    commits: Floats = field(default_factory=lambda: np.empty((0, 0)))


class Simulator(Protocol):
    def replay(self, site: Site, load: Load, sizes: Ints, every: int = 0) -> Trace:
        """What happens with this many pods in each second, those that are down included."""

    def replays(
        self, sites: Sequence[Site], load: Load, sizes: Ints, changes: Ints, seconds: Ints
    ) -> Floats:
        """For each site, a row of the lags and one of the waits at the ends of these seconds.

        The sites have the same partitions. Each has a row of `changes`, the seconds at which its
        pods go from one of the `sizes` to the next.
        """

    def run(
        self, site: Site, load: Load, runbook: Runbook, consumers: int, every: int = 0
    ) -> Trace:
        """What happens with the runbook in charge, from this many pods."""

    def each(self, play: Callable[[Site], Result], sites: Sequence[Site]) -> Iterator[Result]:
        """`map`, on several cores."""
