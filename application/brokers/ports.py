"""What the brokers are asked, and where their answers are kept."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, Protocol

from aepo.application.recordings.selection import GroupSelection

Partition = tuple[str, int]
"""A topic, and a partition's number."""
Moment = tuple[Partition, float]
"""A partition, and a time in seconds since 1970."""


class Group(NamedTuple):
    name: str
    commits: Mapping[Partition, int | None]
    """For each partition of its topics that has an end. None where it has never committed."""
    members: int | None = None
    """None if the brokers can't count them, as when consumers choose their own partitions."""
    protocol: str = ""
    assignor: str = ""
    is_whole: bool = True
    """If not, a partition that is missing may only have had no leader."""
    ages: Mapping[Partition, float] = {}
    """Of the oldest waiting message, where it came before the first reading."""


class BrokerReading(NamedTuple):
    time: float
    ends: Mapping[Partition, int]
    groups: Sequence[Group]
    gaps: Mapping[str, Sequence[str]] = {}
    """By reason, the groups that were left out, or read in part."""


class Stamp(NamedTuple):
    """Of one message."""

    offset: int
    time: float


class Brokers(Protocol):
    def read(self, selection: GroupSelection) -> BrokerReading:
        """Raises AepoError if nothing could be read."""

    def first_since(self, moments: Collection[Moment]) -> Mapping[Moment, Stamp | None]:
        """The first message at or after each, or None. What wasn't answered is left out."""


class ReadingFiles(Protocol):
    def write(self, reading: BrokerReading) -> None:
        """All of it or none."""

    @property
    def is_full(self) -> bool:
        """Whether the next reading will begin another file."""
