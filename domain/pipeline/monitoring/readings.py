"""What an exporter's figures mean, and when not to believe them. Files and streams share these."""

from collections import Counter

ABANDONED_SECONDS = 3600.0
_INACTIVE_SECONDS = 86_400.0
_LONGEST_REFRESH_SECONDS = 120.0
_MANY_MESSAGES = 20.0
_READINGS_IN_A_PATTERN = 4
_COMMITS_WITHOUT_MEMBERS = 3
# A transaction of one message takes two offsets. A listener that is given batches counts fewer.
_LEAST_MESSAGES_IN_AN_OFFSET = 0.4


def is_abandoned(first_lag: float, arrived: float, wait: float) -> bool:
    """Of a topic on which a group has made no commit, while it commits on others.

    Offsets outlive a subscription, so its backlog was there from the first, and is old or idle.
    """
    return first_lag > 0 and (wait >= ABANDONED_SECONDS or not arrived)


def is_inactive(most_consumers: float | None, *, was_behind: bool, wait: float) -> bool:
    """Of a group that has made no commit. One that was level at first is only scaled to zero."""
    if most_consumers is None:
        return wait >= _INACTIVE_SECONDS
    return most_consumers == 0 and (was_behind or wait == 0)


def members_are_uncounted(commits: int, *, ever_counted: bool) -> bool:
    """Of a group that has made `commits` while it showed no member, as one on KIP-848 does."""
    return commits >= (_COMMITS_WITHOUT_MEMBERS if ever_counted else 1)


def members_in_a_pod(seen: Counter[int]) -> int | None:
    """The commonest number, and the lesser of two, since the dead only add to it."""
    return max(sorted(seen), key=seen.__getitem__, default=None)


def counts_messages(handled: float, committed: float) -> bool:
    """Whether a client's own count can be of the messages that these offsets hold."""
    return handled >= _LEAST_MESSAGES_IN_AN_OFFSET * committed


def outruns_traffic(more_lag: float, arrived: float) -> bool:
    """Whether a lag has risen by far more than came, so that a commit must have fallen."""
    return more_lag > 4 * arrived + 100


def may_be_a_rewind(commit: float, fall: float, arrived: float) -> bool:
    """A bad scrape takes a commit for 0, and a stale one has an older end too, or falls little."""
    return commit > 0 and fall > arrived >= 0


def is_new_log(end: float, before: float) -> bool:
    """Whether a topic was made anew. A lesser fall comes from two figures read a moment apart."""
    return end < before / 2


class Repeats:
    """An exporter that asks Kafka less often than it is scraped repeats each reading."""

    def __init__(self) -> None:
        self._last: tuple[float, float] | None = None
        self._since = self._refresh = 0.0
        self._repeats = self._unrepeated = 0
        """The readings since the last one that was repeated."""

    def is_repeat(self, time: float, produced: float, lag: float) -> bool:
        last, seconds = self._last, time - self._since
        if (produced, lag) == last:
            self._repeats += 1
            return seconds < 0.9 * self._refresh
        if last is None:  # A backlog that stands from the first is as good as a pattern.
            self._unrepeated = 0 if lag else _READINGS_IN_A_PATTERN
        elif self._repeats:
            is_busy = produced - last[0] >= _MANY_MESSAGES * (self._repeats + 1)
            is_short = is_busy and seconds <= _LONGEST_REFRESH_SECONDS
            self._refresh = seconds * (is_short and self._unrepeated < _READINGS_IN_A_PATTERN)
            self._unrepeated = 0 if is_short else _READINGS_IN_A_PATTERN
        else:
            self._unrepeated += 1
            self._refresh *= self._unrepeated < _READINGS_IN_A_PATTERN
        self._last, self._since, self._repeats = (produced, lag), time, 0
        return False
