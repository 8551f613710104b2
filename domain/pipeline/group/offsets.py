"""When each offset was produced, which is what turns a commit into a wait."""

from aepo.domain.numbers import at_least
from aepo.domain.pipeline.group.state import LOG_ROWS, LOGGED, TIME, WAIT, Group

_FINEST_SECONDS = 4.0
_ROWS_A_WAIT = 32.0


def log_ends(group: Group) -> None:
    """The longer the wait, the further apart the rows, so that a few reach back far enough."""
    logged, now, partitions = int(group.numbers[LOGGED]), group.numbers[TIME], len(group.end)
    apart = at_least(_FINEST_SECONDS, group.numbers[WAIT] / _ROWS_A_WAIT)
    if logged and now - group.log_times[(logged - 1) % LOG_ROWS] < apart:
        return
    row = logged % LOG_ROWS
    group.log_times[row], group.numbers[LOGGED] = now, logged + 1.0
    for partition in range(partitions):
        group.log_ends[row * partitions + partition] = group.end[partition]


def backdate(group: Group, wait: float) -> None:
    """Stretches the past, so that the oldest message has waited this long."""
    now, factor = group.numbers[TIME], at_least(1.0, wait / at_least(1.0, group.numbers[WAIT]))
    for partition in range(len(group.end)):
        group.oldest[partition] = now - factor * (now - group.oldest[partition])
    for row in range(LOG_ROWS):
        group.log_times[row] = now - factor * (now - group.log_times[row])


def commit(group: Group, partition: int, offset: float) -> None:
    """Finds the logged rows on either side of the offset, and takes messages to come evenly."""
    below, then = group.committed[partition], group.oldest[partition]
    if offset <= below:
        return
    above, later = group.end[partition], group.numbers[TIME]
    high = int(group.numbers[LOGGED])
    low = max(0, high - LOG_ROWS)
    while low < high:
        middle = (low + high) >> 1
        row = middle & (LOG_ROWS - 1)
        logged = group.log_ends[row * len(group.end) + partition]
        if logged > offset:
            high, above, later = middle, logged, group.log_times[row]
        else:
            low = middle + 1
            if group.log_times[row] > then:
                below, then = logged, group.log_times[row]
    share = (offset - below) / (above - below) if above > offset else 1.0
    group.committed[partition] = offset
    group.oldest[partition] = then + share * at_least(0.0, later - then)
