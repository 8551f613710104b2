"""What is said of one pipeline after each snapshot."""

from enum import StrEnum
from typing import NamedTuple

from aepo.application.diagnostics import Diagnostic


class Condition(StrEnum):
    STEADY = "steady"
    GROWING = "growing"
    DRAINING = "draining"
    REBALANCING = "rebalancing"
    STALLED = "stalled"


class Forecast(NamedTuple):
    """What will happen if nothing is done."""

    horizon_s: float
    lag: float
    interval: tuple[float, float]
    breach_in_s: float | None
    drained_in_s: float | None


class Record(NamedTuple):
    """How the forecasts have fared. Each error is a mean absolute error, in messages."""

    forecasts: int
    error: float
    no_change_error: float
    straight_line_error: float
    inside_interval: float
    """The share of the outcomes that the intervals held."""


class Recommendation(NamedTuple):
    consumers: int
    admit: float
    reasons: tuple[str, ...]
    pages: tuple[str, ...] = ()
    """The texts of a runbook's page rules that hold."""


class Incident(NamedTuple):
    opened: float
    """Seconds since 1970. With the series, it names the incident."""
    event: str
    """On the snapshot that does so, `opened`, `updated` or `closed`. Otherwise it is `open`."""
    why: str
    peak_lag: float
    longest_wait_s: float
    may_be_older: bool = False
    """It opened so soon after the first snapshot that an earlier start might find it open."""


class Outlook(NamedTuple):
    """None is what can't be known yet. With no `advice`, `abstentions` say why."""

    time: float
    state: Condition | None
    lag: float | None
    wait_s: float | None
    produced_per_s: float | None
    consumed_per_s: float | None
    consumers: int | None
    forecast: Forecast | None
    advice: Recommendation | None
    record: Record | None = None
    incident: Incident | None = None
    site_fits: bool | None = None
    abstentions: tuple[str, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
