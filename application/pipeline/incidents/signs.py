"""Measures, in the rows around an incident, the signs by which its cause is told."""

from math import nan
from typing import NamedTuple

import numpy as np

from aepo.application.arrays import Bools, Floats
from aepo.application.pipeline.incidents.window import Window
from aepo.domain.pipeline.monitoring.causes import HOT, Rates, Signs, Skew, is_stuck

_ROWS_OF_CALM = 20
# A partition fell behind if its lag grew by this share of the most that any did.
_BEHIND = 0.1
_ENOUGH_MESSAGES, _CHANCE = 30.0, 4.0


class Standstill(NamedTuple):
    seconds: float
    columns: Bools
    """The partitions whose commits stood for about as long."""
    others_waited: float
    """The longest wait lately in the rest. It is infinite if there are none."""


class Findings(NamedTuple):
    """The signs, and where they were seen."""

    signs: Signs
    rows: slice
    before: slice
    furthest_behind: int
    standstill: Standstill


def _stood(window: Window) -> Floats:
    """For each row and partition, for how long a message has waited with no commit."""
    times, moved = window.times[:, None], np.diff(window.commits, axis=0, prepend=nan) != 0
    moved[0] = False
    since = np.maximum.accumulate(np.where(moved, times, -np.inf), axis=0)
    return np.fmin(times - since, window.waits)


def standstill(window: Window, first_row: int) -> Standstill:
    """The longest from this row on in which a partition was stuck, or else the longest.

    A member that hung takes its partitions in turns afterwards, so some stand longer still.
    """
    stood = _stood(window)
    longest = stood[first_row:].max(axis=1)
    rows = np.argsort(-longest)[: max(np.count_nonzero(longest > longest.max() / 2.0), 1)]
    found = [_standstill_at(window, stood, first_row + int(row)) for row in rows]
    return next((it for it in found if is_stuck(it.seconds, it.others_waited)), found[0])


def _standstill_at(window: Window, stood: Floats, row: int) -> Standstill:
    times, seconds = window.times, float(stood[row].max())
    standing = stood[row] >= seconds / 2.0
    if standing.all():
        return Standstill(seconds, standing, np.inf)
    lately = max(min(int(np.searchsorted(times, times[row] - seconds / 2.0)), row - 1), 0)
    return Standstill(seconds, standing, float(window.waits[lately : row + 1, ~standing].max()))


def reversals(sizes: Floats) -> int:
    changes = np.diff(sizes[np.isfinite(sizes)])
    return int(np.count_nonzero(np.diff(changes[changes != 0] > 0)))


def _mean(values: Floats) -> float:
    known = values[np.isfinite(values)]
    return float(known.mean()) if len(known) else nan


def usual_size(sizes: Floats, onset: int) -> float:
    """The dead count as members until their session ends, so a loss may show before the wait."""
    known = sizes[max(onset - 3, 0) : onset + 1]
    known = np.sort(known[np.isfinite(known)])
    return float(known[len(known) // 2]) if len(known) else nan


def _share_under(sizes: Floats, usual: float) -> float:
    known = sizes[np.isfinite(sizes)]
    return float((known < usual).mean()) if len(known) and usual >= 0 else nan


def _onset(window: Window, opened: int) -> int:
    """The last row on which the wait was as usual."""
    waits = window.wait[: opened + 1]
    usual = np.sort(waits)[len(waits) // 4]
    calm = np.flatnonzero(waits[:-1] <= min(1.5 * usual + 3.0, 0.6 * waits[-1]))
    return int(calm[-1]) if len(calm) else 0


def _rates(offsets: Floats, times: Floats) -> Floats:
    if len(times) < 2:
        return np.full(offsets.shape[1], nan)
    return np.asarray((offsets[-1] - offsets[0]) / (times[-1] - times[0]))


def _skew(window: Window, column: int, before: Floats, came: Floats, seconds: float) -> Skew:
    topic = window.names[column].topic if window.names else None
    peers = np.array([name.topic == topic for name in window.names], bool)
    if peers.sum() < 2 or came[column] * seconds < _ENOUGH_MESSAGES:
        return Skew(nan, nan, nan, alone=False)
    even, shares = 1.0 / peers.sum(), came / came[peers].sum()
    earlier = before / before[peers].sum() if before[peers].sum() > 0 else np.full(len(came), even)
    usual = np.maximum(earlier, even)
    chance = _CHANCE * np.sqrt(usual / (came[peers].sum() * seconds))
    risen = peers & (shares >= np.maximum(HOT * usual, usual + chance))
    alone = bool(risen[column] and risen.sum() <= max(1, peers.sum() // 4))
    return Skew(float(earlier[column]), float(shares[column]), float(even), alone)


def findings_in(window: Window, opened: int) -> Findings | None:
    """`opened` is the row on which the incident opened."""
    onset, times = _onset(window, opened), window.times
    if onset + 1 >= len(times) or not window.ends.shape[1]:
        return None
    lags = window.ends - window.commits
    peak = onset + 1 + int(lags[onset + 1 :].sum(axis=1).argmax())
    rows, after = slice(onset, peak + 1), slice(onset + 1, peak + 1)
    before = slice(max(onset - _ROWS_OF_CALM, 0), onset)
    grown = lags[peak] - lags[onset]
    column = int(grown.argmax())
    behind = grown >= min(_BEHIND * grown[column], grown[column])
    usual, came = (_rates(window.ends[it], times[it]) for it in (before, rows))
    steps = np.diff(window.commits[rows], axis=0)
    went = _rates(window.commits[rows], times[rows])
    still = standstill(window, onset)
    signs = Signs(
        readings=peak - onset,
        growth=float(grown.sum()),
        at_once=float(np.diff(lags[rows].sum(axis=1)).max() / max(grown.sum(), 1.0)),
        rewound=float(-steps.clip(max=0.0).sum()),
        stuck_for=still.seconds * is_stuck(still.seconds, still.others_waited),
        longest_wait=float(window.wait[onset:].max()),
        behind=float(behind.sum() / max(np.count_nonzero(came), 1)) if window.names else nan,
        rates=Rates(*(float(it[behind].sum()) for it in (usual, came, went))),
        skew=_skew(window, column, usual, came, times[peak] - times[onset]),
        pods_down=_share_under(window.ready[after], usual_size(window.ready, onset)),
        members_down=_share_under(window.members[after], usual_size(window.members, onset)),
        lingering=bool((window.members[after] > usual_size(window.members, onset)).any()),
        reversals=reversals(window.members[rows]),
        silent=float((~steps.any(axis=1)).mean()),
        slowdown=_mean(window.downstream[after]) / (_mean(window.downstream[before]) or nan),
        busy=_mean(window.busy[after]),
    )
    return Findings(signs, rows, before, column, still)
