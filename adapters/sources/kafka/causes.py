"""Why Kafka can't be used, in one message that holds no secret."""

from collections.abc import Mapping

from confluent_kafka import KafkaError

from aepo.adapters.sources.kafka.properties import without_secrets
from aepo.application.shadow.troubles import RefusedError
from aepo.domain.errors import AepoError

_DENIALS = {
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.GROUP_AUTHORIZATION_FAILED,
    KafkaError.CLUSTER_AUTHORIZATION_FAILED,
}
# These say only that a connection failed. The reason came before them.
_VAGUE = {KafkaError._ALL_BROKERS_DOWN, KafkaError._TIMED_OUT, KafkaError._TRANSPORT}


def is_fatal(error: KafkaError) -> bool:
    """Whether it broke the client for good."""
    return bool(error.fatal() or error.code() == KafkaError._FATAL)


def trouble_of(error: KafkaError, settings: Mapping[str, str]) -> AepoError:
    words = without_secrets(error.str(), settings)
    if error.code() == KafkaError._AUTHENTICATION:
        return RefusedError(
            "Kafka refused the login: check sasl.username, sasl.password and sasl.mechanism"
            f" ({words})"
        )
    if error.code() == KafkaError._SSL and "certificate verify failed" in words:
        return RefusedError(
            "Kafka's certificate is not trusted: ssl.ca.location must name its authority's"
            f" certificate, and the address a host that it was made for ({words})"
        )
    if is_fatal(error) or error.code() in _DENIALS:
        return RefusedError(f"Kafka refused: {words}")
    return AepoError(words)


class Causes:
    """A request only times out. Why it did is in the errors that the client reports meanwhile."""

    def __init__(self, brokers: str, settings: Mapping[str, str]) -> None:
        self._brokers, self._settings = brokers, settings
        self._last: AepoError | None = None

    def hear(self, error: KafkaError) -> None:
        if error.code() != KafkaError._ALL_BROKERS_DOWN and not isinstance(
            self._last, RefusedError
        ):
            self._last = trouble_of(error, self._settings)

    def forget(self) -> None:
        self._last = None

    def raise_refusal(self) -> None:
        if isinstance(self._last, RefusedError):
            raise self._last

    def of(self, failure: KafkaError) -> AepoError:
        own = trouble_of(failure, self._settings)
        if failure.code() not in _VAGUE:
            return own
        if isinstance(self._last, RefusedError):
            return self._last
        return AepoError(
            f"no broker answers at {self._brokers}: check that it is up, and that"
            f" security.protocol is what it takes ({self._last or own})"
        )
