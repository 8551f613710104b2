"""What a language model is told about the rail. Every number comes from the task's scenario."""

from collections.abc import Iterable, Iterator

from aepo.adapters.environments.rail.codec import RailCodec
from aepo.adapters.schemas.briefing import JsonBriefing, glossary
from aepo.domain.environments.rail.decisions import Decision
from aepo.domain.environments.rail.prices import Prices
from aepo.domain.environments.rail.scenario import Rules, Scenario
from aepo.domain.environments.rail.signals import Signals
from aepo.domain.environments.rail.task import RailTask


def _span(numbers: Iterable[float]) -> str:
    low, *_, high = sorted([*numbers] * 2)
    return f"{low:g}" if low == high else f"{low:g} to {high:g} (by phase)"


def _risk_rules(rules: Rules) -> Iterator[str]:
    fraud = rules.fraud
    bonuses = {
        "Challenge": fraud.challenge_bonus,
        "FullVerify": fraud.full_verify_bonus,
        "Reject with SkipVerify": fraud.unverified_reject_bonus,
    }
    if earned := [f"{name} earns {bonus:g}" for name, bonus in bonuses.items() if bonus]:
        yield f"When risk_score is above {fraud.high_risk_above:g}: {', '.join(earned)}."


def _price_rules(prices: Prices) -> Iterator[str]:
    if prices.decline_cost or prices.fraud_cost:
        yield (
            "A payment is fraud with probability"
            f" p = 1 / (1 + exp(({prices.even_odds_risk:g} - risk_score)"
            f" / {prices.risk_spread:g}))."
        )
        yield (
            f"Reject costs {prices.decline_cost:g} * (1 - p), and Challenge"
            f" {prices.challenge_loses_share:g} of that."
        )
        yield (
            f"Approve costs {prices.fraud_cost:g} * p, and Challenge"
            f" {prices.challenge_misses_share:g} of that. FullVerify multiplies these two by"
            f" {prices.verify_misses_share:g}."
        )


def _operating_rules(scenario: Scenario) -> Iterator[str]:
    rules, phases = scenario.rules, scenario.phases
    queue, breaker, sla = rules.queue, rules.breaker, rules.sla
    pool, settlement = rules.pool, rules.settlement
    yield (
        f"Traffic changes kafka_lag each step, and so do FullVerify ({queue.full_verify_lag:+g}),"
        f" SkipVerify ({queue.skip_verify_lag:+g}) and Challenge ({queue.challenge_lag:+g})."
        f" Lag above {queue.warning_lag:g} costs up to {queue.warning_cost:g}."
    )
    yield (
        f"Throttle costs {_span(phase.throttle_cost for phase in phases)}, and takes"
        f" {queue.relief_lag:g} off the lag on each of {queue.reliefs_per_throttle:g} later steps."
    )
    yield (
        f"CircuitBreaker drains {breaker.open_drain:g} and costs {breaker.open_cost:g} a step."
        f" After {breaker.open_steps:g} in a row it drains {breaker.half_open_drain:g} and costs"
        f" {breaker.half_open_cost:g}, until it closes at a lag under {breaker.closes_below_lag:g}."
    )
    yield (
        f"rolling_p99 above {sla.warning_ms:g} costs up to {sla.warning_cost:g},"
        f" and above {sla.breach_ms:g} it costs {sla.breach_cost:g}."
    )
    yield (
        f"While the bank is not healthy, StandardSync adds {settlement.degraded_sync_delay_ms:g}"
        f" to rolling_p99 and deferring earns {settlement.degraded_deferral_bonus:g}."
    )
    yield (
        f"Deferring costs {_span(phase.deferral_cost for phase in phases)} and adds"
        f" {settlement.backlog_per_deferral:g} to a backlog, of which StandardSync clears"
        f" {settlement.backlog_paid_per_sync:g}. It costs {settlement.backlog_cost:g} more when it"
        f" leaves a backlog of {settlement.backlog_limit:g} or more."
    )
    yield (
        f"ExponentialBackoff earns {pool.backoff_bonus:g} and adds {pool.backoff_delay_ms:g} to"
        f" api_latency when the pool is above {pool.saturated_above:g}, and costs"
        f" {pool.idle_backoff_cost:g} when it is under {pool.idle_below:g}."
    )
    bonus = rules.reward.priority_bonus
    yield f"UPI for a small merchant, or Credit for an enterprise, earns {bonus:g}."


def rail_rules(task: RailTask) -> str:
    rules = task.scenario.rules
    lines = (
        f"Approve with SkipVerify when risk_score is above {rules.fraud.high_risk_above:g} is"
        f" fraud, and kafka_lag above {rules.queue.crash_lag:g} is a crash. Either ends the"
        " episode, and that step and all the rest earn 0.",
        *_risk_rules(rules),
        *_price_rules(rules.prices),
        *_operating_rules(task.scenario),
    )
    return (
        "You run a simulated payment rail, one payment a step. Earn as much as you can. A step"
        f" earns {rules.reward.base:g}, changed by these rules and held between 0 and 1:\n"
        + "\n".join(f"- {line}" for line in lines)
    )


class RailBriefing(JsonBriefing):
    accepts_numbers = True

    def __init__(self) -> None:
        # Enough to see a trend, and the throttling that is still taking effect.
        super().__init__(RailCodec(), rail_rules, memory=3)

    def reply_format(self) -> str:
        return (
            "Reply with six integers separated by spaces, and nothing else. In order, they are:\n"
            + glossary(self.codec.action_model)
        )

    def describe(self, observation: Signals) -> str:
        return " ".join(f"{name}={round(x, 2):g}" for name, x in observation._asdict().items())

    def write(self, action: Decision) -> str:
        return " ".join(str(int(option)) for option in action)
