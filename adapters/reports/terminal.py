"""A result as a terminal shows it: paragraphs, lists and tables, in order."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from aepo.adapters.reports import alert_words
from aepo.adapters.reports import tuning_words as words
from aepo.adapters.reports.columns import KEY, result_columns
from aepo.application.pipeline.advise.use_case import AdviseResult
from aepo.application.pipeline.backtest.results import FITTED_FIRST, BacktestResult
from aepo.application.pipeline.fit.results import FitResult
from aepo.application.pipeline.groups import title_of
from aepo.application.pipeline.tune.alerts import AlertTuneResult
from aepo.application.pipeline.tune.results import TuneResult
from aepo.application.recordings.readings.ports import skipped_in_words
from aepo.application.words import counted


class Paragraph(NamedTuple):
    text: str
    bold: bool = False


class Listing(NamedTuple):
    """It isn't shown if it has no sentences."""

    title: str
    sentences: Sequence[object]


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    """Of all but the first column, which holds the rows' names."""
    rows: Sequence[Sequence[str]]


Block = Paragraph | Listing | Table


def fit(result: FitResult) -> Iterator[Block]:
    for group in result.groups:
        yield Listing(f"What the fit found in {group.title}", group.findings)
        yield Listing("What the recording couldn't show", group.blind_spots)
        yield Listing("In reading it", group.repairs)


def backtest(result: BacktestResult) -> Iterator[Block]:
    if result.fit:
        yield Paragraph(f"{FITTED_FIRST()} `aepo fit` says more of it, and keeps it for --site.")
    for group in result.groups:
        columns = [column for column in result_columns(group) if column.short_title]
        yield Paragraph(group.verdict, bold=True)
        yield Table(
            title_of(group.history),
            [str(column.short_title) for column in columns],
            [[row.name, *(column.cell(row) for column in columns)] for row in group.table.rows],
        )
        if not group.request.needs_no_model:
            yield Paragraph(f"{KEY} {group.check}")
        if group.where:
            yield Paragraph(group.where)
        if group.alerts:
            header = [title.replace(" ", "\n") for title in alert_words.HEADER]
            yield Table("Alerts", header, alert_words.table(group.alerts))
            yield Paragraph(alert_words.key(group.alerts))
        yield Listing("Pages", group.paging)
        yield Listing("Warnings", group.diagnostics)
    for fitted in result.fit.groups if result.fit else ():
        yield Listing(f"What the fit to {fitted.title} couldn't show", fitted.blind_spots)


def tune(result: TuneResult) -> Iterator[Block]:
    for tuning in result.groups:
        header, rows = words.table(tuning)
        yield Paragraph(words.verdict(tuning, result.runbook.named.name), bold=True)
        yield Listing(words.changes_title(tuning), words.changes(tuning, tuning.best))
        yield Listing("What would meet the limit", words.remedies(tuning))
        yield Table("Cost against wait", [title.replace(" ", "\n") for title in header], rows)
        yield Paragraph(words.key(tuning))
        yield Listing("Warnings", tuning.diagnostics)


def tune_alerts(result: AlertTuneResult) -> Iterator[Block]:
    header = [title.replace(" ", "\n") for title in alert_words.TUNING_HEADER]
    yield Paragraph(alert_words.tuning_verdict(result), bold=True)
    yield Table("On what was recorded", header, alert_words.tuning_table(result))
    yield Paragraph(alert_words.KEY)
    yield Listing("Warnings", result.diagnostics)


def advise(result: AdviseResult) -> str:
    summary = result.summary
    readings = counted(summary["advised"] + summary["abstained"], "reading")
    sentences = [
        f"{readings} of {counted(summary['pipelines'], 'pipeline')}: {summary['advised']:,} with"
        f" advice, and {counted(summary['incidents'], 'incident')}."
    ]
    if written := summary["already_written"]:
        sentences.append(f"--out already had the lines of {written:,} more.")
    if late := summary["late_values"]:
        sentences.append(f"{counted(late, 'value')} came too late to be used.")
    if summary["skipped"]:
        sentences.append(f"Rows skipped: {skipped_in_words(summary['skipped'])}.")
    return " ".join(sentences)
