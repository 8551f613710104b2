"""What an episode draws once: its site, its customers and its prices."""

from collections.abc import MutableSequence, Sequence
from typing import Any, NamedTuple

from aepo.domain.environments.switch.decisions import STEP_SECONDS
from aepo.domain.environments.switch.scenario import Scenario, drawn
from aepo.domain.numbers import Range
from aepo.domain.pipeline.site import Site, sustainable_rate

NEFT_BATCH_SECONDS = 1800.0


class Physics(NamedTuple):
    """A `Site` without its shares, which have no fixed size and so are kept in cells."""

    partitions: int
    concurrency: float
    downstream: float
    own: float
    crowding: float
    coherence: float
    start_delay: float
    rebalance: float
    stagger: float
    commit_interval: float
    cooperative: bool


class World(NamedTuple):
    """`SiteRanges` and `BusinessRanges` say what these mean."""

    physics: Physics
    consumers: int
    rate: float
    patience: float
    persistence: float
    bank_headroom: float
    false_alarms: float
    fraud_loss: float
    consumer_price: float
    shard_price: float
    drift: float
    first_batch_at: float
    """When NEFT first settles."""
    recording_from: int
    """The second of the recording at which the episode starts."""


# The fluid queues read none of these, but compiled code must spell out every field.
_KAFKA_SETTINGS: tuple[Any, ...] = Site((), 0.0, 0.0, 0.0)[Site._fields.index("topics") + 1 :]


def site_of(physics: Physics, shares: Sequence[float], shards: float) -> Site:
    """Consumers get in each other's way only within a shard."""
    return Site(
        shares,
        physics.concurrency,
        physics.downstream,
        physics.own,
        physics.crowding / shards,
        physics.coherence / (shards * shards),
        physics.start_delay,
        physics.rebalance,
        physics.stagger,
        physics.commit_interval,
        physics.cooperative,
        (len(shares),),
        *_KAFKA_SETTINGS,
    )


def _whole(span: Range, draw: float) -> int:
    return int(span.low + (span.high + 1.0 - span.low) * draw)


def draw_physics(scenario: Scenario, roll: Sequence[float]) -> Physics:
    site = scenario.site
    return Physics(
        _whole(site.partitions, roll[0]),
        drawn(site.concurrency, roll[1]),
        drawn(site.downstream, roll[2]),
        drawn(site.own, roll[3]),
        drawn(site.crowding, roll[4]),
        drawn(site.coherence, roll[5]),
        drawn(site.start_delay, roll[6]),
        drawn(site.rebalance, roll[7]),
        drawn(site.stagger, roll[8]),
        drawn(site.commit_interval, roll[9]),
        roll[10] < site.cooperative.low,
    )


def draw_shares(scenario: Scenario, roll: Sequence[float], shares: MutableSequence[float]) -> None:
    """From the same roll as the physics. Busy partitions may lie together or apart."""
    skew, total = drawn(scenario.site.skew, roll[11]), 0.0
    for partition in range(len(shares)):
        if len(scenario.shares):
            shares[partition] = scenario.shares[partition]
        else:
            shares[partition] = skew ** ((roll[12] + partition * roll[13]) % 1.0)
        total += shares[partition]
    if abs(total - 1.0) > 1e-9:  # Shares that add up already are kept to the last bit.
        for partition in range(len(shares)):
            shares[partition] /= total


def draw_world(
    scenario: Scenario, physics: Physics, shares: Sequence[float], roll: Sequence[float]
) -> World:
    site, business = scenario.site, scenario.business
    consumers = _whole(site.consumers, roll[0])
    if consumers == 0:
        consumers = max(1, int(physics.partitions * drawn(site.staffing, roll[0]) + 0.5))
    rate = drawn(site.rate, roll[1])
    if rate == 0.0:
        most = sustainable_rate(site_of(physics, shares, 1.0), consumers, physics.downstream)
        rate = most * drawn(site.utilisation, roll[1])
    spare_steps = max(0, len(scenario.recording) // STEP_SECONDS - scenario.steps)
    return World(
        physics,
        consumers,
        rate,
        drawn(business.patience, roll[2]),
        drawn(business.persistence, roll[3]) if scenario.retries else 0.0,
        drawn(business.bank_headroom, roll[4]),
        drawn(business.false_alarms, roll[5]),
        drawn(business.fraud_loss, roll[6]),
        drawn(business.consumer_price, roll[7]),
        drawn(business.shard_price, roll[8]),
        drawn(scenario.timing.drift, roll[9]),
        NEFT_BATCH_SECONDS * roll[10],
        STEP_SECONDS * int((spare_steps + 1) * roll[11]),
    )
