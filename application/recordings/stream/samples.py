"""What a source of pipelines gives: single values, in the order that they came."""

from collections.abc import Mapping, Sequence
from enum import Enum, auto
from types import MappingProxyType
from typing import NamedTuple

from aepo.application.diagnostics import Diagnostic
from aepo.application.recordings.time_series import SeriesKey

Sample = tuple[SeriesKey, float, float]
"""What it is of, its time, and its value. NaN says that it was reported without one."""


class Ending(Enum):
    """What a source knows of the last time in a batch."""

    OPEN = auto()
    """More rows of that time may follow, as in a long table."""
    WHOLE_ROWS = auto()
    """Each row holds a pipeline's every part, so even a pipeline's first row needs no other."""
    SETTLED = auto()
    """Nothing more of that time will come."""


class ReplayPhase(Enum):
    """Only what is new gets lines. The rest is read to learn the recent past."""

    NEW = auto()
    PAST = auto()
    REPEATED = auto()
    """An earlier run has written its lines."""


class Samples(NamedTuple):
    values: Sequence[Sample] = ()
    ending: Ending = Ending.OPEN
    phase: ReplayPhase = ReplayPhase.NEW
    age: float = 0.0
    """Seconds from when the newest was measured until it was read, if the source can tell."""
    skipped: Mapping[str, int] = MappingProxyType({})
    """By reason, the rows that are not here."""
    notes: Sequence[Diagnostic] = ()
    """What the user should know of the source as a whole. Each comes once."""
    gone: Sequence[SeriesKey] = ()
    """Series that the source knows to have ended, so that they are not waited for."""
