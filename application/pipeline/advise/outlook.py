"""What is said of one pipeline after each snapshot."""

from enum import StrEnum
from typing import NamedTuple

from aepo.application.diagnostics import Diagnostic
from aepo.application.recordings.stream.snapshot import Snapshot
from aepo.domain.pipeline.monitoring.incidents import Incident


class Condition(StrEnum):
    STEADY = "steady"
    GROWING = "growing"
    DRAINING = "draining"
    REBALANCING = "rebalancing"
    STALLED = "stalled"
    INACTIVE = "inactive"


class Method(StrEnum):
    MODEL = "model"
    NO_CHANGE = "no-change"
    STRAIGHT_LINE = "straight-line"


class Forecast(NamedTuple):
    """What will happen if nothing is done."""

    horizon_s: float
    lag: float
    interval: tuple[float, float]
    breach_in_s: float | None
    drained_in_s: float | None
    method: Method = Method.MODEL
    """Of the lag and its interval."""


class Record(NamedTuple):
    """How the forecasts have fared. Each error is a mean absolute error, in messages."""

    forecasts: int
    error: float
    no_change_error: float
    straight_line_error: float
    inside_interval: float
    """The share of the outcomes that the intervals held."""
    model_error: float = 0.0
    """The model's own, whichever forecast was shown."""


class Recommendation(NamedTuple):
    consumers: int
    admit: float
    reasons: tuple[str, ...]
    pages: tuple[str, ...] = ()
    """The texts of a runbook's page rules that hold."""
    diagnostics: tuple[Diagnostic, ...] = ()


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
    snapshot: Snapshot | None = None
    alerts: tuple[str, ...] | None = None
    """The user's alerts that would be firing, if any were given."""
