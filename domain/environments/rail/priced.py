"""The priced rail: the classic tasks with other numbers, and one that is never the same twice."""

from dataclasses import replace

from aepo.domain.environments.rail.bank_api import BankHabits
from aepo.domain.environments.rail.classic import CLASSIC_TASKS, HARD, PHASE_KINDS
from aepo.domain.environments.rail.fraud import FraudRules
from aepo.domain.environments.rail.prices import Prices
from aepo.domain.environments.rail.scenario import Rules, Scenario, Start
from aepo.domain.environments.rail.task import RailTask
from aepo.domain.numbers import Range

ENV = "priced-rail"
PRICED_RULES = Rules(
    prices=Prices(decline_cost=0.4, fraud_cost=0.8),
    fraud=FraudRules(challenge_bonus=0.0, full_verify_bonus=0.0, unverified_reject_bonus=0.0),
)

_NORMAL, _SPIKE, _ATTACK, _RECOVERY = PHASE_KINDS.values()
_TROUBLED_BANK = _ATTACK.bank._replace(down_share=0.2)
_MIXED_PHASES = {
    "quiet": _NORMAL._replace(arrivals=Range(0.0, 100.0), pool_target=10.0, hostile_share=0.3),
    "normal": _NORMAL._replace(hostile_share=0.3),
    "spike": _SPIKE._replace(hostile_share=0.3),
    "attack": _ATTACK._replace(hostile_share=0.6, bank=_TROUBLED_BANK),
    "recovery": _RECOVERY._replace(hostile_share=0.3),
    "outage": _SPIKE._replace(
        burst_chance=0.0, pool_target=95.0, hostile_share=0.3, bank=BankHabits(0.9, 0.05, 0.8)
    ),
}

MIXED = RailTask(
    env=ENV,
    name="mixed",
    summary="A new day each episode: any phases, in any order, from any state.",
    scenario=Scenario(
        tuple(
            phase._replace(
                steps=Range(5.0, 30.0), risk=Range(0.0, 45.0), hostile_risk=Range(45.0, 100.0)
            )
            for phase in _MIXED_PHASES.values()
        ),
        Start(
            threat=Range(0.0, 10.0),
            lag=Range(0.0, 3600.0),
            latency=Range(10.0, 5000.0),
            p99=Range(10.0, 5000.0),
            entropy=Range(0.0, 100.0),
            pool=Range(0.0, 100.0),
            degraded_bank_share=0.3,
            time_of_day=Range(0.0, 1.0),
        ),
        PRICED_RULES,
        shuffled=True,
    ),
    phase_names=tuple(_MIXED_PHASES),
    pass_mark=0.60,
    first_graded_seed=HARD.first_graded_seed + 1,
    level=HARD.level + 1,
)

PRICED_TASKS = (
    *(
        replace(task, env=ENV, scenario=task.scenario._replace(rules=PRICED_RULES), pass_mark=mark)
        for task, mark in zip(CLASSIC_TASKS, (0.75, 0.70, 0.60), strict=True)
    ),
    MIXED,
)
