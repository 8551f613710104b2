"""Range queries to a server with Prometheus's API, as labelled series. It knows no mapping."""

from base64 import b64encode
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Generic, NamedTuple, TypeVar

import httpx2
import msgspec
import numpy as np

from aepo.application.arrays import Bools, Floats
from aepo.application.shadow.troubles import RefusedError
from aepo.domain.errors import AepoError, InvalidInputError

POINTS_PER_REQUEST = 10_000
"""Prometheus refuses more than 11,000."""
_TIMEOUT_SECONDS = 60
_LONGEST_REASON = 400
_SAME_MOMENT = 0.0005
_BAD_REQUEST, _UNPROCESSABLE = 400, 422
_BUSY = (408, 425, 429, 499)


class UnreachableError(AepoError):
    """No reply came."""


class QueryError(InvalidInputError):
    """The server won't evaluate this query, at least over these times."""


class Series(NamedTuple):
    labels: Mapping[str, str]
    values: Floats
    """One for each time that was asked for, or NaN."""
    present: Bools
    """Where the series has a point. A point's own value can be NaN."""


class Answer(NamedTuple):
    series: list[Series]
    warnings: Mapping[str, Bools]
    """Each of the server's warnings, and the times that it came with."""
    partial: Bools
    """Where the server says that some of its data was left out."""


class Points(msgspec.Struct, gc=False):
    """One series as the server wrote it: its labels, and pairs of a time and a number."""

    metric: dict[str, str] = {}
    values: list[tuple[float, str]] = []


_Item = TypeVar("_Item")


class _Data(msgspec.Struct, Generic[_Item]):
    result: list[_Item] | None


class _Reply(msgspec.Struct, Generic[_Item], rename="camel"):
    data: _Data[_Item]
    warnings: list[str] | None = None
    is_partial: bool = False


def _pages(times: Floats, step: float) -> Iterator[slice]:
    first = 0
    while first < len(times):
        end = int(np.searchsorted(times, times[first] + (POINTS_PER_REQUEST - 0.5) * step))
        yield slice(first, end)
        first = end


class PrometheusClient:
    """Ask `moments` which times the server will answer for, then `query_range` about those.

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

    def moments(self, times: Floats, step: float) -> Floats:
        """The times within `times`, which are `step` apart, that the server really evaluates.

        Thanos and Mimir may move them to multiples of `step`. VictoriaMetrics fills its newest
        points with copies of an older one. Asking for the time itself shows both.
        """
        found = [times[:0]]
        for page in _pages(times, step):
            for each in (
                self._ask("vector(time())", times[page], step, _Reply[Points]).data.result or ()
            ):
                stamps, values = self._columns(each)
                found.append(stamps[np.abs(values - stamps) < 4 * _SAME_MOMENT])
        moments = np.unique(np.concatenate(found))
        asked = (moments > times[0] - _SAME_MOMENT) & (moments < times[-1] + _SAME_MOMENT)
        return np.asarray(moments[asked])

    def query_range(self, query: str, times: Floats, step: float) -> Answer:
        """Each point is placed by its own timestamp. One for any other time is left out."""
        series: dict[frozenset[tuple[str, str]], Series] = {}
        warnings: dict[str, Bools] = {}
        partial = np.zeros(len(times), np.bool_)
        for page in _pages(times, step):
            reply = self._ask(query, times[page], step, _Reply[Points])
            partial[page] = reply.is_partial
            for warning in map(self._quotable, reply.warnings or ()):
                warnings.setdefault(warning, np.zeros_like(partial))[page] = True
            for each in reply.data.result or ():
                if (key := frozenset(each.metric.items())) not in series:
                    nothing = np.full(len(times), np.nan)
                    series[key] = Series(each.metric, nothing, np.zeros_like(partial))
                stamps, values = self._columns(each)
                places = np.searchsorted(times, stamps - _SAME_MOMENT).clip(max=len(times) - 1)
                asked = np.abs(times[places] - stamps) <= _SAME_MOMENT
                series[key].values[places[asked]] = values[asked]
                series[key].present[places[asked]] = True
        return Answer([each for each in series.values() if each.present.any()], warnings, partial)

    def points(
        self, query: str, times: Floats, step: float
    ) -> tuple[Iterator[Points], list[str], bool]:
        """For very many series over a few times: the series, warnings and whether it's partial.

        Each series is decoded when it is reached, since that makes it several times larger.
        """
        reply = self._ask(query, times, step, _Reply[msgspec.Raw])
        warnings = list(map(self._quotable, reply.warnings or ()))
        return self._decoded(reply.data.result or []), warnings, reply.is_partial

    def _decoded(self, series: list[msgspec.Raw]) -> Iterator[Points]:
        try:
            yield from map(msgspec.json.Decoder(Points).decode, series)
        except (ValueError, RecursionError):
            raise AepoError(f"{self.name} gave a series that can't be read") from None

    def _columns(self, points: Points) -> Floats:
        try:
            columns: Floats = np.array(points.values, np.float64).reshape(-1, 2).T
        except ValueError:
            raise AepoError(f"{self.name} gave a value that is no number") from None
        return columns

    def _ask(
        self, query: str, times: Floats, step: float, shape: type[_Reply[_Item]]
    ) -> _Reply[_Item]:
        span = {"start": f"{times[0]:.3f}", "end": f"{times[-1]:.3f}", "step": f"{step:.3f}"}
        # With its cache on, VictoriaMetrics moves a long range. Other servers ignore this field.
        form = {"query": query, **span, "nocache": "1"}
        try:
            reply = self._client.post("api/v1/query_range", data=form)
        except httpx2.HTTPError as error:
            reason = self._quotable(str(error) or type(error).__name__)
            raise UnreachableError(f"cannot reach Prometheus at {self.name}: {reason}") from None
        status = reply.status_code
        if reply.is_success:
            with suppress(ValueError, RecursionError):
                return msgspec.json.decode(reply.content, type=shape)
        reason, explained = reply.text, False
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            reason, explained = str(reply.json()["error"]), True
        said = self._quotable(reason)
        if status == _UNPROCESSABLE or (status == _BAD_REQUEST and explained):
            raise QueryError(f"Prometheus refused the query: {said}")
        kind = AepoError if reply.is_server_error or status in _BUSY else RefusedError
        raise kind(f"{self.name} gave no query result (HTTP {status}){said and ': '}{said}")

    def _quotable(self, text: str) -> str:
        """The server's words on one short line. It may repeat what we sent it."""
        for secret in self._secrets:
            text = text.replace(secret, "***")
        text = " ".join(text.split())
        return text if len(text) <= _LONGEST_REASON else text[:_LONGEST_REASON] + "..."
