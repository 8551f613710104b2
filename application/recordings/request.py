"""Which recordings to read, and how."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from aepo.application.recordings.selection import GroupSelection

EXAMPLE = "example"
STANDARD_INPUT = "-"
KAFKA = "kafka://"


class Upload(NamedTuple):
    """A file that is already in memory."""

    name: str
    content: bytes


class Columns(Protocol):
    """Arrays by their names, as in a dict or a data frame."""

    def keys(self) -> Iterable[Any]: ...
    def __getitem__(self, name: Any, /) -> Any: ...


Location = str | PathLike[str] | Upload | Columns
"""A string is a file, `example`, `-`, a Prometheus URL or kafka://HOST:PORT/TOPIC."""


def is_prometheus(source: Location) -> bool:
    return isinstance(source, str) and source.startswith(("http://", "https://"))


def is_kafka(source: Location) -> bool:
    return isinstance(source, str) and source.startswith(KAFKA)


def is_brokers(source: Location) -> bool:
    """A Kafka address with no topic."""
    return is_kafka(source) and "/" not in str(source).removeprefix(KAFKA).removesuffix("/")


def is_topic(source: Location) -> bool:
    return is_kafka(source) and not is_brokers(source)


@dataclass(frozen=True)
class ReadRequest:
    sources: Sequence[Location]
    mapping: Path | Mapping[str, Any] | None = None
    """A mapping file, or what one holds."""
    group: str | Sequence[str] | None = None
    """Names, or patterns in which `*` is any text. So is `exclude_group`."""
    start: str | None = None
    """For Prometheus: a time, or a length of time ago such as 2h. So is `end`."""
    end: str | None = None
    step: str | None = None
    headers: Sequence[str] = ()
    """For Prometheus, each as NAME: VALUE."""
    kafka_config: Path | None = None
    exclude_group: str | Sequence[str] | None = None
    workloads: Mapping[str, Sequence[str]] = field(
        default_factory=dict, metadata={"is_flag": False}
    )
    """By group, the deployments that run it, as a manifest says. A mapping's own come first."""

    @property
    def selection(self) -> GroupSelection:
        return GroupSelection.of(self.group, self.exclude_group)

    @property
    def is_live(self) -> bool:
        """Whether following its first source has no end."""
        if is_prometheus(source := self.sources[0]):
            return not (self.start or self.end)
        return is_kafka(source) or (isinstance(source, str) and source == STANDARD_INPUT)
