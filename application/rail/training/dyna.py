"""Dyna-Q's planning: what would have followed had a real step been checked differently?"""

import numpy as np

from aepo.application.arrays import Floats, Ints
from aepo.application.rail.lag_model import LAG, LagModel
from aepo.application.rail.q_table import COLUMN_COUNTS, QTables, actions_for, rows_for
from aepo.application.rail.training.experience import Experience
from aepo.domain.environments.rail.decisions import Routing

_QUEUE = 0
_MODEL_RATE = 0.25
_MODEL_DOUBT = 1.0


class Planner:
    """The lag model gives the other action's lag. Its reward and its risk of fraud are learned
    here, from real steps. Routing is left as it was: its effect comes too late for the model."""

    def __init__(self, crash_lag: float, discount: float) -> None:
        self._crash_lag = crash_lag
        self._discount = discount
        self._rewards = QTables()
        self._frauds = QTables()

    def observe(self, real: Experience, rows: Ints, columns: Ints) -> None:
        went_on = ~real.terminated
        fraud = real.terminated & (real.true_lag <= self._crash_lag)
        self._frauds.nudge(rows, columns, fraud.astype(float), _MODEL_RATE, _MODEL_DOUBT)
        self._rewards.nudge(
            rows[went_on], columns[went_on], real.rewards[went_on], _MODEL_RATE, _MODEL_DOUBT
        )

    def imagine(
        self,
        real: Experience,
        rows: Ints,
        columns: Ints,
        targets: Floats,
        tables: QTables,
        model: LagModel,
        count: int,
        generator: np.random.Generator,
    ) -> tuple[Ints, Ints, Floats]:
        """Rows, columns and targets of imagined steps. Each keeps its real step's luck and future,
        and differs from it only by what the models say the other action changes."""
        went_on = np.flatnonzero(~real.terminated)
        picked = generator.choice(went_on, min(count, len(went_on)))
        rows, columns, signals = rows[picked], columns[picked], real.signals[picked]
        other = columns.copy()
        checks = generator.integers(COLUMN_COUNTS[_QUEUE] // len(Routing), size=len(picked))
        other[:, _QUEUE] = checks * len(Routing) + columns[:, _QUEUE] % len(Routing)

        shift = model.predict(signals, actions_for(other))
        shift -= model.predict(signals, real.actions[picked])
        actual = real.next_signals[picked]
        imagined = actual.copy()
        imagined[:, LAG] = np.maximum(actual[:, LAG] + shift, 0.0)

        now = self._rewards.values(rows, other) - self._rewards.values(rows, columns)
        later = tables.best_values(rows_for(imagined)) - tables.best_values(rows_for(actual))
        ends = (real.true_lag[picked] + shift > self._crash_lag) | (
            self._frauds.values(rows, other) > 0.5
        )
        return rows, other, np.where(ends, 0.0, targets[picked] + now + self._discount * later)
