"""One episode's opening and one step, in the manual's order."""

from aepo.domain.environments.rail.adversary import episode_threat
from aepo.domain.environments.rail.bank_api import DEGRADED, HEALTHY, next_status
from aepo.domain.environments.rail.chance import Luck, OpeningLuck
from aepo.domain.environments.rail.circuit_breaker import move_breaker
from aepo.domain.environments.rail.db_pool import backs_off_when_saturated, next_pool
from aepo.domain.environments.rail.decisions import DEFERRED_ASYNC_FALLBACK, Decision
from aepo.domain.environments.rail.diurnal import hand_at, turn
from aepo.domain.environments.rail.entropy import next_entropy, spike_ms
from aepo.domain.environments.rail.kafka_queue import checking_work, next_lag, next_reliefs
from aepo.domain.environments.rail.latency import next_latency, next_p99
from aepo.domain.environments.rail.phases import (
    draw_load,
    draw_risk,
    drawn_phase,
    enter_phase,
    next_schedule,
)
from aepo.domain.environments.rail.reward import Verdict, judge
from aepo.domain.environments.rail.scenario import Rules, Scenario
from aepo.domain.environments.rail.settlement import next_backlog, sync_delay_ms
from aepo.domain.environments.rail.state import Gateway, Rail, World
from aepo.domain.numbers import between


def open_rail(scenario: Scenario, opening: OpeningLuck, luck: Luck) -> Rail:
    start, phases = scenario.start, scenario.phases
    first = drawn_phase(len(phases), luck.next_phase) if scenario.shuffled else 0
    schedule = enter_phase(first, phases[first].steps, 0, luck)
    gateway = Gateway(
        lag=between(start.lag, opening.lag),
        reliefs=0,
        breaker_steps=0,
        latency=between(start.latency, opening.latency),
        p99=between(start.p99, opening.p99),
        backlog=0.0,
        deferral_streak=0,
    )
    world = World(
        schedule=schedule,
        clock=hand_at(between(start.time_of_day, opening.time_of_day)),
        threat=episode_threat(start.threat, opening.threat, scenario.escalation),
        enterprise=opening.tier < start.enterprise_share,
        entropy=between(start.entropy, opening.entropy),
        pool=between(start.pool, opening.pool),
        bank=DEGRADED if opening.bank < start.degraded_bank_share else HEALTHY,
        card=luck.card < scenario.card_share,
        risk=draw_risk(phases[first], luck),
    )
    return Rail(0, gateway, world)


def work_gateway(
    rail: Rail, decision: Decision, inflow: float, breaker_steps: int, luck: Luck, rules: Rules
) -> Gateway:
    """The queue, latency, p99 and backlog after a decision. `inflow` is net of the breaker."""
    _, before, world = rail
    degraded = world.bank != HEALTHY
    deferring = decision.settlement_policy == DEFERRED_ASYNC_FALLBACK
    retrying = backs_off_when_saturated(world.pool, decision.db_retry_policy, rules.pool)

    inflow += checking_work(decision, rules.queue)
    delays = spike_ms(world.entropy, luck.spike, rules.entropy)
    delays += rules.pool.backoff_delay_ms if retrying else 0.0
    latency = next_latency(before.latency, before.lag, degraded, delays, luck.jitter, rules.latency)
    p99 = next_p99(before.p99, latency, rules.latency)
    return Gateway(
        next_lag(before.lag, inflow, before.reliefs, rules.queue),
        next_reliefs(before.reliefs, decision.infra_routing, rules.queue),
        breaker_steps,
        latency,
        p99 + sync_delay_ms(deferring, degraded, rules.settlement),
        next_backlog(before.backlog, deferring, rules.settlement),
        before.deferral_streak + 1 if deferring else 0,
    )


def take_step(
    rail: Rail, decision: Decision, luck: Luck, scenario: Scenario
) -> tuple[Rail, Verdict]:
    step, before, world = rail
    rules, phases = scenario.rules, scenario.phases
    phase = phases[world.schedule.phase]

    arrivals, pool_target = draw_load(phase, world.threat, luck, rules.adversary)
    clock = turn(world.clock, rules.diurnal)
    breaker = move_breaker(before.breaker_steps, decision.infra_routing, before.lag, rules.breaker)
    inflow = arrivals + rules.diurnal.amplitude * clock.sin - breaker.drain
    after = work_gateway(rail, decision, inflow, breaker.steps_tripped, luck, rules)
    verdict = judge(world, decision, after, breaker, phase, rules)

    schedule = next_schedule(world.schedule, step + 1, phases, scenario.shuffled, luck)
    coming = phases[schedule.phase]
    moved_on = World(
        schedule,
        clock,
        world.threat,
        world.enterprise,
        next_entropy(world.entropy, world.threat, before.lag, luck.entropy, rules.entropy),
        next_pool(world.pool, pool_target, luck.pool, rules.pool),
        next_status(world.bank, coming.bank, luck),
        luck.card < scenario.card_share,
        draw_risk(coming, luck),
    )
    return Rail(step + 1, after, moved_on), verdict
