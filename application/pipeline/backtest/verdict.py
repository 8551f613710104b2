"""A backtest's answer in one sentence, which claims no more than its intervals do."""

from collections.abc import Sequence

from aepo.application.pipeline.backtest.keeping import Doubt, Verdict
from aepo.application.pipeline.backtest.table import Row
from aepo.application.recordings.history import History
from aepo.application.words import counted, figure, listed

_MOST_NAMED = 3


def verdict(runbooks: Sequence[Row], max_wait: float | None, traffic: float) -> str:
    if not runbooks:
        return "No runbook was given, so this only holds the site against the recording."
    if max_wait is None:
        doubted = [row for row in runbooks if row.doubt]
    else:
        doubted = [row for row in runbooks if row.verdict(max_wait) is Verdict.CANNOT_TELL]
    clauses = []
    if judged := [row for row in runbooks if not any(row is it for it in doubted)]:
        clauses = _by_wait(judged) if max_wait is None else _against_limit(judged, max_wait)
    for doubt in Doubt:
        if rows := [row for row in doubted if row.doubt is doubt]:
            clauses.append(f"there is no verdict on {_names(rows)}, because {doubt}")
    load = "the recorded traffic" if traffic == 1 else f"{traffic:g} times the recorded traffic"
    return f"With {load}, {'; '.join(clauses)}."


def keeps_under(row: Row, limit: float) -> bool | None:
    """None if it may or may not, or there is no telling."""
    return {Verdict.KEEPS: True, Verdict.DOES_NOT: False}.get(row.verdict(limit))


def _names(rows: Sequence[Row]) -> str:
    return listed([row.name for row in rows])


def waits_in_words(row: Row) -> str:
    low, high = map(figure, row.intervals["max_wait_s"])
    return f"{low} s" if low == high else f"{low} to {high} s"


def _sheds(row: Row) -> bool:
    return row.shed >= 1


def _described(row: Row) -> str:
    shed = f", shedding {figure(row.shed)} messages" if _sheds(row) else ""
    return f"{row.name} ({waits_in_words(row)}{shed})"


def _level_with_the_lowest(rows: Sequence[Row], measure: str) -> list[Row]:
    """The lowest first, then each whose interval reaches into its interval."""
    ranked = sorted(rows, key=lambda row: getattr(row, measure))
    return [row for row in ranked if row.intervals[measure][0] <= ranked[0].intervals[measure][1]]


def _against_limit(rows: Sequence[Row], limit: float) -> list[str]:
    under, unsure, over = (
        [row for row in rows if row.verdict(limit) is answer]
        for answer in (Verdict.KEEPS, Verdict.MAY_NOT, Verdict.DOES_NOT)
    )
    goal, clauses = f"the wait under {limit:g} s", []
    if serving := [row for row in under if not _sheds(row)]:
        waits = listed([waits_in_words(row) for row in serving])
        clauses.append(f"{_names(serving)} {_keep(serving)} {goal} ({waits}){_cost(serving)}")
    for row in filter(_sheds, under):
        what = "it there" if clauses else goal
        clauses.append(f"{row.name} keeps {what}, but sheds {figure(row.shed)} messages")
    if unsure:
        what = "" if clauses else f" keep {goal}"
        clauses.append(f"{listed([*map(_described, unsure)])} may or may not{what}")
    if over:
        what = "" if clauses else f" keep {goal}"
        verb = "does" if len(over) == 1 else "do"
        clauses.append(f"{listed([*map(_described, over)])} {verb} not{what}")
    return clauses


def _keep(rows: Sequence[Row]) -> str:
    return "keeps" if len(rows) == 1 else "keep"


def _cost(rows: Sequence[Row]) -> str:
    cheapest = _level_with_the_lowest(rows, "mean_consumers")
    consumers = f"{cheapest[0].mean_consumers:.1f}"
    if len(rows) == 1:
        return f", with {consumers} consumers on average"
    if len(cheapest) == 1:
        return f", and {cheapest[0].name} needs the fewest consumers ({consumers} on average)"
    if len(cheapest) == len(rows):
        return ", at costs too close to tell apart"
    return f", and {_names(cheapest)} need the fewest consumers, too close to tell apart"


def _by_wait(rows: Sequence[Row]) -> list[str]:
    if len(rows) == 1:
        (row,) = rows
        shed = f", and it sheds {figure(row.shed)} messages" if _sheds(row) else ""
        return [f"the longest wait under {row.name} is {waits_in_words(row)}{_cost(rows)}{shed}"]
    best = _level_with_the_lowest(rows, "max_wait_s")
    names = listed([*map(_described, best)])
    if len(best) == 1:
        return [f"{names} keeps the wait shortest"]
    if len(best) == len(rows):
        return [f"the longest waits under {names} are too close to tell apart"]
    return [f"{names} keep the wait shortest, and are too close to tell apart"]


def obstacles(history: History, stuck: Sequence[int], limit: float | None) -> list[str]:
    """`stuck` are places among the recording's partitions."""
    said, waits = [], history.partition_waits() if stuck else None
    if limit is not None and (first := history.waits[0]) > limit:
        said.append(
            f"The recording starts inside a backlog that had already waited {figure(first)} s, "
            "which every runbook inherits."
        )
    if waits is not None and (late := [it for it in stuck if waits[:, it].max() > (limit or 0)]):
        names = [str(history.topic_partitions[it]) for it in late[:_MOST_NAMED]]
        names += [counted(len(late) - _MOST_NAMED, "other")] * (len(late) > _MOST_NAMED)
        were = "was" if len(late) == 1 else "were"
        said.append(f"In the recording, {listed(names)} {were} stuck, which no size mends.")
    return said
