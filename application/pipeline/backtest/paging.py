"""Holds the pages that a runbook sent against the times that the wait was too long."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from aepo.application.arrays import Floats, Ints
from aepo.application.pipeline.timeline import spans

# Breaches this close are one, and a page that ended this shortly before one still warned of it.
GRACE_SECONDS = 60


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
    breaches: list[tuple[int, int]] = []
    for start, end in spans(waits > max_wait) if max_wait is not None else ():
        if breaches and start - breaches[-1][1] < GRACE_SECONDS:
            start = breaches.pop()[0]
        breaches.append((start, end))
    ends = [end for _, end in breaches]
    sent = sorted(
        (start, end, text)
        for bit, text in enumerate(texts)
        for start, end in spans(paging >> bit & 1 == 1)
    )
    pages, leads = [], dict[int, float]()
    for start, end, text in sent:
        first = at = bisect_right(ends, start)
        while at < len(breaches) and breaches[at][0] < end + GRACE_SECONDS:
            leads.setdefault(at, float(breaches[at][0] - start))
            at += 1
        pages.append(Page(text, float(start), float(end), max_wait is not None and at == first))
    return tuple(pages), tuple(
        Breach(float(start), float(end), leads.get(at)) for at, (start, end) in enumerate(breaches)
    )
