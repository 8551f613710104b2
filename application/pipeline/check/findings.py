"""Words a backtest's rows and alerts as findings."""

from collections.abc import Iterator, Sequence
from typing import Any

from aepo.application.diagnostics import Severity
from aepo.application.pipeline.alerts import codes
from aepo.application.pipeline.alerts.playing import RECORDED, AlertResult
from aepo.application.pipeline.alerts.rules import AlertRules
from aepo.application.pipeline.backtest.keeping import Verdict
from aepo.application.pipeline.backtest.results import GroupBacktest
from aepo.application.pipeline.backtest.table import Row
from aepo.application.pipeline.backtest.verdict import waits_in_words
from aepo.application.pipeline.check.results import Finding
from aepo.application.pipeline.runbooks import NamedRunbook
from aepo.application.words import counted, duration, figure

_DOES = {
    Verdict.KEEPS: "keeps",
    Verdict.MAY_NOT: "may or may not keep",
    Verdict.DOES_NOT: "does not keep",
}
_UNPLAYED = (codes.REFUSED, codes.MIXED_METRICS, codes.NOT_RECORDED)
_ALERT_FIGURES = ("pages", "false_pages", "missed_breaches", "lead_s")


def _figures(row: Row) -> dict[str, Any]:
    document = row.document()
    return {it: document[it] for it in ("max_wait_s", "mean_consumers", "shed", "intervals")}


def _change(row: Row, base: Row) -> str:
    before, after = base.mean_consumers or 0.0, row.mean_consumers or 0.0
    if _figures(row) == _figures(base):
        return "The change makes no difference to the wait or the cost."
    share = f" ({after / before - 1:+.0%})" if before else ""
    return (
        f"The change takes the longest wait from {figure(base.max_wait_s)} s to "
        f"{figure(row.max_wait_s)} s, and the mean consumers from {before:.1f} to "
        f"{after:.1f}{share}."
    )


def of_runbook(
    named: NamedRunbook, group: GroupBacktest, base: GroupBacktest | None, limit: float
) -> Finding:
    (row,), before = group.runbook_rows, base.runbook_rows[0] if base else None
    verdict, whose = row.verdict(limit), f" of {it}" if (it := group.history.group) else ""
    if verdict is Verdict.CANNOT_TELL:
        said = [f"There is no verdict on {row.name}, because {row.doubt}."]
    else:
        shed = f", and sheds {figure(row.shed)} messages" if row.shed >= 1 else ""
        said = [
            f"{row.name} {_DOES[verdict]} the wait{whose} under {limit:g} s: it reaches "
            f"{waits_in_words(row)}, with {row.mean_consumers:.1f} consumers on average{shed}."
        ]
    return Finding(
        file=named.origin.file,
        line=named.origin.line,
        name=row.name,
        kind="runbook",
        verdict=verdict,
        message=" ".join([*said, *group.obstacles]),
        series=group.history.series,
        limit_s=limit,
        figures=_figures(row),
        base=_figures(before) | {"verdict": before.verdict(limit).value} if before else None,
        change=_change(row, before) if before and verdict is not Verdict.CANNOT_TELL else "",
        diagnostics=tuple(it for it in row.diagnostics if it.severity is not Severity.INFO),
    )


def _paging(result: AlertResult) -> str:
    pages = counted(len(result.pages), "page") if result.pages else "no page"
    said = f"sends {pages}" + (f" ({result.false_pages} false)" if result.false_pages else "")
    if not result.breaches:
        return said
    count, missed = len(result.breaches), result.missed_breaches
    if count == 1:
        said += f" and {'misses' if missed else 'catches'} the one breach"
    else:
        said += f" and misses {missed or 'none'} of the {count:,} breaches"
    if (lead := result.lead_s) is None:
        return said
    return said + (
        f", with a lead of {duration(lead)}" if lead >= 0 else f", {duration(-lead)} late"
    )


def _alert_figures(result: AlertResult) -> dict[str, Any]:
    document = result.document()
    return {it: document[it] for it in _ALERT_FIGURES}


def of_alerts(
    rules: AlertRules, group: GroupBacktest, base: Sequence[AlertResult], limit: float
) -> Iterator[Finding]:
    """Alerts work together, so those on the lag fail only for a breach that no alert pages for."""
    results = [it for it in group.alerts if it.result == RECORDED]
    each = zip(*(it.breaches for it in results), strict=True)
    unpaged = sum(all(it.lead_s is None for it in same) for same in each)
    series, whose = group.history.series, f" for {it}" if (it := group.history.group) else ""
    for result in results:
        alert = result.alert
        fails = unpaged and rules.read_by(alert).is_on_lag
        if unpaged and not fails and not result.pages:
            continue  # It watches for something else, which didn't happen.
        before = next((it for it in base if it.alert.name == alert.name), None)
        same = before and _alert_figures(before) == _alert_figures(result)
        missed = (
            f" {counted(unpaged, 'wait')} over {limit:g} s had no page at all." if fails else ""
        )
        yield Finding(
            file=alert.file,
            line=alert.line,
            name=alert.name,
            kind="alert",
            verdict=Verdict.DOES_NOT if fails else Verdict.KEEPS,
            message=f"As recorded{whose}, {alert.name} {_paging(result)}.{missed}",
            series=series,
            limit_s=limit,
            figures=_alert_figures(result),
            base=_alert_figures(before) if before else None,
            change="" if not before or same else f"Without the change, it {_paging(before)}.",
            diagnostics=tuple(
                it
                for it in group.alert_diagnostics
                if it.severity is not Severity.INFO
                and it.subject in (alert.place, *rules.read_by(alert).guesses)
            ),
        )
    unplayed = {it.subject: it for it in group.alert_diagnostics if it.kind in _UNPLAYED}
    for alert in (it for it in rules.alerts if it.place in unplayed):
        yield Finding(
            file=alert.file,
            line=alert.line,
            name=alert.name,
            kind="alert",
            verdict=Verdict.CANNOT_TELL,
            message=unplayed[alert.place].message,
            series=series,
        )
