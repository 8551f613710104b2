"""A user's alert rules, as the use cases take them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from aepo.domain.pipeline.exporters import COMMITTED, END, WAIT, Metric, metrics_of
from aepo.domain.pipeline.metric_guesses import guessed
from aepo.domain.promql.lowering import RecordingRule
from aepo.domain.promql.syntax import Expr, Selector, nodes_in, selectors_in


@dataclass(frozen=True)
class Alert:
    """Lengths of time are seconds."""

    name: str
    expr: Expr
    file: str = ""
    line: int = 1
    hold: float = 0.0
    """Its `for`."""
    keep_firing: float = 0.0
    interval: float = 60.0
    order: int = 0
    """Its place among all the rules, the recording rules included."""
    delay: float = 0.0
    """Its group's `query_offset`."""

    @property
    def place(self) -> str:
        return f"{self.name} ({self.file}, line {self.line})"


@dataclass(frozen=True)
class Reads:
    """What an alert rests on, through its recording rules too."""

    nodes: Sequence[Expr]
    selectors: Sequence[Selector]
    metrics: Sequence[Metric]
    """Those that a group has."""
    guesses: dict[str, str]
    """The site's own names among them, each with the exporter's that it is taken for."""
    other_metrics: Sequence[str]

    @property
    def is_on_lag(self) -> bool:
        measures = {metric.measure for metric in self.metrics}
        return any(it <= WAIT for it in measures) or measures >= {END, COMMITTED}


@dataclass(frozen=True)
class AlertRules:
    """All that one Prometheus would load."""

    alerts: Sequence[Alert] = ()
    recording_rules: Sequence[RecordingRule] = ()

    @cached_property
    def _recorded(self) -> dict[str, list[Expr]]:
        recorded: dict[str, list[Expr]] = {}
        for rule in self.recording_rules:
            recorded.setdefault(rule.name, []).append(rule.expr)
        return recorded

    def read_by(self, alert: Alert) -> Reads:
        parts, seen = [alert.expr], set[str]()
        for part in parts:
            names = sorted({selector.name for selector in selectors_in(part)} - seen)
            parts += [expr for name in names for expr in self._recorded.get(name, ())]
            seen.update(names)
        nodes = [node for part in parts for node in nodes_in(part)]
        selectors = [it for it in nodes if isinstance(it, Selector)]
        scraped = [it for it in selectors if it.name not in self._recorded]
        # A name with a colon is a recording rule's, which may hold anything.
        own = {it.name for it in scraped if ":" not in it.name and not metrics_of(it)}
        guesses = {name: known for name in sorted(own) if (known := guessed(name))}
        others = {it.name or str(it.matchers[0]) for it in scraped if not metrics_of(it, guesses)}
        metrics = [metric for it in selectors for metric in metrics_of(it, guesses)]
        return Reads(nodes, selectors, metrics, guesses, sorted(others))
