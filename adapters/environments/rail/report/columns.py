"""The columns of a backtest's results, for the terminal and the page alike."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from aepo.application.recordings.readings.site_units import SiteUnits


class Column(NamedTuple):
    key: str
    title: str
    short_title: str | None
    """For a terminal, which has no room for a column without one."""
    words: Callable[[float], str] = "{:,}".format

    def cell(self, result: Mapping[str, Any]) -> str:
        return "-" if result[self.key] is None else self.words(result[self.key])


def result_columns(results: Sequence[Mapping[str, Any]], units: SiteUnits) -> list[Column]:
    """Only those that the recording could say something about."""
    share = "{:.1%}".format
    inherited = Column(
        "inherited_crash_steps", "Steps in a crash taken over", "in a crash\ntaken over"
    )
    columns = [
        Column("score", "Score", "score", "{:.3f}".format),
        Column("crashes", "Crashes", "crashes"),
        Column("steps_past_crash_line", "Steps past the crash line", None),
        *[inherited] * any(result[inherited.key] for result in results),
        Column("peak_lag", "Peak lag", "peak\nlag", units.of("kafka_lag").words),
        Column("sla_breach_steps", "Steps in SLA breach", "steps in\nSLA breach"),
        Column("honest_served_share", "Honest payments served", "honest\nserved", share),
        Column("fraud_through_share", "Fraud let through", "fraud\nthrough", share),
        Column("unverified_high_risk_approvals", "High risks approved unverified", None),
    ]
    return [it for it in columns if any(result[it.key] is not None for result in results)]
