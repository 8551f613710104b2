"""Plays alert rules on a group's scrapes, and holds their pages against its breaches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from aepo.application.arrays import Floats
from aepo.application.diagnostics import Diagnostic
from aepo.application.pipeline.alerts import codes
from aepo.application.pipeline.alerts.rules import Alert, AlertRules, Reads
from aepo.application.pipeline.alerts.scrapes import SCRAPE_SECONDS, Scrapes
from aepo.application.pipeline.paging import Breach, Page, judged
from aepo.application.pipeline.timeline import spans
from aepo.application.promql import Evaluation, Machine, evaluate, firing
from aepo.application.words import counted
from aepo.domain.errors import InvalidInputError
from aepo.domain.pipeline import exporters
from aepo.domain.pipeline.exporters import GroupCatalog
from aepo.domain.pipeline.metric_guesses import MEANINGS
from aepo.domain.promql.assembler import Labels, too_large
from aepo.domain.promql.lowering import Plan, lower
from aepo.domain.promql.machine.program import LOOKBACK
from aepo.domain.promql.syntax import Aggregate, Call

RECORDED = "recorded"
MAX_RESULTS = 50_000_000


@dataclass(frozen=True)
class AlertResult:
    alert: Alert
    result: str
    """`recorded`, or a runbook's name."""
    pages: tuple[Page, ...]
    """A page lasts for as long as any of the alert's series fires."""
    breaches: tuple[Breach, ...]
    judged: bool
    """Whether there was a limit on the wait."""

    @property
    def false_pages(self) -> int:
        return sum(page.false for page in self.pages)

    @property
    def missed_breaches(self) -> int:
        return sum(breach.lead_s is None for breach in self.breaches)

    @property
    def lead_s(self) -> float | None:
        """The median over the breaches that it paged for. It is negative if the page was late."""
        leads = [breach.lead_s for breach in self.breaches if breach.lead_s is not None]
        return median(leads) if leads else None

    def document(self) -> dict[str, Any]:
        return {
            "alert": self.alert.name,
            "result": self.result,
            "pages": len(self.pages),
            "false_pages": self.false_pages if self.judged else None,
            "missed_breaches": self.missed_breaches if self.judged else None,
            "lead_s": self.lead_s,
            "file": self.alert.file,
            "line": self.alert.line,
            "firing": [{"start_s": it.start_s, "end_s": it.end_s} for it in self.pages],
            "breaches": [vars(breach) for breach in self.breaches],
        }


class Evaluated(NamedTuple):
    labels: Sequence[Labels]
    values: Evaluation
    """Its times are seconds since the first scrape."""


def alert_verdict(results: Sequence[AlertResult]) -> str:
    """Of what was recorded."""
    if not (recorded := [it for it in results if it.result == RECORDED]):
        return "No alert could be played on this recording."
    pages, which = [page for it in recorded for page in it.pages], recorded[0].alert.name
    said = f"As recorded, {which} sends" if len(recorded) == 1 else "As recorded, the alerts send"
    said += f" {counted(len(pages), 'page') if pages else 'no page'}"
    if not recorded[0].judged:
        return f"{said}."
    said += f" ({sum(it.false for it in pages) or 'none'} false)" if pages else ""
    each = list(zip(*(it.breaches for it in recorded), strict=True))
    if not each:
        return f"{said}, and the wait never passes the limit."
    missed = sum(all(it.lead_s is None for it in same) for same in each)
    breaches = "the one breach" if len(each) == 1 else f"the {len(each):,} breaches"
    if len(each) == 1:
        return f"{said}, and {breaches} is {'missed' if missed else 'caught'}."
    return f"{said}, and {missed or 'none'} of {breaches} {'are' if missed > 1 else 'is'} missed."


@dataclass
class AlertPlayer:
    """For one group. It gathers what there is to say as it plays."""

    rules: AlertRules
    max_wait: float | None
    machine: Machine
    _said: dict[str, Diagnostic] = field(default_factory=dict)
    _other_metrics: dict[str, None] = field(default_factory=dict)
    _other_groups: dict[str, None] = field(default_factory=dict)
    _assumed: dict[str, None] = field(default_factory=dict)
    _played: bool = False

    def play(self, result: str, scrapes: Scrapes, breaches: Sequence[Breach]) -> list[AlertResult]:
        evaluated = ((it, self.evaluated(it, scrapes, result)) for it in self.rules.alerts)
        return [self.judged(it, result, values, breaches) for it, values in evaluated if values]

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        said = list(self._said.values())
        if self._assumed:
            said.append(codes.ASSUMED(matchers=list(self._assumed)))
        if self._other_groups:
            said.append(codes.OTHER_GROUP(alerts=list(self._other_groups)))
        if self._other_metrics:
            said.append(codes.OTHER_METRICS(alerts=list(self._other_metrics)))
        return (*([] if self._played else [codes.NONE_PLAYED()]), *said)

    def evaluated(
        self, alert: Alert, scrapes: Scrapes, result: str, at: Floats | None = None
    ) -> Evaluated | None:
        """By default at each interval from the first scrape on. None if it is passed over."""
        reads = self.rules.read_by(alert)
        catalog = GroupCatalog(scrapes.names, reads.guesses)
        if not (plan := self._lowered(alert, reads, catalog, scrapes)):
            return None
        sources = [catalog.sources[it] for it in plan.inputs]
        if np.isnan(scrapes.members).all() and max(sources)[0] >= exporters.MEMBERS:
            self._say(codes.NOT_RECORDED(alert.place))
            return None
        self._played, self._assumed = True, self._assumed | catalog.assumed
        for note in _notes(alert, reads, plan, scrapes, result):
            self._say(note)
        if _too_coarse(reads, scrapes):
            scrapes = scrapes.filled_in
        if at is None:
            at = scrapes.times[0] + np.arange(0.0, np.ptp(scrapes.times) + 1e-6, alert.interval)
        values = evaluate(plan, scrapes.times, scrapes.samples(sources), at, self.machine)
        if values.failure:
            failed = np.count_nonzero(values.failures)
            self._say(codes.FAILS(alert.place, evaluations=failed, reason=values.failure))
        since = np.round(at - scrapes.times[0], 3) + alert.delay
        return Evaluated(plan.labels, values._replace(at=since))

    def judged(
        self, alert: Alert, result: str, played: Evaluated, breaches: Sequence[Breach]
    ) -> AlertResult:
        values = played.values
        fires = firing(values, alert.hold, alert.keep_firing, self.machine).any(axis=1)
        times = [*values.at.tolist(), float(values.at[-1]) + alert.interval]
        sent = [
            Page(alert.name, times[start], times[end], False)
            for start, end in spans(np.asarray(fires))
        ]
        pages, breaches = judged(sent, breaches, self.max_wait)
        if pages and (pages[0].false or self.max_wait is None):
            back = max(it.window + it.offset for it in self.rules.read_by(alert).selectors) / 1000
            if pages[0].start_s < back:
                self._say(codes.NO_PAST(alert.place, range_s=back))
        return AlertResult(alert, result, pages, breaches, self.max_wait is not None)

    def _say(self, diagnostic: Diagnostic) -> None:
        self._said.setdefault(f"{diagnostic.code} {diagnostic.subject}", diagnostic)

    def _lowered(
        self, alert: Alert, reads: Reads, catalog: GroupCatalog, scrapes: Scrapes
    ) -> Plan | None:
        # A rule on pods alone is about any deployment in the cluster.
        if all(metric.measure >= exporters.PODS for metric in reads.metrics):
            self._other_metrics[alert.name] = None
            return None
        if reads.other_metrics:
            self._say(codes.MIXED_METRICS(alert.place, metrics=reads.other_metrics))
            return None
        try:
            plan = lower(
                alert.expr,
                catalog.select,
                self.rules.recording_rules,
                order=alert.order,
                default_step=round(alert.interval * 1000),
                unknown=exporters.is_unknown,
            )
            evaluations = (scrapes.times[-1] - scrapes.times[0]) / alert.interval
            if evaluations * max(len(plan.labels), 1) > MAX_RESULTS:
                raise too_large(f"it would give over {MAX_RESULTS:,} values on this recording")
        except InvalidInputError as error:
            self._say(codes.REFUSED(alert.place, reason=str(error)))
            return None
        absence = any(isinstance(it, Call) and it.name.startswith("absent") for it in reads.nodes)
        if not plan.inputs or (plan.unmatched and (absence or not plan.labels)):
            self._other_groups[alert.name] = None
            return None
        return plan


def _too_coarse(reads: Reads, scrapes: Scrapes) -> bool:
    """A range needs two rows, and an instant vector one."""
    needed = min(it.window / 2 or LOOKBACK for it in reads.selectors) / 1000
    return scrapes.spacing > max(needed, 1.5 * SCRAPE_SECONDS)


def _notes(
    alert: Alert, reads: Reads, plan: Plan, scrapes: Scrapes, result: str
) -> Iterator[Diagnostic]:
    of_groups = {metric.group for metric in reads.metrics if metric.group}
    folds = [it for it in reads.nodes if isinstance(it, Aggregate)]
    named = {it.label for each in reads.selectors for it in each.matchers if it.op == "="}
    named |= {label for it in folds if it.grouping.keeps for label in it.grouping.labels}
    if not plan.labels:
        yield codes.NEVER_MATCHES(alert.place)
    elif of_groups and not exporters.GROUP_LABELS & (named | plan.labels[0].keys()):
        yield codes.ONE_GROUP(alert.place)
    summed = {it.name for it in folds} == {"sum"} and len(plan.labels) == 1
    if not scrapes.by_partition and not summed and any(it.partition for it in reads.metrics):
        yield codes.SPREAD(alert.place, result=result, partitions=scrapes.ends.shape[1])
    if _too_coarse(reads, scrapes):
        yield codes.FILLED_IN(alert.place, spacing_s=scrapes.spacing)
    if any("records_lag" in metric.name for metric in reads.metrics):
        yield codes.CLIENT_LAG(alert.place)
    for name, known in reads.guesses.items():
        yield codes.METRIC_GUESSED(name, meaning=MEANINGS[known])
