"""Readings, and fakes of the ports that shadow mode uses."""

import numpy as np
from fakes import RAIL, linear_lag_model

from aepo.application.rail.shadow.advise import Advise
from aepo.application.rail.shadow.recording import collect
from aepo.application.recordings.readings.ports import UNKNOWN, Expectations, Readings
from aepo.application.research.policies.baselines import RulePolicy
from aepo.domain.environments.rail.decisions import DECISION_BY_NUMBERS
from aepo.domain.environments.rail.priced import PRICED_RULES
from aepo.domain.environments.rail.recorded import what_if
from aepo.domain.environments.rail.signals import Signals

HEURISTIC = RulePolicy("heuristic", RAIL.heuristic)
LAG_ONLY = Expectations(frozenset({"kafka_lag"}), stale_after=100)


def readings(times=None, keys=None, actions=None, **columns):
    """None is a missing value. Rows are 30 s apart unless `times` says otherwise."""
    rows = len(columns["kafka_lag"])
    signals = np.array([columns.get(name, [None] * rows) for name in Signals._fields], float).T
    return Readings(
        [str(row) for row in range(rows)],
        np.arange(rows) * 30.0 if times is None else np.array(times, float),
        signals,
        np.full((rows, 6), UNKNOWN) if actions is None else np.array(actions),
        keys,
    )


def recording(**described):
    return collect("test", LAG_ONLY._replace(stale_after=900), [readings(**described)])


def interpreted_what_if(signals, actions):
    outcomes = [
        [what_if(Signals(*row), DECISION_BY_NUMBERS[tuple(it)], PRICED_RULES) for it in options]
        for row, options in zip(signals.tolist(), actions.tolist(), strict=True)
    ]
    return tuple(np.array(outcomes).transpose(2, 0, 1))


def make_advise(policy=HEURISTIC, **model):
    return Advise(policy, policy.name, linear_lag_model(**model), interpreted_what_if)


class ListLog(list):
    warning = list.append
