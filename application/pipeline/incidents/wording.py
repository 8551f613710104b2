"""An incident's cause with its evidence, in words and as JSON."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np

from aepo.application.arrays import Bools
from aepo.application.pipeline.incidents.signs import Findings, findings_in, usual_size
from aepo.application.pipeline.incidents.window import Window
from aepo.application.words import duration, figure, listed
from aepo.domain.pipeline.monitoring.causes import Cause, cause_of
from aepo.domain.pipeline.monitoring.incidents import Incident
from aepo.domain.pipeline.monitoring.waits import TopicPartition

_MOST_NAMED = 4


def iso_time(seconds: float) -> str:
    moment = datetime.fromtimestamp(round(seconds, 3), UTC)
    return moment.isoformat(timespec="milliseconds").replace(".000", "").replace("+00:00", "Z")


def partition_document(name: TopicPartition | None) -> dict[str, Any] | None:
    return None if name is None else name._asdict()


def incident_document(incident: Incident) -> dict[str, Any]:
    return {
        "opened": iso_time(incident.opened),
        "closed": None if incident.closed is None else iso_time(incident.closed),
        "peak_lag": round(incident.peak_lag),
        "longest_wait_s": round(float(incident.longest_wait_s), 1),
        "partition": partition_document(incident.partition),
        "cause": incident.cause.value,
        "evidence": list(incident.evidence),
    }


def named(names: Sequence[TopicPartition]) -> str:
    """Such as `partitions 3, 4 and 5 of payments`."""
    first, *others = names
    if not others:
        return str(first)
    if len(names) > _MOST_NAMED or any(it.topic != first.topic for it in others):
        return f"{first} and {len(others):,} more"
    topic = f" of {first.topic}" if first.topic else ""
    return f"partitions {listed([it.partition for it in names])}{topic}"


def names_of(window: Window, columns: Bools) -> list[TopicPartition]:
    return [window.names[at] for at in np.flatnonzero(columns)]


def _rates(found: Findings) -> str:
    before, produced, consumed = found.signs.rates
    where = "In the partitions that fell behind, " if found.signs.behind < 1.0 else ""
    earlier = f", against {figure(before)} before," if before >= 0.0 else ""
    handled = figure(max(consumed, 0.0))
    came = f"{figure(produced)} messages a second came{earlier}"
    return f"{where}{came} and {handled} were committed."


def _sizes(window: Window, found: Findings) -> Iterator[str]:
    signs, rows = found.signs, found.rows
    if signs.pods_down > 0.0:
        usual = usual_size(window.ready, rows.start)
        asked = np.fmin.reduce(window.desired[rows]) < usual
        how = "The group was scaled in" if asked else "The ready pods fell"
        yield f"{how} from {usual:.0f} to {np.nanmin(window.ready[rows]):.0f}."
    if signs.members_down > 0.0 or signs.reversals:
        members = window.members[rows][np.isfinite(window.members[rows])]
        changes = np.count_nonzero(np.diff(members))
        steady = ", though no pod went" if signs.pods_down == 0.0 else ""
        if changes > 1:
            between = f"between {members.min():.0f} and {members.max():.0f}"
            yield f"The number of members changed {changes} times, {between}{steady}."
        else:
            usual = usual_size(window.members, rows.start)
            yield f"The members fell from {usual:.0f} to {members.min():.0f}{steady}."


def _evidence(cause: Cause, window: Window, found: Findings) -> Iterator[str]:
    signs, still = found.signs, found.standstill
    if cause is Cause.REPLAY:
        yield f"The committed offsets went back by {signs.rewound:,.0f}."
        return
    if cause is Cause.STUCK_PARTITION:
        where = named(names_of(window, still.columns))
        yield f"Nothing was committed in {where} for {duration(round(still.seconds))}."
        yield f"The other partitions waited at most {duration(round(still.others_waited))}."
        return
    if cause is Cause.HOT_PARTITION:
        before, share, even, _ = signs.skew
        usual = f"{before:.0%} before" if signs.rates.before > 0.0 else f"an even {even:.0%}"
        hot = window.names[found.furthest_behind]
        yield f"{share:.0%} of the messages went to {hot}, against {usual}."
    if cause in (Cause.CONSUMERS_LOST, Cause.REBALANCES, Cause.UNKNOWN):
        yield from _sizes(window, found)
        if signs.silent >= 0.25:
            yield f"The whole group committed nothing in {signs.silent:.0%} of the readings."
    yield _rates(found)
    if signs.slowdown >= 1.25:
        yield f"The downstream call took {figure(signs.slowdown)} times as long as before."


def explained(incident: Incident, window: Window) -> Incident:
    opened = min(int(np.searchsorted(window.times, incident.opened)), len(window.times) - 1)
    if (found := findings_in(window, opened)) is None:
        return incident
    cause, partition = cause_of(found.signs), incident.partition
    if cause is Cause.HOT_PARTITION:
        partition = window.names[found.furthest_behind]
    elif cause is Cause.STUCK_PARTITION:
        stuck = names_of(window, found.standstill.columns)
        partition = partition if partition in stuck else stuck[0]
    evidence = tuple(_evidence(cause, window, found))
    return incident._replace(cause=cause, evidence=evidence, partition=partition)
