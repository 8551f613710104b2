"""A recording as two tasks: windows of its start to train on, and of its end to be graded on."""

from dataclasses import replace
from hashlib import sha256

import numpy as np

from aepo.application.arrays import Floats, Ints
from aepo.application.rail.backtest.evidence import rules_without
from aepo.application.rail.backtest.windows import Recovered
from aepo.domain.environments.rail.bank_api import DOWN, HEALTHY, BankHabits
from aepo.domain.environments.rail.phases import Phase
from aepo.domain.environments.rail.priced import MIXED
from aepo.domain.environments.rail.recorded import TRAINED_UP_TO, bank_status, phase_costs
from aepo.domain.environments.rail.scenario import Rules, Scenario, Start
from aepo.domain.environments.rail.signals import Signals
from aepo.domain.environments.rail.task import RailTask
from aepo.domain.errors import InvalidInputError
from aepo.domain.numbers import Range

HELD_OUT_SHARE = 0.2
FEWEST_STEPS = 50
MOST_STEPS = 10_000

_EPISODE_STEPS = MIXED.max_steps


def _rules(past: Recovered) -> Rules:
    """The tide is already in the arrivals, and the pool goes straight to its next level."""
    rules = rules_without(past.never_known)
    return rules._replace(
        diurnal=rules.diurnal._replace(amplitude=0.0),
        pool=rules.pool._replace(pull=1.0, wobble=0.0),
    )


def _phase(seen: Signals, arrivals: float, next_pool: float) -> Phase:
    bank = bank_status(seen.bank_api_status)
    return phase_costs(bank)._replace(
        risk=Range(seen.risk_score, seen.risk_score),
        arrivals=Range(arrivals, arrivals),
        pool_target=next_pool,
        bank=BankHabits(float(bank != HEALTHY), float(bank == HEALTHY), float(bank == DOWN)),
    )


def _usual(values: Floats) -> Range:
    return Range(*np.quantile(values, [0.1, 0.9]).tolist())


def _task(name: str, past: Recovered, rows: Ints) -> RailTask:
    if len(rows) > MOST_STEPS:
        firsts = np.linspace(0, len(rows) - _EPISODE_STEPS, MOST_STEPS // _EPISODE_STEPS)
        rows = rows[(firsts.astype(np.int64)[:, None] + np.arange(_EPISODE_STEPS)).ravel()]
    signals, following = (np.minimum(past.signals[it], TRAINED_UP_TO) for it in (rows, rows + 1))
    arrivals, pools = past.arrivals[rows], following[:, Signals._fields.index("db_connection_pool")]
    seen = map(Signals._make, signals.tolist())
    phases = tuple(map(_phase, seen, arrivals.tolist(), pools.tolist()))
    card, _, threat, entropy, lag, latency, p99, pool, bank, tier = signals.T
    start = Start(
        threat=_usual(threat),
        enterprise_share=float(tier.mean()),
        lag=_usual(np.minimum(lag, MIXED.scenario.start.lag.high)),
        latency=_usual(latency),
        p99=_usual(p99),
        entropy=_usual(entropy),
        pool=_usual(pool),
        degraded_bank_share=float((bank >= 0.5).mean()),
    )
    steps = min(_EPISODE_STEPS, len(rows))
    return replace(
        MIXED,
        name=name,
        summary=f"Windows of {past.recording.name}.",
        scenario=Scenario(
            phases,
            start,
            _rules(past),
            steps,
            card_share=float(card.mean()),
            opening_phases=len(rows) - steps + 1,
        ),
        phase_names=(name,) * len(rows),
        document={"recording": sha256(signals.tobytes() + arrivals.tobytes()).hexdigest()},
    )


def training_and_held_out(past: Recovered) -> tuple[RailTask, RailTask]:
    rows = np.flatnonzero(past.stepped)
    if len(rows) < FEWEST_STEPS:
        raise InvalidInputError(
            f"{past.recording.name} has {len(rows)} steps, and training needs {FEWEST_STEPS}"
        )
    cut = len(rows) - round(len(rows) * HELD_OUT_SHARE)
    return _task("recording", past, rows[:cut]), _task("held-out", past, rows[cut:])
