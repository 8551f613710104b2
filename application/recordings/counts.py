"""Turns an offset, a counter or a rate into a count that only rises."""

from typing import NamedTuple

import numpy as np

from aepo.application.arrays import Floats
from aepo.application.recordings.bad_scrapes import dips
from aepo.application.recordings.time_series import Kind, TimeSeries

ROWS_IN_A_GAP = 3


class Count(NamedTuple):
    times: Floats
    total: Floats
    """Since the first time."""
    level: Floats
    """As it was recorded."""
    falls: Floats
    """The times of its resets or rewinds."""


def _from_rate(times: Floats, rates: Floats) -> Floats:
    seconds = np.diff(times)
    gaps = seconds > ROWS_IN_A_GAP * np.median(seconds) if len(seconds) else seconds > 0
    return np.where(gaps, (rates[:-1] + rates[1:]) / 2, rates[1:]) * seconds


def count_of(series: TimeSeries) -> Count:
    times, values = series.times, series.values
    if series.kind is Kind.RATE:
        return Count(times, np.append(0.0, _from_rate(times, values).cumsum()), values, times[:0])
    # A fall that the next row undoes is a bad scrape, and would count the whole level again.
    sound = ~dips(values)
    times, values = times[sound], values[sound]
    rises, seconds = np.diff(values), np.diff(times)
    if (fell := rises < 0).any():
        # What passed during a fall wasn't seen, so the pace on either side stands in for it.
        pace = (rises / seconds)[~fell]
        usual = np.interp(times[1:], times[1:][~fell], pace) * seconds if len(pace) else 0.0
        least = values[1:] if series.kind is Kind.COUNTER else 0.0
        rises = np.where(fell, np.maximum(usual, least), rises)
    return Count(times, np.append(0.0, rises.cumsum()), values, times[1:][fell])
