"""What is known of a site: each number, how sure it is, and what it was learned from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from math import isclose
from statistics import NormalDist
from typing import Any

import numpy as np

from aepo.application.arrays import Floats
from aepo.application.diagnostics import Code, Diagnostic
from aepo.application.pipeline.layout import respread
from aepo.application.pipeline.settings import (
    ASSIGNOR,
    BATCH,
    CLIENT,
    COMMIT_INTERVAL,
    JAVA_BATCH,
    PROTOCOL,
    SETTINGS,
    Settings,
    Value,
    site_fields,
)
from aepo.domain.pipeline.site import Site

MAX_PARTITIONS = 4096
LOWER_BOUND = "lower-bound"
UNITS = {
    "concurrency": "messages",
    "downstream": "s",
    "own": "s",
    "crowding": "s",
    "coherence": "s",
    "start_delay": "s",
    "rebalance": "s",
    "stagger": "ratio",
    "commit_interval": "s",
    "skew": "ratio",
}
"""Each number's unit. All but `skew`, the busiest partition over the quietest, are `Site`'s."""
NO_SITE = Code("no-site", "the site file has no site for {subject}; it has: {known}")
MEANINGS = {
    "concurrency": "The messages that a member works on at once.",
    "downstream": "What a message's call downstream usually takes.",
    "own": "What the rest of a message's work takes while no other consumer is busy.",
    "crowding": "What each other busy consumer adds to a message.",
    "coherence": "What each pair of busy consumers adds, as when they make each other retry.",
    "start_delay": "From asking for a consumer until it has started.",
    "rebalance": "The pause when one consumer joins, or any leave.",
    "stagger": "The share of that pause that is added each time the number who join doubles.",
    "commit_interval": "How often offsets are committed.",
    "skew": "The busiest partition's messages over the quietest one's.",
}
_DRAWS_BY_HAND = 24
_OF_SPEED = ("concurrency", "downstream", "own", "crowding", "coherence", "skew")


class Origin(StrEnum):
    FITTED = "fitted"
    GIVEN = "given"
    ASSUMED = "assumed"
    """The recording couldn't show it."""


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float
    source: Origin


@dataclass(frozen=True)
class Draw:
    """One whole set of numbers that explains the recording."""

    numbers: Mapping[str, float]
    heat: tuple[float, ...] = ()
    """Each partition's place from the quietest, 0, to the busiest, 1. It repeats as needed."""


@dataclass(frozen=True, kw_only=True)
class Recorded:
    """The least and the most that the fit saw. Beyond them the model extrapolates."""

    seconds: float
    consumers: tuple[int, int]
    backlogged_consumers: tuple[int, int] | None = None
    """The sizes that had a backlog, and so showed their speed."""
    peak_rate: float
    downstream: tuple[float, float] | None = None
    """While there was a backlog."""
    rescales: int
    largest_rescale: int
    """The most consumers that joined at once."""
    largest_rise: float = 0.0
    """The most that the messages a second rose within a minute."""


@dataclass(frozen=True, kw_only=True)
class HeldOut:
    """How a fit to the first two thirds did on the last third."""

    seconds: float
    horizon_s: float
    error: float
    """The mean error, in messages, of the change in lag over the horizon."""
    no_change_error: float
    """The same for a guess that the lag stays as it is."""
    recorded_peak_lag: float
    replayed_peak_lag: float


@dataclass(frozen=True, kw_only=True)
class FittedSite:
    series: Mapping[str, str] = field(default_factory=dict)
    partitions: int
    shares: tuple[float, ...] | None = None
    """As recorded. Without them, `skew` and each draw's `heat` stand in."""
    fitted_shares: tuple[float, ...] | None = None
    """What `shares` were before any edit."""
    topics: Mapping[str, int] = field(default_factory=dict)
    """How many of the recorded partitions each topic has, in their order."""
    protocol: str = "eager"
    protocol_source: Origin = Origin.GIVEN
    settings: Mapping[str, tuple[Value, Origin]] = field(default_factory=dict)
    """Any of `SETTINGS`. One that isn't here is assumed to have its default."""
    speed_from: str = "backlog"
    """What showed a member's speed, or `lower-bound` if nothing did."""
    estimates: Mapping[str, Estimate]
    """One for each of `UNITS`."""
    draws: tuple[Draw, ...] = ()
    """As fitted, the best first. They keep how the numbers' errors go together."""
    model_error: float = 0.1
    """The standard deviation of the logarithm of a predicted lag, beyond what the draws show."""
    recorded: Recorded | None = None
    held_out: HeldOut | None = None
    diagnostics: tuple[Diagnostic, ...] = ()
    """What the recording couldn't show."""

    def assumes(self, name: str) -> bool:
        if name == PROTOCOL:  # An edit may have left the word `assumed` beside another.
            return self.protocol_source is Origin.ASSUMED and self.protocol == "eager"
        if name in SETTINGS:
            return name not in self.settings or self.settings[name][1] is Origin.ASSUMED
        return self.estimates[name].source is Origin.ASSUMED

    def setting(self, name: str) -> Value:
        return self.settings[name][0] if name in self.settings else SETTINGS[name].default

    def with_settings(self, settings: Settings, source: Origin = Origin.GIVEN) -> "FittedSite":
        others, estimates = dict(settings), dict(self.estimates)
        site = self
        if PROTOCOL in others:
            site = replace(self, protocol=str(others.pop(PROTOCOL)), protocol_source=source)
        if COMMIT_INTERVAL in others:
            seconds = float(others.pop(COMMIT_INTERVAL)) / 1000
            estimates["commit_interval"] = Estimate(seconds, seconds, seconds, source)
        stated = {**self.settings, **{name: (value, source) for name, value in others.items()}}
        return replace(site, estimates=estimates, settings=stated)

    @property
    def has_edited_shares(self) -> bool:
        return self.fitted_shares not in (None, self.shares)

    @property
    def speed_is_lower_bound(self) -> bool:
        return self.speed_from == LOWER_BOUND

    @property
    def is_edited(self) -> bool:
        """In how fast it works, so that a recording must not be used to correct it."""
        return self.has_edited_shares or bool(self.best().poll) or any(map(self.edited, _OF_SPEED))

    def edited(self, name: str) -> bool:
        fitted = self.draws[0].numbers[name] if self.draws else self.estimates[name].value
        return not isclose(fitted, self.estimates[name].value)

    def best(self) -> Site:
        """With each number at its value."""
        values = {name: estimate.value for name, estimate in self.estimates.items()}
        return self._site(Draw(values, self.draws[0].heat if self.draws else ()))

    def as_fitted(self) -> Site:
        """Before any number was edited: the site that made the recordings."""
        return self._site(self.draws[0]) if self.draws else self.best()

    def plausible(self) -> list[Site]:
        """Equally likely sites, the best first, which follow any edited value or interval."""
        columns = {name: self._column(name) for name in UNITS}
        heats = [draw.heat for draw in self.draws] or [()] * _DRAWS_BY_HAND
        sites = [
            self._site(Draw({name: float(columns[name][at]) for name in UNITS}, heat))
            for at, heat in enumerate(heats)
        ]
        if self.assumes(CLIENT):  # Turns may double a wait, so some draws have the other kind.
            sites[2::4] = self._with(sites[2::4], self._other_client())
        if self.assumes(PROTOCOL):
            # A bound on the speed holds only for the assignor that it was worked out with.
            is_open = self.assumes(ASSIGNOR) and not self.speed_is_lower_bound
            assignor = "even" if is_open else self.setting(ASSIGNOR)
            sites[1::4] = self._with(sites[1::4], {PROTOCOL: "cooperative", ASSIGNOR: assignor})
        return sites

    def _other_client(self) -> Settings:
        """With its usual batch, unless the batch is known."""
        other = "librdkafka" if self.setting(CLIENT) == "java" else "java"
        usual = {BATCH: JAVA_BATCH if other == "java" else 1} if self.assumes(BATCH) else {}
        return {CLIENT: other, **usual}

    def _with(self, sites: Sequence[Site], settings: Settings) -> list[Site]:
        fields = self.with_settings(settings)._fields()
        return [site._replace(**fields) for site in sites]

    def _fields(self) -> dict[str, Any]:
        return site_fields(self.protocol, {name: it[0] for name, it in self.settings.items()})

    def _column(self, name: str) -> Floats:
        now = self.estimates[name]
        drawn = np.array([draw.numbers[name] for draw in self.draws])
        if (
            len(drawn)
            and drawn[0] > 0
            and np.allclose(interval(drawn), (now.low, now.high), atol=0)
        ):
            return np.asarray(drawn * (now.value / drawn[0]))
        # The interval was written by hand. Spread the draws over it, in the order that they had.
        count = len(drawn) or _DRAWS_BY_HAND
        ties = np.random.default_rng(list(UNITS).index(name)).random(count)
        ranks = np.lexsort((ties, drawn) if len(drawn) else (ties,)).argsort()
        low, high = now.low, now.high
        if not low <= now.value <= high:
            low = high = now.value
        column = np.interp((ranks + 0.5) / count, (0.05, 0.5, 0.95), (low, now.value, high))
        column[0] = now.value
        return column

    def _site(self, draw: Draw) -> Site:
        numbers = dict(draw.numbers)
        skew = numbers.pop("skew")
        if self.shares is not None:
            weights = np.array(self.shares)
        else:
            heat = draw.heat or np.linspace(1.0, 0.0, self.partitions)
            weights = skew ** np.resize(heat, self.partitions)
        topics = tuple(self.topics.values())
        topics = topics if len(topics) > 1 and sum(topics) == len(weights) else ()
        shares, topics = respread((weights / weights.sum()).tolist(), topics, self.partitions)
        fields: dict[str, Any] = {**self._fields(), **numbers}
        return Site(shares, topics=topics, **fields)


def rounded(value: float) -> float:
    return float(f"{value:.4g}")


def interval(drawn: Floats) -> tuple[float, float]:
    """It holds nine in ten of the draws, and the first."""
    low, high = np.quantile(drawn, (0.05, 0.95), method="hazen")
    return rounded(min(low, drawn[0])), rounded(max(high, drawn[0]))


def even_normals(random: np.random.Generator, count: int, columns: int) -> Floats:
    """Each column has one value from each equally likely slice of a normal distribution."""
    slices = [NormalDist().inv_cdf((at + 0.5) / count) for at in range(count)]
    return random.permuted(np.tile(np.array(slices)[:, None], columns), axis=0)


def site_for(sites: Sequence[FittedSite], series: Mapping[str, str]) -> FittedSite:
    """The site with these labels. A lone site serves a recording if either of them has none."""
    for site in sites:
        if site.series == series or (len(sites) == 1 and not (site.series and series)):
            return site
    known = "; ".join(labels(site.series) for site in sites)
    raise NO_SITE.error(labels(series), known=known)


def labels(series: Mapping[str, str]) -> str:
    return ", ".join(f"{key}={value}" for key, value in series.items()) or "an unlabelled series"
