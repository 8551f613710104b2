"""The rules, applied to a world that was measured rather than drawn."""

from aepo.domain.environments.rail.bank_api import DEGRADED, DOWN, HEALTHY, BankStatus
from aepo.domain.environments.rail.chance import Luck
from aepo.domain.environments.rail.circuit_breaker import move_breaker
from aepo.domain.environments.rail.classic import PHASE_KINDS
from aepo.domain.environments.rail.decisions import Decision
from aepo.domain.environments.rail.diurnal import ClockHand
from aepo.domain.environments.rail.engine import work_gateway
from aepo.domain.environments.rail.phases import Phase, Schedule
from aepo.domain.environments.rail.reward import Verdict, judge
from aepo.domain.environments.rail.scenario import Rules
from aepo.domain.environments.rail.signals import FULL_SCALE, Signals
from aepo.domain.environments.rail.state import Gateway, Rail, World

NEUTRAL = Signals(0.0, 15.0, 1.0, 20.0, 0.0, 50.0, 50.0, 50.0, 0.0, 0.0)
"""What stands in for a signal that nobody measures."""

TRAINED_UP_TO = FULL_SCALE._replace(kafka_lag=Rules().queue.crash_lag)
"""An episode ends at the crash line, so no policy has met a lag above it."""

USUAL_ARRIVALS = 100.0
WHAT_IF_STEPS = 3

_NO_LUCK = Luck._make([0.5] * len(Luck._fields))
_ORDINARY = PHASE_KINDS["normal"]
_BANK_IN_TROUBLE = _ORDINARY._replace(deferral_cost=0.0)


def bank_status(signal: float) -> BankStatus:
    return HEALTHY if signal < 0.5 else DEGRADED if signal < 1.5 else DOWN


def _phase_costs(bank: BankStatus) -> Phase:
    """Telemetry has no phases. Costs are an ordinary day's, but deferring is free when needed."""
    return _ORDINARY if bank == HEALTHY else _BANK_IN_TROUBLE


def gateway_at(seen: Signals) -> Gateway:
    """No gauge shows queued reliefs, the breaker or the backlog, so there are none."""
    return Gateway(seen.kafka_lag, 0, 0, seen.api_latency, seen.rolling_p99, 0.0, 0)


def replay_step(
    before: Gateway, seen: Signals, arrivals: float, decision: Decision, rules: Rules
) -> tuple[Gateway, Verdict]:
    """The gateway is simulated. Everything around it is as `seen`, and every draw is its median."""
    world = World(
        Schedule(0, 0),
        ClockHand(0.0, 1.0),
        seen.adversary_threat_level,
        seen.merchant_tier >= 0.5,
        seen.system_entropy,
        seen.db_connection_pool,
        bank_status(seen.bank_api_status),
        seen.transaction_type >= 0.5,
        seen.risk_score,
    )
    breaker = move_breaker(before.breaker_steps, decision.infra_routing, before.lag, rules.breaker)
    inflow = arrivals - breaker.drain
    rail = Rail(0, before, world)
    after = work_gateway(rail, decision, inflow, breaker.steps_tripped, _NO_LUCK, rules)
    return after, judge(world, decision, after, breaker, _phase_costs(world.bank), rules)


def what_if(seen: Signals, decision: Decision, rules: Rules) -> tuple[float, float]:
    """The mean reward and the last lag, if the decision is held in usual traffic.

    One step would not do: a throttle helps only from the next.
    """
    gateway, total = gateway_at(seen), 0.0
    for _ in range(WHAT_IF_STEPS):
        gateway, verdict = replay_step(gateway, seen, USUAL_ARRIVALS, decision, rules)
        total += verdict.reward.final
    return total / WHAT_IF_STEPS, gateway.lag
