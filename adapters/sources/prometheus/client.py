"""Range queries to a server with Prometheus's API, as labelled series. It knows no mapping."""

import re
from base64 import b64encode
from collections.abc import Iterator, Mapping
from contextlib import suppress

import httpx2
import msgspec

from aepo.application.arrays import Floats
from aepo.application.shadow.troubles import RefusedError
from aepo.domain.errors import AepoError, InvalidInputError

POINTS_PER_REQUEST = 10_000
"""Prometheus refuses more than 11,000."""
_TIMEOUT_SECONDS = 60
_LONGEST_REASON = 400
_BAD_REQUEST, _UNPROCESSABLE = 400, 422
_TOO_LARGE = re.compile(r"too many samples|max.?(?:fetched|samples|chunks)", re.IGNORECASE)
_BUSY = (408, 425, 429, 499)


class UnreachableError(AepoError):
    """No reply came."""


class QueryError(InvalidInputError):
    """The server won't evaluate this query, at least over these times."""


class TooLargeError(QueryError):
    """It may answer for fewer times."""


class Points(msgspec.Struct, gc=False):
    """One series as the server wrote it: its labels, and pairs of a time and a number."""

    metric: dict[str, str] = {}
    values: list[tuple[float, str]] = []


class _Data(msgspec.Struct):
    result: list[msgspec.Raw] | None


class _Reply(msgspec.Struct, rename="camel"):
    data: _Data
    warnings: list[str] | None = None
    is_partial: bool = False


class PrometheusClient:
    """One request at a time, for `queries`.

    It raises QueryError for a bad query, RefusedError for a wrong path or login, UnreachableError
    for no reply, and a plain AepoError for a server that is busy or failing.
    """

    def __init__(
        self, url: str, headers: Mapping[str, str], secret_headers: Mapping[str, str]
    ) -> None:
        try:
            self._client = httpx2.Client(
                base_url=url, headers={**headers, **secret_headers}, timeout=_TIMEOUT_SECONDS
            )
        except (httpx2.InvalidURL, UnicodeError):
            raise InvalidInputError("the Prometheus address is not a valid URL") from None
        address = self._client.base_url
        if not address.host or (address.port and not address.userinfo and "@" in url):
            raise InvalidInputError(
                "the Prometheus address is not a valid URL: in a password, write / as %2F"
            )
        self.name = address.netloc.decode()
        login = b64encode(f"{address.username}:{address.password}".encode()).decode()
        words = (value.rpartition(" ")[2] for value in secret_headers.values())
        self._secrets = [*filter(None, (address.password and login, address.password, *words))]

    def close(self) -> None:
        self._client.close()

    def points(
        self, query: str, times: Floats, step: float
    ) -> tuple[Iterator[Points], list[str], bool]:
        """The series, the server's warnings, and whether it says that some data was left out.

        Each series is decoded when it is reached, since that makes it several times larger.
        """
        span = {"start": f"{times[0]:.3f}", "end": f"{times[-1]:.3f}", "step": f"{step:.3f}"}
        return self._opened(self._ask("query_range", {"query": query, **span}))

    def samples(
        self, selector: str, times: Floats, step: float
    ) -> tuple[Iterator[Points], list[str], bool]:
        """As `points`, but one metric as it was scraped, from a step before the first time."""
        query = f"{selector}[{round(1000 * (times[-1] - times[0] + step))}ms]"
        return self._opened(self._ask("query", {"query": query, "time": f"{times[-1]:.3f}"}))

    def _opened(self, reply: _Reply) -> tuple[Iterator[Points], list[str], bool]:
        warnings = list(map(self._quotable, reply.warnings or ()))
        return self._decoded(reply.data.result or []), warnings, reply.is_partial

    def _decoded(self, series: list[msgspec.Raw]) -> Iterator[Points]:
        try:
            yield from map(msgspec.json.Decoder(Points).decode, series)
        except (ValueError, RecursionError):
            raise AepoError(f"{self.name} gave a series that can't be read") from None

    def _ask(self, path: str, asked: Mapping[str, str]) -> _Reply:
        # With its cache on, VictoriaMetrics moves a long range. Other servers ignore this field.
        form = {**asked, "nocache": "1"}
        try:
            reply = self._client.post(f"api/v1/{path}", data=form)
        except httpx2.HTTPError as error:
            reason = self._quotable(str(error) or type(error).__name__)
            raise UnreachableError(f"cannot reach Prometheus at {self.name}: {reason}") from None
        status = reply.status_code
        if reply.is_success:
            with suppress(ValueError, RecursionError):
                return msgspec.json.decode(reply.content, type=_Reply)
        reason, explained = reply.text, False
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            reason, explained = str(reply.json()["error"]), True
        said = self._quotable(reason)
        if status == _UNPROCESSABLE or (status == _BAD_REQUEST and explained):
            raise (TooLargeError if _TOO_LARGE.search(said) else QueryError)(
                f"Prometheus refused the query: {said}"
            )
        kind = AepoError if reply.is_server_error or status in _BUSY else RefusedError
        raise kind(f"{self.name} gave no query result (HTTP {status}){said and ': '}{said}")

    def _quotable(self, text: str) -> str:
        """The server's words on one short line. It may repeat what we sent it."""
        for secret in self._secrets:
            text = text.replace(secret, "***")
        text = " ".join(text.split())
        return text if len(text) <= _LONGEST_REASON else text[:_LONGEST_REASON] + "..."
