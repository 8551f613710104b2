"""How a group's consumers are set up, under Kafka's own names where it has them."""

from collections.abc import Callable, Mapping
from difflib import get_close_matches
from typing import Any, NamedTuple

from aepo.domain.errors import InvalidInputError

Value = str | float | bool
Settings = Mapping[str, Value]

CLIENT, ASSIGNOR, PROTOCOL = "client", "partition.assignment.strategy", "protocol"
BATCH, FETCH_BYTES = "max.poll.records", "max.partition.fetch.bytes"
MESSAGE_BYTES, POLL_COST, MEMBERS_PER_POD = "message_bytes", "poll_cost_ms", "members_per_pod"
STATIC, SESSION = "group.instance.id", "session.timeout.ms"
COMMIT_INTERVAL = "auto.commit.interval.ms"
JAVA_BATCH = 500
PROTOCOLS = ("eager", "cooperative", "consumer")
_EVEN_ASSIGNORS = ("even", "roundrobin", "sticky", "cooperativesticky", "uniform")


def _one_of(*words: str) -> Callable[[Any], Value]:
    def read(given: Any) -> Value:
        if (word := str(given).lower()) not in words:
            raise ValueError(f"must be {', '.join(words[:-1])} or {words[-1]}")
        return word

    return read


def _number(least: float, most: float, *, whole: bool = True) -> Callable[[Any], Value]:
    def read(given: Any) -> Value:
        try:
            number = float(str(given))
        except ValueError:
            number = least - 1
        if not least <= number <= most or (whole and number % 1):
            raise ValueError(f"must be a {'whole ' * whole}number from {least:,} to {most:,}")
        return int(number) if not number % 1 else number

    return read


def _assignor_named(given: Any) -> str:
    """The first of a list, by librdkafka's name or by its Java class's."""
    first = str(given).split(",")[0].strip().rpartition(".")[2]
    return first.lower().removesuffix("assignor").replace("-", "")


def _assignor(given: Any) -> Value:
    if (name := _assignor_named(given)) not in ("range", *_EVEN_ASSIGNORS):
        raise ValueError("must be range, even, roundrobin, sticky, cooperative-sticky or uniform")
    return "range" if name == "range" else "even"


class Setting(NamedTuple):
    default: Value
    read: Callable[[Any], Value]
    meaning: str


SETTINGS = {
    CLIENT: Setting(
        "other",
        _one_of("java", "librdkafka", "other"),
        "java takes its partitions in turns, librdkafka prefetches, and other takes them together.",
    ),
    ASSIGNOR: Setting("range", _assignor, "range deals out each topic by itself, and even all."),
    BATCH: Setting(1, _number(1, 10**9), "The most messages in a batch."),
    FETCH_BYTES: Setting(1_048_576, _number(1, 2**31), "The most of one partition in a fetch."),
    MESSAGE_BYTES: Setting(100, _number(1, 2**31), "A message's size, as it is stored."),
    POLL_COST: Setting(
        0, _number(0, 10**6, whole=False), "What a poll takes beyond its messages, as for a flush."
    ),
    MEMBERS_PER_POD: Setting(1, _number(1, 1000), "The consumers that each pod runs."),
    STATIC: Setting(
        False,
        lambda given: str(given).lower() not in ("", "false", "0", "null"),
        "Whether members leave in silence, as static members and Kafka Streams do.",
    ),
    SESSION: Setting(45_000, _number(0, 10**7), "How long a silent member keeps its partitions."),
}
# These two have other homes in a site.
_READERS = {name: it.read for name, it in SETTINGS.items()} | {
    PROTOCOL: _one_of(*PROTOCOLS),
    "group.protocol": _one_of("classic", "consumer"),
    COMMIT_INTERVAL: _number(0, 10**7),
}


def read_setting(name: str, given: Any) -> Value:
    if name not in _READERS:
        near = get_close_matches(name, _READERS, 1)
        hint = f"did you mean {near[0]}?" if near else f"there are {', '.join(_READERS)}"
        raise InvalidInputError(f"there is no setting {name!r:.60}; {hint}")
    try:
        return _READERS[name](given)
    except ValueError as error:
        raise InvalidInputError(f"the setting {name} {error}, not {given!r:.60}") from None


def read_settings(given: Mapping[str, Any]) -> dict[str, Value]:
    """Checks them, and works out the protocol from what a consumer's properties say of it."""
    settings = {name: read_setting(name, value) for name, value in given.items()}
    assignor = _assignor_named(given.get(ASSIGNOR, ""))
    if settings.pop("group.protocol", None) == "consumer":
        settings.setdefault(PROTOCOL, "consumer")
    elif assignor == "cooperativesticky":
        settings.setdefault(PROTOCOL, "cooperative")
    return settings


def site_fields(protocol: str, settings: Settings) -> dict[str, Any]:
    """Those of a `Site` that follow from the settings."""
    value: dict[str, Any] = {name: settings.get(name, it.default) for name, it in SETTINGS.items()}
    fetched = max(1.0, value[FETCH_BYTES] / value[MESSAGE_BYTES])
    return {
        "cooperative": protocol != "eager",
        "consumer_protocol": protocol == "consumer",
        "even_assignor": value[ASSIGNOR] == "even",
        "members_per_pod": int(value[MEMBERS_PER_POD]),
        "max_poll_records": float(value[BATCH]),
        "fetch_records": 0.0 if value[CLIENT] == "other" else fetched,
        "poll": value[POLL_COST] / 1000,
        "prefetches": value[CLIENT] != "java",
        "leaves_silently": bool(value[STATIC]),
        "session_timeout": value[SESSION] / 1000,
    }
