"""Puts advice into words: what the signals say, and what the runner-up would cost.

These are facts about the advice under the rules. They are not a trace of how a network reached it.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from aepo.application.arrays import Bools, Floats, Ints
from aepo.application.rail.shadow.ports import WhatIf
from aepo.application.recordings.readings.site_units import SiteUnit, SiteUnits
from aepo.domain.environments.rail.decisions import OPTION_COUNTS, OPTIONS, Decision, label
from aepo.domain.environments.rail.priced import PRICED_RULES
from aepo.domain.environments.rail.prices import fraud_chance
from aepo.domain.environments.rail.recorded import WHAT_IF_STEPS, bank_status
from aepo.domain.environments.rail.signals import Signals

RESTS_ON = {
    "risk_decision": ("risk_score",),
    "crypto_verify": ("risk_score", "kafka_lag"),
    "infra_routing": ("kafka_lag", "adversary_threat_level"),
    "db_retry_policy": ("db_connection_pool",),
    "settlement_policy": ("bank_api_status", "rolling_p99", "api_latency", "system_entropy"),
    "app_priority": ("merchant_tier",),
}
"""The signals that the rules read when they price each decision."""

_RISK, _VERIFY, _ROUTING, _RETRY, _SETTLEMENT, _ = range(len(Decision._fields))
# These three need a reason only when they are not the plain choice.
_PLAIN = {_VERIFY: 1, _RETRY: 0, _SETTLEMENT: 0}
_CHANGES = [
    (which, by) for which in range(_SETTLEMENT + 1) for by in range(1, OPTION_COUNTS[which])
]
_SHIFTS = np.zeros((1 + len(_CHANGES), len(OPTION_COUNTS)), np.int64)
for _option, (_which, _by) in enumerate(_CHANGES, 1):
    _SHIFTS[_option, _which] = _by

_remembered = lru_cache(2**14)


@_remembered
def _risk_fact(risk: float, unit: SiteUnit) -> str:
    chance = fraud_chance(risk, PRICED_RULES.prices)
    odds = "under 1%" if chance < 0.01 else f"{chance:.0%}"
    return f"at risk {unit.words(risk)} the chance of fraud is {odds}"


@_remembered
def _lag_fact(lag: float, unit: SiteUnit) -> str:
    return f"lag {unit.words(lag)} is {lag / PRICED_RULES.queue.crash_lag:.0%} of the crash line"


_FACTS: dict[int, tuple[str, Callable[[float, SiteUnit], str]]] = {
    _RISK: ("risk_score", _risk_fact),
    _ROUTING: ("kafka_lag", _lag_fact),
    _VERIFY: ("risk_score", _risk_fact),
    _RETRY: ("db_connection_pool", lambda pool, _: f"the pool is {pool:.0f}% in use"),
    _SETTLEMENT: ("bank_api_status", lambda it, _: f"the bank is {bank_status(it).name.lower()}"),
}


@_remembered
def _wording(
    which: int, chosen: int, other: int, cents: int, lag_change: int, lag_unit: SiteUnit
) -> tuple[str, str]:
    """What comes before the fact, and after it."""
    options = OPTIONS[which]
    effect = "the same" if cents == 0 else f"{abs(cents) / 100:.2f} {('less', 'more')[cents > 0]}"
    effect += " a step" * (cents != 0)
    if lag_change:
        direction = "higher" if lag_change > 0 else "lower"
        change = lag_unit.words(abs(lag_change))
        effect += f", with lag {change} {direction} after {WHAT_IF_STEPS} steps"
    return f"{label(options(chosen))}: ", f"; {label(options(other))} would earn {effect}"


def reasons_for(
    signals: Floats, assumed: Bools, actions: Ints, what_if: WhatIf, units: SiteUnits
) -> list[list[str]]:
    """A decision's runner-up is whichever of its other options the what-if rewards best."""
    options = (actions[:, None] + _SHIFTS) % np.array(OPTION_COUNTS)
    rewards, lags = what_if(signals, options)
    reasons: list[list[str]] = [[] for _ in range(len(actions))]
    for which, (signal, fact) in _FACTS.items():
        rows = np.flatnonzero(actions[:, which] != _PLAIN.get(which, -1))
        others = np.flatnonzero(_SHIFTS[:, which])
        best = others[rewards[rows[:, None], others].argmax(axis=1)]
        place, unit, lag_unit = (
            Signals._fields.index(signal),
            units.of(signal),
            units.of("kafka_lag"),
        )
        # Values that are shown whole are rounded first, so that their words are found again.
        values = signals[rows, place].round() if unit[:2] == (1, "") else signals[rows, place]
        columns = [
            rows,
            assumed[rows, place],
            actions[rows, which],
            options[rows, best, which],
            100 * (rewards[rows, best] - rewards[rows, 0]),
            (lags[rows, best] - lags[rows, 0]).round(-1),
        ]
        numbers = np.rint(columns).astype(np.int64).tolist()
        for value, row, is_assumed, chosen, other, cents, change in zip(
            values.tolist(), *numbers, strict=True
        ):
            opening, closing = _wording(which, chosen, other, cents, change, lag_unit)
            caveat = f" ({signal} is assumed)" if is_assumed else ""
            reasons[row].append(f"{opening}{fact(value, unit)}{caveat}{closing}")
    return reasons
