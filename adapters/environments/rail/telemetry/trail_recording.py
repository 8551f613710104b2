"""One of our own audit trails as a recording: its episodes of the rail, one after another."""

from array import array
from collections import Counter
from collections.abc import Iterable
from datetime import datetime

import numpy as np

from aepo.adapters.environments.rail.codec import AEPOAction, AEPOObservation
from aepo.adapters.sources.tables.text_tables import text_lines
from aepo.adapters.storage.trail_reader import trail_entries
from aepo.application.recordings.readings.ports import UNKNOWN, Expectations
from aepo.application.recordings.readings.recording import MAX_ROWS, Recording
from aepo.domain.environments.rail.decisions import Decision
from aepo.domain.environments.rail.signals import Signals
from aepo.domain.errors import InvalidInputError

_DECISIONS = len(Decision._fields)


def read_trail_recording(chunks: Iterable[bytes], name: str) -> Recording:
    """A step's line holds an action and what followed, so the action belongs to the row before."""
    episodes: list[array[float]] = []
    running: dict[str, array[float]] = {}
    skipped: Counter[str] = Counter()
    for entry in trail_entries(text_lines(chunks, "utf-8")):
        if entry.line > MAX_ROWS:
            raise InvalidInputError(f"{name} has more than {MAX_ROWS:,} lines: split it")
        if (seen := entry.facts.get("observation")) is None:
            continue
        if entry.opening and isinstance(seen, dict) and "kafka_lag" in seen:
            episodes.append(array("d"))
            running[entry.identity] = episodes[-1]
        if (cells := running.get(entry.identity)) is None:
            skipped["no episode of the rail behind them"] += 1
            continue
        try:
            if entry.action is not None:
                action = AEPOAction.model_validate(entry.action)
                cells[-_DECISIONS:] = array("d", action.model_dump().values())
            cells.append(datetime.fromisoformat(entry.facts["time"]).timestamp())
            cells.extend(AEPOObservation.model_validate(seen).model_dump().values())
        except (ValueError, TypeError, KeyError):
            raise InvalidInputError(f"line {entry.line} is no audit record of the rail") from None
        cells.extend([UNKNOWN] * _DECISIONS)
    if not episodes:
        raise InvalidInputError(f"{name} has no episode of the rail")

    tables = [
        np.array(each).reshape(-1, 1 + len(Signals._fields) + _DECISIONS) for each in episodes
    ]
    rows = np.concatenate(tables)
    return Recording(
        name,
        Expectations(frozenset(Signals._fields)),
        rows[:, 0],
        rows[:, 1:-_DECISIONS],
        rows[:, -_DECISIONS:].astype(np.int8),
        {},
        skipped,
        episode_starts=np.cumsum([0, *map(len, tables[:-1])]).tolist(),
    )
