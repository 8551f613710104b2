"""Holds the pages that a runbook sent against the times that the wait was too long."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from aepo.application.arrays import Floats, Ints
from aepo.application.diagnostics import Code, Severity
from aepo.application.pipeline.timeline import Timeline, spans
from aepo.domain.pipeline.control import Reading
from aepo.domain.pipeline.scaling.runbook import (
    Action,
    Runbook,
    first_orders,
    memory_cells,
    next_orders,
)

# Breaches this close are one, and a page that ended this shortly before one still warned of it.
GRACE_SECONDS = 60
ONLY_PAGES = Code(
    "only-pages",
    "It only pages, so it is judged on what was recorded, at the recorded traffic.",
    Severity.INFO,
)


@dataclass(frozen=True)
class Page:
    text: str
    start_s: float
    end_s: float
    false: bool
    """No breach came while it held, or just after. Without a limit on the wait, none is false."""


@dataclass(frozen=True)
class Breach:
    start_s: float
    end_s: float
    lead_s: float | None
    """How long before it the first page came: negative if it came late, and None if none did."""


def judge_pages(
    texts: Sequence[str], paging: Ints, waits: Floats, max_wait: float | None
) -> tuple[tuple[Page, ...], tuple[Breach, ...]]:
    """`paging` and `waits` have a value for each second."""
    breaches: list[Breach] = []
    for start, end in spans(waits > max_wait) if max_wait is not None else ():
        joined = breaches and start - breaches[-1].end_s < GRACE_SECONDS
        breaches.append(
            Breach(breaches.pop().start_s if joined else float(start), float(end), None)
        )
    return judged(pages_sent(texts, paging), breaches, max_wait)


def pages_sent(texts: Sequence[str], paging: Ints) -> list[Page]:
    sent = (
        Page(text, float(start), float(end), False)
        for bit, text in enumerate(texts)
        for start, end in spans(paging >> bit & 1 == 1)
    )
    return sorted(sent, key=lambda page: (page.start_s, page.end_s, page.text))


def judged(
    sent: Sequence[Page], breaches: Sequence[Breach], max_wait: float | None
) -> tuple[tuple[Page, ...], tuple[Breach, ...]]:
    """Tells the false pages, and gives each breach its lead. Both are in the order of time."""
    ends, pages, leads = [breach.end_s for breach in breaches], [], dict[int, float]()
    for page in sent:
        first = at = bisect_right(ends, page.start_s)
        while at < len(breaches) and breaches[at].start_s < page.end_s + GRACE_SECONDS:
            leads.setdefault(at, breaches[at].start_s - page.start_s)
            at += 1
        pages.append(replace(page, false=max_wait is not None and at == first))
    return tuple(pages), tuple(replace(it, lead_s=leads.get(at)) for at, it in enumerate(breaches))


def only_pages(runbook: Runbook) -> bool:
    actions = {rule.action for rule in runbook.rules}
    return actions == {Action.PAGE} and runbook.least < runbook.most


def recorded_paging(runbook: Runbook, timeline: Timeline) -> Ints:
    """`Orders.paging` for each second, if the rules read the latest row each time."""
    history, seconds = timeline.history, len(timeline.produced)
    times = np.arange(0.0, seconds, runbook.every)
    rows = np.searchsorted(timeline.rows, times, "right") - 1
    before = np.minimum(np.append(0, rows[:-1]), np.maximum(rows - 1, 0))
    after = np.maximum(rows, 1)
    elapsed = timeline.rows[after] - timeline.rows[before]
    produced, consumed = (
        (count[after] - count[before]) / elapsed for count in (history.produced, history.consumed)
    )
    sizes = timeline.row_sizes[rows] if timeline.has_sizes else np.zeros(len(rows), np.int64)
    columns = times, history.lag[rows], history.waits[rows], produced, consumed, sizes
    partitions, memory = history.partitions or 1, [0.0] * memory_cells(runbook)
    orders, paging = first_orders(runbook, 0, memory), []
    for reading in zip(*(it.tolist() for it in (*columns, history.downstream[rows])), strict=True):
        orders = orders._replace(consumers=reading[5])
        seen: tuple[Any, ...] = (*reading, partitions, partitions)
        orders = next_orders(runbook, Reading(*seen), orders, memory)
        paging.append(orders.paging)
    return np.array(paging, np.int64)[np.searchsorted(times, np.arange(seconds), "right") - 1]
