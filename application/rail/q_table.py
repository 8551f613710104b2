"""A Q-function over seven binned signals, kept as a sum of four small tables.

One table with 216 columns has to try every combination in every state. Here the three decisions
that move the queue share a table and each other decision has its own, so a step teaches all four.
The layout is part of the stored format: a change needs a new policy version.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from aepo.application.arrays import Floats, Ints
from aepo.application.research.episodes.ports import Codec
from aepo.application.research.policies.base import ArrayPolicy, BatchActor, Choices, Policy
from aepo.application.research.policies.saved import SavedPolicy, group
from aepo.domain.environments.core.task import AnyTask
from aepo.domain.environments.rail.decisions import OPTION_COUNTS
from aepo.domain.environments.rail.signals import Signals

# A value on an edge falls in the lower bin, as the rules' "above 80" does.
BIN_EDGES: Mapping[str, Sequence[float]] = {
    "risk_score": (10, 35, 80),
    "kafka_lag": (250, 500, 1000, 1500, 2000, 2500, 2750, 3000, 3250, 3500, 3750),
    "rolling_p99": (200, 300, 400, 500, 600, 700, 800, 1000),
    "db_connection_pool": (20, 50, 80),
    "bank_api_status": (0.5,),
    "merchant_tier": (0.5,),
    "adversary_threat_level": (2.5, 6.5),
}


class Layout(NamedTuple):
    features: tuple[str, ...]
    decisions: slice

    @property
    def shape(self) -> tuple[int, int]:
        rows = math.prod(len(BIN_EDGES[feature]) + 1 for feature in self.features)
        return rows, math.prod(OPTION_COUNTS[self.decisions])


LAYOUTS = {
    "queue": Layout(
        ("risk_score", "kafka_lag", "bank_api_status", "adversary_threat_level"), slice(0, 3)
    ),
    "retry": Layout(("db_connection_pool", "rolling_p99", "bank_api_status"), slice(3, 4)),
    "settlement": Layout(("bank_api_status", "rolling_p99", "risk_score"), slice(4, 5)),
    "priority": Layout(("merchant_tier",), slice(5, 6)),
}
COLUMN_COUNTS = tuple(layout.shape[1] for layout in LAYOUTS.values())
_DECISIONS_BY_COLUMN = [
    np.array(list(np.ndindex(OPTION_COUNTS[layout.decisions]))) for layout in LAYOUTS.values()
]


def rows_for(signals: Floats) -> Ints:
    """Each observation's row in each table."""
    bins = {
        feature: np.searchsorted(edges, signals[:, Signals._fields.index(feature)])
        for feature, edges in BIN_EDGES.items()
    }
    rows = np.zeros((len(LAYOUTS), len(signals)), dtype=np.int64)
    for row, layout in zip(rows, LAYOUTS.values(), strict=True):
        for feature in layout.features:
            row *= len(BIN_EDGES[feature]) + 1
            row += bins[feature]
    return rows.T


def actions_for(columns: Ints) -> Ints:
    parts = [decisions[columns[:, n]] for n, decisions in enumerate(_DECISIONS_BY_COLUMN)]
    return np.concatenate(parts, axis=1)


def columns_for(actions: Ints) -> Ints:
    columns = [
        np.ravel_multi_index(tuple(actions[:, layout.decisions].T), OPTION_COUNTS[layout.decisions])
        for layout in LAYOUTS.values()
    ]
    return np.stack(columns, axis=1)


class QTables:
    def __init__(self, tables: Mapping[str, Floats] | None = None) -> None:
        self.tables = {
            name: np.array(tables[name]) if tables else np.zeros(layout.shape)
            for name, layout in LAYOUTS.items()
        }

    def values(self, rows: Ints, columns: Ints) -> Floats:
        cells = (table[rows[:, n], columns[:, n]] for n, table in enumerate(self.tables.values()))
        return sum(cells, np.zeros(len(rows)))

    def best_columns_by_row(self) -> list[Ints]:
        return [table.argmax(axis=1) for table in self.tables.values()]

    def best_values(self, rows: Ints) -> Floats:
        best = (table.max(axis=1)[rows[:, n]] for n, table in enumerate(self.tables.values()))
        return sum(best, np.zeros(len(rows)))

    def nudge(self, rows: Ints, columns: Ints, targets: Floats, rate: float, doubt: float) -> None:
        """Moves each cell by its mean error. A cell seen only `doubt` times moves half as far."""
        errors = targets - self.values(rows, columns)
        for n, table in enumerate(self.tables.values()):
            cells = rows[:, n] * table.shape[1] + columns[:, n]
            visits = np.bincount(cells, minlength=table.size)
            total = np.bincount(cells, errors, minlength=table.size)
            table += (rate * total / (visits + doubt)).reshape(table.shape)


def look_up(best_columns_by_row: Sequence[Ints], rows: Ints) -> Ints:
    return np.stack([best[rows[:, n]] for n, best in enumerate(best_columns_by_row)], axis=1)


class QPolicy(ArrayPolicy):
    """Greedy on the task's own snapshot, or on the last one for a task it never met."""

    def __init__(self, name: str, codec: Codec, snapshots: Mapping[str, QTables]) -> None:
        super().__init__(name, codec)
        self._snapshots = snapshots

    def start_batch(self, task: AnyTask, seeds: Ints) -> BatchActor:
        tables = self._snapshots.get(task.name) or list(self._snapshots.values())[-1]
        best = tables.best_columns_by_row()
        return lambda signals, _: Choices(actions_for(look_up(best, rows_for(signals))))


def restore_q_policy(saved: SavedPolicy, name: str, codec: Codec) -> Policy:
    return QPolicy(name, codec, {task: QTables(group(saved, f"q/{task}")) for task in saved.tasks})
