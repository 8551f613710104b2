"""The one meaning of "keeps", for a backtest, tuning, a check and the console."""

from enum import StrEnum


class Verdict(StrEnum):
    KEEPS = "keeps"
    MAY_NOT = "may-or-may-not"
    DOES_NOT = "does-not-keep"
    CANNOT_TELL = "cannot-tell"


class Doubt(StrEnum):
    """Why a simulated wait settles nothing, in words that follow "because"."""

    POOR_REPLAY = "the site replays this recording poorly"
    UNDERSTATED = "the site replays this recording with too short a wait"
    NO_SIZE = "the recording doesn't show the group's size"
    INHERITED = "the only breach is a backlog that was there when the recording began"


def verdict_on(waits: tuple[float, float], limit: float, doubt: Doubt | None = None) -> Verdict:
    """`waits` is the interval of the oldest message's longest wait, with the model's own error."""
    low, high = waits
    if low > limit and doubt in (None, Doubt.UNDERSTATED):
        return Verdict.DOES_NOT
    if doubt:
        return Verdict.CANNOT_TELL
    return Verdict.KEEPS if high <= limit else Verdict.MAY_NOT
