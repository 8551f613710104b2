"""What an operator's dashboard would show of the rail, and the last reward line by line."""

from collections.abc import Iterator
from typing import Any

from aepo.domain.environments.rail.circuit_breaker import breaker_position
from aepo.domain.environments.rail.db_pool import PoolRules
from aepo.domain.environments.rail.decisions import BALANCED, FAIL_FAST, THROTTLE
from aepo.domain.environments.rail.decisions import DEFERRED_ASYNC_FALLBACK as DEFER
from aepo.domain.environments.rail.fraud import vigilance_bonus
from aepo.domain.environments.rail.kafka_queue import lag_cost
from aepo.domain.environments.rail.reward import bonuses
from aepo.domain.environments.rail.scenario import Scenario
from aepo.domain.environments.rail.task import Played, Progress, RailTask, ending

Line = tuple[str, float]

_ROUNDING_ERROR = 1e-9


def _gains(played: Played, scenario: Scenario) -> Iterator[Line]:
    """Each is what the bonus would lose without one of the decisions."""
    world, decision, _, verdict = played
    rules, deferring = scenario.rules, decision.settlement_policy == DEFER
    earned = bonuses(world, decision, deferring, rules)
    unprioritised = bonuses(world, decision._replace(app_priority=BALANCED), deferring, rules)
    impatient = bonuses(world, decision._replace(db_retry_policy=FAIL_FAST), deferring, rules)
    yield f"Caution at risk {world.risk:.0f}", vigilance_bonus(world.risk, decision, rules.fraud)
    yield "Deferring spared the bank", earned - bonuses(world, decision, False, rules)
    yield "Backing off spared a full pool", earned - impatient
    yield "The priority suits the merchant", earned - unprioritised
    yield "The breaker closed", verdict.reward.bonus - earned


def _costs(played: Played, scenario: Scenario) -> Iterator[Line]:
    world, decision, after, (reward, fraud, crash) = played
    rules = scenario.rules
    queue = rules.reward.ending_cost if crash else lag_cost(after.lag, rules.queue)
    missed = "Fraud approved unverified" if fraud else "Fraud that may get through"
    routing = "Throttling" if decision.infra_routing == THROTTLE else "The breaker"
    yield f"{missed}, at risk {world.risk:.0f}", reward.fraud_penalty
    yield "Honest customers turned away", reward.decline_penalty
    yield f"Slow payments: p99 is {after.p99:,.0f} ms", reward.sla_penalty
    yield f"{'The queue crashed' if crash else 'A long queue'}: lag is {after.lag:,.0f}", -queue
    yield f"{routing} held traffic back", reward.infra_penalty + queue
    yield "Backing off on an idle pool", reward.db_penalty
    yield f"Late settlement, with a backlog of {after.backlog:g}", reward.settlement_penalty


def _reward_lines(played: Played, scenario: Scenario) -> list[Line]:
    """They add up to the reward."""
    verdict = played[-1]
    lines = [("Base reward", verdict.reward.base)]
    lines += [*_gains(played, scenario), *_costs(played, scenario)]
    clipped = verdict.reward.final - sum(amount for _, amount in lines)
    ceiling = "A step that ends the episode earns 0" if ending(verdict) else "No reward is above 1"
    lines.append(("No reward is below 0" if clipped > 0 else ceiling, clipped))
    return [line for line in lines if abs(line[1]) > _ROUNDING_ERROR]


def _pool_state(pool: float, rules: PoolRules) -> str:
    if pool > rules.saturated_above:
        return "saturated"
    return "idle" if pool < rules.idle_below else "normal"


def panel_of(task: RailTask, state: Progress) -> dict[str, Any]:
    """Of the present only. When the phase will end is luck, and is left out."""
    (_, gateway, world), rules = state.rail, task.scenario.rules
    lines = _reward_lines(state.untallied[-1], task.scenario) if state.untallied else []
    return {
        "phase": task.phase_names[world.schedule.phase],
        "breaker": breaker_position(gateway.breaker_steps, rules.breaker),
        "bank": world.bank.name.lower(),
        "pool": _pool_state(world.pool, rules.pool),
        "backlog": gateway.backlog,
        "score": task.score(state),
        "reasons": [{"text": text, "amount": amount} for text, amount in lines],
    }
