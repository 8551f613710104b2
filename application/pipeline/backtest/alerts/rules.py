"""A user's alert rules, as the use cases take them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from aepo.domain.promql.lowering import RecordingRule
from aepo.domain.promql.syntax import Expr, selectors_in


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
class AlertRules:
    """All that one Prometheus would load."""

    alerts: Sequence[Alert] = ()
    recording_rules: Sequence[RecordingRule] = ()

    def parts_of(self, alert: Alert) -> Iterator[Expr]:
        """Its expression, and that of each recording rule that it rests on."""
        waiting, seen = [alert.expr], set[str]()
        while waiting:
            yield (expr := waiting.pop())
            names = {selector.name for selector in selectors_in(expr)} - seen
            waiting += [rule.expr for rule in self.recording_rules if rule.name in names]
            seen |= names
