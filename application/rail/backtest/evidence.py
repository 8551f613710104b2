"""What a backtest may hold a policy to: signals that were measured, and states that it caused."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from aepo.application.arrays import Bools, Floats
from aepo.domain.environments.rail.priced import PRICED_RULES
from aepo.domain.environments.rail.scenario import Rules
from aepo.domain.environments.rail.signals import Signals

P99, TIER = map(Signals._fields.index, ("rolling_p99", "merchant_tier"))
_RISK = Signals._fields.index("risk_score")
_SAME_STATE = 1e-6


@cache
def _rules(no_risk: bool, no_p99: bool, no_tier: bool) -> Rules:
    rules = PRICED_RULES
    if no_risk:
        rules = rules._replace(prices=rules.prices._replace(fraud_cost=0.0))
    if no_p99:
        rules = rules._replace(sla=rules.sla._replace(warning_cost=0.0, breach_cost=0.0))
    if no_tier:
        rules = rules._replace(reward=rules.reward._replace(priority_bonus=0.0))
    return rules


def rules_without(unknown: Sequence[bool]) -> Rules:
    """The priced rules, less what they pay or charge for the signals that are marked unknown.

    The stand-ins for the other signals earn no bonus and no penalty as they are.
    """
    return _rules(unknown[_RISK], unknown[P99], unknown[TIER])


class P99Fit(NamedTuple):
    """The recorded p99 against that of a replay of the same decisions, where it was measured."""

    recorded_breaches: int
    replayed_breaches: int
    disagreements: int
    mean_error: float

    @property
    def holds(self) -> bool:
        return self.disagreements <= max(2, 0.25 * self.recorded_breaches)


def p99_fit(recorded: Floats, replayed: Floats) -> P99Fit | None:
    both = ~np.isnan(recorded + replayed)
    if not both.any():
        return None
    real, simulated = (it[both] > PRICED_RULES.sla.breach_ms for it in (recorded, replayed))
    error = float(np.abs(recorded - replayed)[both].mean())
    return P99Fit(int(real.sum()), int(simulated.sum()), int((real != simulated).sum()), error)


class Opening(NamedTuple):
    """A gauge's value where a policy is put into the recorded state, for `steps` steps."""

    row: int
    steps: int
    value: float
    is_restart: bool
    """Whether the policy had a state of its own before."""


def inherited(gauge: Floats, limit: float, openings: Sequence[Opening]) -> Bools:
    """The rows that show a state that the policy was put into, and not one of its own making.

    A spell over the limit is inherited if it is there at an opening. After a restart that left the
    policy worse off, so is one that begins a step later, since a throttle takes that long to help.
    """
    rows, last = np.zeros(len(gauge), np.bool_), -1
    for first, steps, value, is_restart in openings:
        worse_off = is_restart and (rows[last] or value > gauge[last] + _SAME_STATE)
        if worse_off or (not is_restart and value > limit):
            rows[first] |= first != last
            later = slice(first + 1, first + steps + 1)
            rows[later] = np.logical_and.accumulate(gauge[later] > limit)
        last = first + steps
    return rows
