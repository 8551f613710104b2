"""Keeps score of the forecasts, against "no change" and a straight line."""

from collections import deque
from math import exp
from typing import NamedTuple

from aepo.application.pipeline.advise.measures import Measures
from aepo.application.pipeline.advise.outlook import Forecast, Record

_MEMORY_SECONDS = 1800.0
_LINE_SECONDS = 30.0
_LEAST_APART = 1.9
_COVERAGE = 0.9


class _Promise(NamedTuple):
    due: float
    forecast: Forecast
    lag: float
    line: float


class Scorer:
    """A forecast assumes that nothing is done, so one that a change of size overtakes is void."""

    def __init__(self) -> None:
        self._promises: deque[_Promise] = deque()
        self._lags: deque[tuple[float, float]] = deque()
        self._last: Measures | None = None
        self._count, self._weight, self._scored_at = 0, 0.0, 0.0
        self._sums = [0.0] * 4
        self.record: Record | None = None
        self.stretch = 1.0
        """How much wider than at first the intervals must be to hold nine outcomes in ten."""

    def see(self, now: Measures) -> None:
        last, self._last = self._last, now
        promises = self._promises
        if last is None or last.consumers != now.consumers or now.elapsed > 3 * now.spacing:
            promises.clear()
            return
        while promises and promises[0].due <= now.time + 0.1 * now.elapsed:
            promise = promises.popleft()
            early = max(now.time - promise.due, 0.0) / now.elapsed
            self._score(promise, now.lag + (last.lag - now.lag) * early)

    def expect(self, now: Measures, forecast: Forecast | None) -> None:
        lags = self._lags
        if lags and now.time - lags[-1][0] < _LEAST_APART:
            return
        lags.append((now.time, now.lag))
        while len(lags) > 2 and lags[1][0] <= now.time - _LINE_SECONDS:
            lags.popleft()
        if forecast and len(lags) > 1:
            slope = (now.lag - lags[0][1]) / (now.time - lags[0][0])
            line = max(now.lag + slope * forecast.horizon_s, 0.0)
            self._promises.append(_Promise(now.time + forecast.horizon_s, forecast, now.lag, line))

    def _score(self, promise: _Promise, lag: float) -> None:
        low, high = promise.forecast.interval
        inside = low <= lag <= high
        errors = (abs(lag - guess) for guess in (promise.forecast.lag, promise.lag, promise.line))
        apart = promise.due - self._scored_at
        kept = exp(-apart / _MEMORY_SECONDS)
        self._sums = [
            total * kept + new for total, new in zip(self._sums, (*errors, inside), strict=True)
        ]
        self._count, self._weight = self._count + 1, self._weight * kept + 1.0
        self._scored_at = promise.due
        self.record = Record(self._count, *(total / self._weight for total in self._sums))
        step = min(apart, 15.0) / 60.0 * (_COVERAGE - inside)
        self.stretch = min(max(self.stretch * exp(step), 0.25), 8.0)
