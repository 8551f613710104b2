"""Advises on every pipeline of a source, as they come and go."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any, Protocol

from aepo.application.clock import Clock
from aepo.application.diagnostics import Code, Diagnostic
from aepo.application.pipeline.advise.announcing import Announcer, LastPublished
from aepo.application.pipeline.advise.fleet_status import FleetStatus
from aepo.application.pipeline.advise.lines import key_of, line_of
from aepo.application.pipeline.advise.outlook import Outlook
from aepo.application.pipeline.fitted_site import FittedSite, labels, site_for
from aepo.application.pipeline.limits import WaitLimits
from aepo.application.recordings.readings.ports import Advice, Expectations
from aepo.application.recordings.selection import group_in
from aepo.application.recordings.stream.assembler import LATE, Assembler, StreamSettings
from aepo.application.recordings.stream.parts import usual_spacing
from aepo.application.recordings.stream.samples import ReplayPhase, Samples
from aepo.application.recordings.stream.snapshot import Snapshot
from aepo.application.recordings.time_series import Labels
from aepo.application.shadow.ports import Metric
from aepo.application.words import duration
from aepo.domain.errors import InvalidInputError
from aepo.domain.pipeline.monitoring.incidents import OPENED

NO_SITE = Code(
    "site-learned-instead",
    "The site file has no site for this series, so one is learned as with {--site} auto.",
)
SKIPPING = Code("skipping-values", "skipping values with {reason}")
UNLISTED = Code(
    "series-without-site",
    "the site file has no site for {subject}: such series are treated as by {--site} auto",
)
RESTARTED = Code("model-restarted", "The model failed on this reading, and starts again: {error}.")
ALREADY_WRITTEN = "a line that an earlier run wrote"


class Advisor(Protocol):
    def see(self, snapshot: Snapshot) -> Outlook: ...


def _nothing_known(time: float, why: str) -> Outlook:
    return Outlook(time, None, None, None, None, None, None, None, None, abstentions=(why,))


@dataclass(slots=True)
class _Pipeline:
    key: str
    max_wait: float
    announcer: Announcer
    touched: float = -inf
    """When it last had a reading, on the clock by which series are forgotten."""
    advisor: Advisor | None = None
    diagnostics: tuple[Diagnostic, ...] = ()
    first: float = -inf
    last: float = -inf
    spacing: float = 0.0


class Fleet:
    """With no `sites`, each is learned. `published` is what an earlier run last wrote."""

    def __init__(
        self,
        sites: Sequence[FittedSite],
        limits: WaitLimits,
        advisor_for: Callable[[FittedSite | None, float, str | None], Advisor],
        stream: StreamSettings,
        status: FleetStatus,
        clock: Clock,
        published: Mapping[Labels, LastPublished],
    ) -> None:
        self._sites, self._advisor_for, self._stream = sites, advisor_for, stream
        self._by_labels = {frozenset(site.series.items()): site for site in sites}
        self._status, self._clock, self._assembler = status, clock, Assembler(stream)
        self._limits = limits
        self._pipelines = {series: self._new(series, last) for series, last in published.items()}
        self._swept = -inf
        self._counts: Counter[str] = Counter()
        self._doubts: dict[str, Diagnostic] = {}
        self._doubted: set[str] = set()

    def __call__(self, readings: Samples, expectations: Expectations) -> list[Advice]:
        wall, in_order = self._clock.seconds(), self._stream.in_time_order
        lines, ready = [], self._assembler.take(readings, wall)
        for series, snapshot in ready:
            if (pipeline := self._pipelines.get(series)) is None:
                pipeline = self._pipelines[series] = self._new(series, LastPublished())
            age = readings.age + (ready[-1][1].time - snapshot.time if readings.age else 0.0)
            if line := self._advise(series, pipeline, snapshot, readings.phase, age):
                lines.append(line)
            # A gap in the warm-up must not make it forget what the earlier run wrote.
            last = max(snapshot.time, pipeline.announcer.published_until)
            pipeline.touched = last if in_order else wall
        if in_order:
            self._status.now = self._assembler.now
        return lines + self._forget(self._assembler.now)

    def doubts(self, readings: Samples) -> Sequence[str]:
        for reason in self._assembler.skipped:
            self._doubts[reason] = SKIPPING(reason=reason)
        fresh = [str(doubt) for kind, doubt in self._doubts.items() if kind not in self._doubted]
        self._doubted.update(self._doubts)
        return fresh

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return list(self._doubts.values())

    def summary(self) -> dict[str, Any]:
        return {
            "pipelines": self._counts["pipelines"],
            "incidents": self._counts["incidents"],
            "already_written": self._counts[ALREADY_WRITTEN],
            "late_values": self._assembler.skipped[LATE],
        }

    def metrics(self, latest: Advice | None) -> Iterable[Metric]:
        return [
            Metric("incidents", "Incidents opened", self._counts["incidents"]),
            Metric("skipped_values", "Values not used", dict(self._assembler.skipped), "reason"),
        ]

    def _new(self, series: Labels, last: LastPublished) -> _Pipeline:
        return _Pipeline(key_of(series), self._limits.of(dict(series)), Announcer(last))

    def _advise(
        self,
        series: Labels,
        pipeline: _Pipeline,
        snapshot: Snapshot,
        phase: ReplayPhase,
        age: float,
    ) -> Advice | None:
        """None for a reading that gets no line."""
        outlook, announcer, time = (
            self._see(series, pipeline, snapshot),
            pipeline.announcer,
            snapshot.time,
        )
        was_written = time <= announcer.published_until
        if was_written or phase is ReplayPhase.PAST:
            incident = announcer.open
        else:
            incident = announcer.announce(outlook.incident, time, time - pipeline.first)
        diagnostics = (*pipeline.diagnostics, *outlook.diagnostics)
        outlook = outlook._replace(incident=incident, diagnostics=diagnostics)
        line = line_of(pipeline.key, series, pipeline.max_wait, outlook)
        is_new = phase is ReplayPhase.NEW and not was_written
        is_sure = is_new or (was_written and incident is not None)
        partitions = snapshot.by_partition
        self._status.post(line, time, pipeline.spacing, age, partitions, warming_up=not is_sure)
        if was_written and phase is ReplayPhase.NEW:
            self._counts[ALREADY_WRITTEN] += 1
        if is_new and incident and incident.event == OPENED:
            self._counts["incidents"] += 1
        return line if is_new else None

    def _see(self, series: Labels, pipeline: _Pipeline, snapshot: Snapshot) -> Outlook:
        time = snapshot.time
        if pipeline.last == -inf:
            self._counts["pipelines"] += 1
        elif time > pipeline.last:
            pipeline.spacing = usual_spacing(pipeline.spacing, time - pipeline.last)
        else:  # Its clock was put back.
            pipeline.advisor, pipeline.announcer.published_until = None, -inf
            self._status.remove(pipeline.key)
        pipeline.last = time
        if pipeline.advisor is None:
            site = self._site_of(series)
            pipeline.diagnostics = (
                (NO_SITE(labels(dict(series))),) if self._sites and site is None else ()
            )
            pipeline.advisor = self._advisor_for(site, pipeline.max_wait, group_in(dict(series)))
            pipeline.first = time
        try:
            return pipeline.advisor.see(snapshot)
        except (ArithmeticError, ValueError, LookupError) as error:
            # One pipeline's impossible numbers must not end the advice on the others.
            pipeline.advisor = None
            name = labels(dict(series))
            failure = RESTARTED(name, error=f"{error!r:.200}")
            self._doubts.setdefault(failure.code, failure.under(name))
            return _nothing_known(time, failure.message)

    def _site_of(self, series: Labels) -> FittedSite | None:
        if not self._sites:
            return None
        try:
            # Thousands of sites are looked up at once, and a lone one by the usual rule.
            return self._by_labels.get(frozenset(series)) or site_for(self._sites[:2], dict(series))
        except InvalidInputError:
            self._doubts.setdefault(UNLISTED.name, UNLISTED(labels(dict(series))))
            return None

    def _forget(self, now: float) -> list[Advice]:
        """A pipeline that has been silent for long is dropped, and its incident closed."""
        patience, lines = self._stream.forget_after, []
        if now == -inf or abs(now - self._swept) <= patience / 16:
            return []
        self._swept = now
        for series, pipeline in list(self._pipelines.items()):
            announcer = pipeline.announcer
            if pipeline.touched == -inf:  # Only the earlier run has seen it.
                in_order = self._stream.in_time_order
                pipeline.touched = max(now, announcer.published_until) if in_order else now
            if now - pipeline.touched <= patience:
                continue
            del self._pipelines[series]
            self._status.remove(pipeline.key)
            why = f"There has been no reading for {duration(patience)}."
            if closed := announcer.close(why):
                time = max(pipeline.last, announcer.published_until) + patience
                last = _nothing_known(time, why)._replace(incident=closed)
                lines.append(line_of(pipeline.key, series, pipeline.max_wait, last))
        return lines
