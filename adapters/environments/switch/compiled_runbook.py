"""The runbook on many dashboards at once, for a learner to imitate and for a search to tune."""

from typing import Any

import numpy as np

from aepo.adapters.environments.switch.loops import DECISIONS, RULES, SIGNALS
from aepo.adapters.simulation.numba.episode_compiler import episode_compiler
from aepo.adapters.simulation.numba.records import reader, width, writer
from aepo.application.arrays import Floats, Ints
from aepo.domain.environments.switch import heuristic
from aepo.domain.environments.switch.dashboard import Observation
from aepo.domain.environments.switch.decisions import Decisions
from aepo.domain.environments.switch.heuristic import TUNED, Dials, by_runbook

_read_seen, _read_dials, _write = reader(Observation, 1), reader(Dials, 1), writer(Decisions, 1)
_DIALS = width(Dials)


@episode_compiler(*RULES, heuristic.__name__).entry_point
def _decide(signals: Any, dials: Any, actions: Any) -> None:
    copies, sets = len(signals) // SIGNALS, len(dials) // _DIALS
    for copy in range(copies):
        own = _read_dials(dials, copy * sets // copies * _DIALS)
        _write(actions, copy * DECISIONS, by_runbook(_read_seen(signals, copy * SIGNALS), own))


def runbook_actions(signals: Floats, dials: Floats | Dials = TUNED) -> Ints:
    """With several rows of dials, each takes an equal run of the dashboards."""
    actions = np.zeros((len(signals), DECISIONS), np.int64)
    _decide(signals.ravel(), np.array(dials).ravel(), actions.view(np.float64).ravel())
    return actions
