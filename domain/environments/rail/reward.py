"""A step's reward, term by term."""

from typing import NamedTuple

from aepo.domain.environments.rail.bank_api import HEALTHY
from aepo.domain.environments.rail.circuit_breaker import BreakerMove
from aepo.domain.environments.rail.db_pool import backs_off_when_saturated, idle_backoff_cost
from aepo.domain.environments.rail.decisions import (
    CREDIT,
    DEFERRED_ASYNC_FALLBACK,
    THROTTLE,
    UPI,
    Decision,
)
from aepo.domain.environments.rail.fraud import lets_fraud_in, vigilance_bonus
from aepo.domain.environments.rail.kafka_queue import lag_cost
from aepo.domain.environments.rail.latency import sla_cost
from aepo.domain.environments.rail.phases import Phase
from aepo.domain.environments.rail.prices import expected_losses
from aepo.domain.environments.rail.scenario import Rules
from aepo.domain.environments.rail.settlement import deferral_cost
from aepo.domain.environments.rail.state import Gateway, World
from aepo.domain.numbers import clamp


class Reward(NamedTuple):
    base: float
    fraud_penalty: float
    sla_penalty: float
    infra_penalty: float
    db_penalty: float
    settlement_penalty: float
    bonus: float
    final: float
    decline_penalty: float = 0.0


class Verdict(NamedTuple):
    reward: Reward
    fraud: bool
    crash: bool


def bonuses(world: World, decision: Decision, deferring: bool, rules: Rules) -> float:
    spares_bank = deferring and world.bank != HEALTHY
    spares_pool = backs_off_when_saturated(world.pool, decision.db_retry_policy, rules.pool)
    preferred = CREDIT if world.enterprise else UPI
    return (
        vigilance_bonus(world.risk, decision, rules.fraud)
        + (rules.settlement.degraded_deferral_bonus if spares_bank else 0.0)
        + (rules.pool.backoff_bonus if spares_pool else 0.0)
        + (rules.reward.priority_bonus if decision.app_priority == preferred else 0.0)
    )


def judge(
    world: World,
    decision: Decision,
    after: Gateway,
    breaker: BreakerMove,
    phase: Phase,
    rules: Rules,
) -> Verdict:
    """`world` is what the agent acted on; `after` is the gateway its decision left."""
    base, _, ending_cost = rules.reward
    fraud = lets_fraud_in(world.risk, decision, rules.fraud)
    crash = after.lag > rules.queue.crash_lag and not fraud
    deferring = decision.settlement_policy == DEFERRED_ASYNC_FALLBACK

    declines, losses = expected_losses(world.risk, decision, rules.prices)
    losses = ending_cost if fraud else losses
    sla = sla_cost(after.p99, rules.sla)
    throttle = phase.throttle_cost if decision.infra_routing == THROTTLE else 0.0
    queue = ending_cost if crash else lag_cost(after.lag, rules.queue)
    infra = queue + throttle + breaker.cost
    db = idle_backoff_cost(world.pool, decision.db_retry_policy, rules.pool)
    late = deferral_cost(after.backlog, phase.deferral_cost, rules.settlement) if deferring else 0.0
    bonus = bonuses(world, decision, deferring, rules) + breaker.bonus

    total = clamp(base + bonus - (declines + losses + sla + infra + db + late), 0.0, 1.0)
    final = 0.0 if fraud or crash else total
    # Subtracting from zero, unlike negating, never prints as -0.0.
    reward = Reward(
        base,
        0.0 - losses,
        0.0 - sla,
        0.0 - infra,
        0.0 - db,
        0.0 - late,
        bonus,
        final,
        0.0 - declines,
    )
    return Verdict(reward, fraud, crash)


def reward_by_name(reward: Reward) -> dict[str, float]:
    """The terms that all rules have."""
    return {
        "base": reward.base,
        "fraud_penalty": reward.fraud_penalty,
        "sla_penalty": reward.sla_penalty,
        "infra_penalty": reward.infra_penalty,
        "db_penalty": reward.db_penalty,
        "settlement_penalty": reward.settlement_penalty,
        "bonus": reward.bonus,
        "final": reward.final,
    }
