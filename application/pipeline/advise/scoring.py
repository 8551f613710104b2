"""Keeps score of the forecasts, and shows whichever is winning: the model's or a simple guess."""

from collections import deque
from math import ceil, exp, inf
from typing import NamedTuple

from aepo.application.pipeline.advise.measures import Measures
from aepo.application.pipeline.advise.outlook import Forecast, Method, Record

_MEMORY_SECONDS = 1800.0
_LINE_SECONDS = 30.0
_LEAST_APART = 1.9
_COVERAGE = 0.9
# A guess takes over once it has done this much better than the model, over this many seconds.
_CLEARLY, _LEAST_SCORED_SECONDS = 0.95, 120.0
_MISSES_KEPT, _MISSES_APART = 120, 14.0
_LEAST_STRETCH = 0.5
_METHODS = tuple(Method)


class _Calibration:
    """A calm group misses for other reasons than one in a backlog, so each has its own."""

    def __init__(self) -> None:
        self._misses: deque[float] = deque(maxlen=_MISSES_KEPT)
        self._last = -inf
        self.stretch = 1.0

    def add(self, time: float, miss: float) -> None:
        """`miss` is the stretch with which an interval would just have held its outcome."""
        if time - self._last < _MISSES_APART:
            return
        self._last, misses = time, self._misses
        misses.append(miss)
        rank = ceil(_COVERAGE * (len(misses) + 1))
        stretch = sorted(misses)[rank - 1] if rank <= len(misses) else max(1.0, *misses)
        self.stretch = max(stretch, _LEAST_STRETCH)


class _Promise(NamedTuple):
    due: float
    shown: Forecast
    guesses: tuple[float, float, float]
    """The lag by each `Method`."""
    below: float
    """How far the interval reached before it was stretched. So with `above`."""
    above: float
    calibration: _Calibration


class Scorer:
    """A forecast assumes that nothing is done, so one that a change of size overtakes is void."""

    def __init__(self) -> None:
        self._promises: deque[_Promise] = deque()
        self._lags: deque[tuple[float, float]] = deque()
        self._calm, self._in_a_backlog = _Calibration(), _Calibration()
        self._last: Measures | None = None
        self._count, self._weight, self._scored_at = 0, 0.0, 0.0
        self._sums = [0.0] * 5
        self.record: Record | None = None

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

    def best(self, now: Measures, modelled: Forecast, *, backlog: bool) -> Forecast:
        """The forecast to show, whose interval would have held nine of the last outcomes in ten."""
        lags, horizon = self._lags, modelled.horizon_s
        if is_scored := not lags or now.time - lags[-1][0] >= _LEAST_APART:
            lags.append((now.time, now.lag))
            while len(lags) > 2 and lags[1][0] <= now.time - _LINE_SECONDS:
                lags.popleft()
        slope = (now.lag - lags[0][1]) / (now.time - lags[0][0] or 1.0)
        guesses = modelled.lag, now.lag, max(now.lag + slope * horizon, 0.0)
        lag = guesses[winner := self._winner(now)]
        low, high = min(modelled.interval[0], lag), max(modelled.interval[1], lag)
        below, above = max(lag - low, 0.5), max(high - lag, 0.5)
        calibration = self._in_a_backlog if backlog else self._calm
        interval = max(lag - calibration.stretch * below, 0.0), lag + calibration.stretch * above
        shown = modelled._replace(lag=lag, interval=interval, method=_METHODS[winner])
        if is_scored and len(lags) > 1:
            self._promises.append(
                _Promise(now.time + horizon, shown, guesses, below, above, calibration)
            )
        return shown

    def _winner(self, now: Measures) -> int:
        if self._count * max(now.spacing, _LEAST_APART) < _LEAST_SCORED_SECONDS:
            return 0
        _, no_change, line, _, model = self._sums
        errors = [_CLEARLY * model, no_change, line]
        return errors.index(min(errors))

    def _score(self, promise: _Promise, lag: float) -> None:
        (low, high), miss = promise.shown.interval, lag - promise.shown.lag
        model, no_change, line = (abs(lag - guess) for guess in promise.guesses)
        kept = exp(-(promise.due - self._scored_at) / _MEMORY_SECONDS)
        new = abs(miss), no_change, line, low <= lag <= high, model
        self._sums = [total * kept + more for total, more in zip(self._sums, new, strict=True)]
        self._count, self._weight = self._count + 1, self._weight * kept + 1.0
        self._scored_at = promise.due
        self.record = Record(self._count, *(total / self._weight for total in self._sums))
        promise.calibration.add(promise.due, max(miss / promise.above, -miss / promise.below))
