"""Chooses the parts of some recordings that a fit plays, so that a long one costs no more."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from aepo.application.pipeline.timeline import Timeline

MIN_ROWS = 6
_PARTITION_SECONDS = 250_000
_WINDOW_SECONDS, _WINDOW_ROWS = 1800, 20


def stretches(timelines: Sequence[Timeline], partitions: int) -> list[Timeline]:
    """Unbroken parts, in their order. If there is too much, the ones that show the most."""
    parts = [part for timeline in timelines for part in _between_gaps(timeline)]
    budget = _PARTITION_SECONDS / max(partitions, 8)
    if sum(part.rows[-1] for part in parts) <= budget:
        return parts
    windows = [(part, *rows) for part in parts for rows in _windows(part)]
    lessons = [_lessons(*window) for window in windows]
    taught: dict[int, int] = {}
    chosen: list[int] = []
    left = set(range(len(windows)))
    while left and (budget > 0 or len(chosen) < 2):
        best = max(
            left,
            key=lambda at: sum(
                worth / (1 + taught.get(lesson, 0)) ** 2 for lesson, worth in lessons[at].items()
            ),
        )
        left.remove(best)
        chosen.append(best)
        part, first, last = windows[best]
        budget -= part.rows[last] - part.rows[first]
        for lesson in lessons[best]:
            taught[lesson] = taught.get(lesson, 0) + 1
    return [part.part(first, last) for part, first, last in (windows[at] for at in sorted(chosen))]


def _between_gaps(timeline: Timeline) -> Iterator[Timeline]:
    """Where messages expired, the commits say nothing of the group's speed."""
    breaks, skipped = timeline.gaps, timeline.history.skipped
    if skipped is not None:
        breaks = np.union1d(breaks, np.flatnonzero(np.diff(skipped) > 0))
    for before, last in pairwise([-1, *breaks.tolist(), len(timeline.rows) - 1]):
        if (
            last - before >= MIN_ROWS
            and timeline.rows[last] - timeline.rows[before + 1] >= MIN_ROWS
        ):
            whole = last - before == len(timeline.rows)
            yield timeline if whole else timeline.part(before + 1, last)


def _windows(timeline: Timeline) -> Iterator[tuple[int, int]]:
    """Each starts at a low lag, because nothing says which partitions held its first backlog."""
    width = max(_WINDOW_ROWS, int(_WINDOW_SECONDS / timeline.spacing))
    lag = timeline.history.lag
    cuts = [
        at + int(lag[at : at + width // 2].argmin()) for at in range(width, len(lag) - width, width)
    ]
    return pairwise([0, *cuts, len(lag) - 1])


def _lessons(timeline: Timeline, first: int, last: int) -> dict[int, float]:
    """How much a window shows of each size's speed, of rescaling (-1) and of calm speed (-2)."""
    held = timeline.row_sizes[first + 1 : last + 1]
    sizes, rows = np.unique(held[timeline.flat_out[first:last]], return_counts=True)
    lessons = dict(zip(sizes.tolist(), np.log1p(rows).tolist(), strict=True))
    lessons[-1] = float(np.log1p(np.count_nonzero(np.diff(held))))
    produced = timeline.history.produced
    lessons[-2] = 1e-3 * float(
        np.log((produced[last] - produced[first]) / max(1, held.sum()) + 1e-9)
    )
    return lessons
