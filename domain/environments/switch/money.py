"""What a step earns and costs, and the score. Money is in fees: a payment served earns 1."""

from typing import NamedTuple

from aepo.domain.environments.switch.decisions import STEP_SECONDS
from aepo.domain.environments.switch.incidents import Conditions
from aepo.domain.environments.switch.world import World
from aepo.domain.numbers import at_least, at_most, clamp

LOST_CUSTOMER = 0.25
"""What a customer who leaves costs, beyond the fee."""
VERIFICATION_PRICE = 0.05
LEAST_STAKE = 0.25
"""The score's unit is at least this share of the usual fees, however calm the episode."""
MOST_REWARD = 1000.0


class Money(NamedTuple):
    """The lines add up to the profit, so costs are negative."""

    fees: float = 0.0
    fraud: float = 0.0
    turned_away: float = 0.0
    """Customers who were refused, or put off by the challenge."""
    abandoned: float = 0.0
    """Customers who left after being shed, waiting too long or seeing their payment fail."""
    verification: float = 0.0
    consumers: float = 0.0
    shards: float = 0.0
    rails: float = 0.0


def profit(money: Money) -> float:
    risk = money.fraud + money.turned_away + money.verification
    return money.fees + risk + money.abandoned + money.consumers + money.shards + money.rails


def usual_fees(world: World) -> float:
    """A step's. Rewards are in this unit, so that they carry from one site to another."""
    return world.rate * STEP_SECONDS


def reward_for(money: Money, world: World) -> float:
    return clamp(profit(money) / usual_fees(world), -MOST_REWARD, MOST_REWARD)


def consumer_second(world: World) -> float:
    """What one consumer costs a second."""
    physics = world.physics
    return world.consumer_price * physics.concurrency / (physics.downstream + physics.own)


def ideal_profit(conditions: Conditions, world: World) -> float:
    """Every customer served and no fraud, by consumers that are never idle, crowded or paused."""
    physics = world.physics
    needed = conditions.honest * (conditions.call + physics.own) / physics.concurrency
    consumers = at_most(float(physics.partitions), needed)
    return (conditions.honest - consumers * consumer_second(world)) * STEP_SECONDS


def stake(nothing: float, ideal: float, steps: int) -> float:
    """What there was to gain over doing nothing. All three are sums of rewards."""
    return at_least(LEAST_STAKE * max(steps, 1), ideal - nothing)


def score(earned: float, nothing: float, ideal: float, steps: int) -> float:
    return clamp((earned - nothing) / stake(nothing, ideal, steps), 0.0, 1.0)
