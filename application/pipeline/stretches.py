"""Chooses the parts of some recordings that a fit plays, so that a long one costs no more."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from aepo.application.pipeline.timeline import Timeline

MIN_ROWS = 6
_PARTITION_SECONDS = 450_000
_WINDOW_SECONDS, _WINDOW_ROWS = 1800, 20


def stretches(timelines: Sequence[Timeline], partitions: int) -> list[Timeline]:
    """Unbroken parts, in their order. If there is too much, the ones that show the most."""
    parts = [part for timeline in timelines for part in _between_gaps(timeline)]
    budget = _PARTITION_SECONDS / max(partitions, 8)
    if sum(part.rows[-1] for part in parts) <= budget:
        return parts
    windows = [window for part in parts for window in _windows(part)]
    lessons = [_lessons(window) for window in windows]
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
        budget -= windows[best].rows[-1]
        for lesson in lessons[best]:
            taught[lesson] = taught.get(lesson, 0) + 1
    return [windows[at] for at in sorted(chosen)]


def _between_gaps(timeline: Timeline) -> Iterator[Timeline]:
    for before, last in pairwise([-1, *timeline.gaps.tolist(), len(timeline.rows) - 1]):
        if (
            last - before >= MIN_ROWS
            and timeline.rows[last] - timeline.rows[before + 1] >= MIN_ROWS
        ):
            yield timeline.part(before + 1, last)


def _windows(timeline: Timeline) -> Iterator[Timeline]:
    """Each starts at a low lag, because nothing says which partitions held its first backlog."""
    width = max(_WINDOW_ROWS, int(_WINDOW_SECONDS / timeline.spacing))
    lag = timeline.history.lag
    cuts = [
        at + int(lag[at : at + width // 2].argmin()) for at in range(width, len(lag) - width, width)
    ]
    for first, last in pairwise([0, *cuts, len(lag) - 1]):
        yield timeline.part(first, last)


def _lessons(window: Timeline) -> dict[int, float]:
    """How much a window shows of each size's speed, of rescaling (-1) and of calm speed (-2)."""
    sizes, rows = np.unique(window.row_sizes[1:][window.flat_out], return_counts=True)
    lessons = dict(zip(sizes.tolist(), np.log1p(rows).tolist(), strict=True))
    lessons[-1] = float(np.log1p(np.count_nonzero(np.diff(window.sizes))))
    each = window.produced.sum() / max(1, window.sizes.sum())
    lessons[-2] = 1e-3 * float(np.log(each + 1e-9))
    return lessons
