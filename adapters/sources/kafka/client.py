"""What the clients share: the address, the connection, and its errors."""

import logging
import re
import signal
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from threading import current_thread, main_thread
from typing import Any, NamedTuple, TypeVar

from confluent_kafka import KafkaError, KafkaException

from aepo.adapters.sources import refusals
from aepo.adapters.sources.kafka.causes import is_fatal, trouble_of
from aepo.adapters.sources.kafka.properties import place_of, refusal
from aepo.application.recordings.readings.ports import Log
from aepo.application.shadow.troubles import Troubles
from aepo.domain.errors import InvalidInputError

Client = TypeVar("Client")

SCHEME = "kafka://"
DEFAULT_GROUP = "aepo-shadow"
_ADDRESS = re.compile(r"kafka://([^/@\s?]+)/([\w.-]{1,249})(?:\?group=([^&\s]+))?", re.ASCII)
_BROKERS = re.compile(r"kafka://([^/@\s?=]+)/?")
_SPELLINGS = {"-1": "all", "t": "true", "1": "true", "f": "false", "0": "false"}


class Address(NamedTuple):
    brokers: str
    topic: str
    group: str


def parse_brokers(url: str) -> str:
    if not (found := _BROKERS.fullmatch(url)):
        raise refusals.WRONG_BROKERS.error()
    return found[1]


def parse_address(url: str) -> Address:
    # The URL is not quoted back, in case someone put a password in it.
    if not (found := _ADDRESS.fullmatch(url)):
        code = refusals.NO_TOPIC if _BROKERS.fullmatch(url) else refusals.WRONG_KAFKA_ADDRESS
        raise code.error()
    return Address(found[1], found[2], found[3] or DEFAULT_GROUP)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Holds back Ctrl-C and SIGTERM. Raised in a librdkafka callback, they become a SystemError."""
    held: list[int] = []
    stops = (signal.SIGINT, signal.SIGTERM) if current_thread() is main_thread() else ()
    usual = {stop: signal.signal(stop, lambda number, _: held.append(number)) for stop in stops}
    try:
        yield
    finally:
        for stop, handler in usual.items():
            signal.signal(stop, handler)
        if held:
            signal.raise_signal(held[0])


def open_client(
    given: Mapping[str, str],
    on_error: Callable[[KafkaError], object],
    make: Callable[[dict[str, Any]], Client],
    usual: Mapping[str, Any],
    fixed: Mapping[str, Any],
    why_fixed: str = "no message may be lost",
) -> Client:
    for name in given.keys() & fixed.keys():
        value, needed = given[name].lower(), str(fixed[name]).lower()
        if _SPELLINGS.get(value, value) != needed:
            place = place_of(name, given)
            raise InvalidInputError(f"{place} can only be {needed}: {why_fixed}")
    # Whatever matters in librdkafka's own log also reaches `on_error`.
    log = logging.getLogger("aepo.librdkafka")
    log.disabled = "debug" not in given
    log.setLevel(logging.DEBUG)
    try:
        return make({**usual, **given, **fixed, "error_cb": on_error, "logger": log})
    except (KafkaException, TypeError, ValueError) as error:
        cause = error.args[0]
        raise refusal(cause.str() if type(cause) is KafkaError else str(cause), given) from None


class Connection:
    """Makes clients with the user's settings, and gathers their errors."""

    def __init__(self, settings: Mapping[str, str], log: Log) -> None:
        self._settings = settings
        self.errors: deque[KafkaError] = deque()
        self.troubles = Troubles(log, "Kafka")

    def open(
        self,
        make: Callable[[dict[str, Any]], Client],
        usual: Mapping[str, Any],
        fixed: Mapping[str, Any],
    ) -> Client:
        """The user's settings replace the `usual` ones, and may only repeat the `fixed` ones."""
        return open_client(self._settings, self.errors.append, make, usual, fixed)

    def report(self) -> bool:
        """Passes on the errors so far. Returns whether one of them broke the client for good."""
        broken = False
        while self.errors:
            error = self.errors.popleft()
            broken |= is_fatal(error)
            self.troubles.note(trouble_of(error, self._settings), error.code())
        return broken
