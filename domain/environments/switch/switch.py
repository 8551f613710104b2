"""Fifteen seconds of the payment switch: who gets in, what their payments take, and the money."""

from collections.abc import Sequence
from typing import NamedTuple

from aepo.domain.environments.switch import bank, customers, queues, screening
from aepo.domain.environments.switch.dashboard import Scrape
from aepo.domain.environments.switch.decisions import (
    ADMITTED,
    SHARD_COUNTS,
    STEP_SECONDS,
    Above,
    Challenge,
    Decisions,
    Rail,
    Retry,
    size_after,
)
from aepo.domain.environments.switch.incidents import Conditions
from aepo.domain.environments.switch.money import (
    LOST_CUSTOMER,
    VERIFICATION_PRICE,
    Money,
    consumer_second,
    usual_fees,
)
from aepo.domain.environments.switch.queues import Cells, Group
from aepo.domain.environments.switch.scenario import Scenario
from aepo.domain.environments.switch.world import World, site_of
from aepo.domain.numbers import at_least
from aepo.domain.pipeline.control import Orders
from aepo.domain.pipeline.site import message_seconds

# A full verification takes as long as this many usual messages.
VERIFICATION_WORK = 1.0
# Data is copied to the new shards for a while, and then everything pauses for the cutover.
COPY_SECONDS, CUTOVER_SECONDS = 60.0, 5.0
# Of the fraud that isn't yet known, the share that is reported in each step.
FRAUD_REPORTED = 0.2
_LOOKS, _SECONDS_PER_LOOK = 3, 5
_TINY = 1e-300


class Rollout(NamedTuple):
    """Orders on their way. The switch's own take one step, and the edge's and the rails' two."""

    verify: Above
    refuse: Above
    retry: Retry
    challenge: Challenge
    rail: Rail
    next_challenge: Challenge
    next_rail: Rail


class Database(NamedTuple):
    shards: float
    moving_to: float
    cutover_at: float


class Switch(NamedTuple):
    queues: queues.State
    rollout: Rollout
    database: Database
    congestion: float
    """How many times longer overload makes the bank's calls."""
    returning: float
    """Customers who mean to try again."""
    unreported_fraud: float


def _resharded(database: Database, wanted: float, now: float) -> Database:
    """A move that has begun is finished before another can."""
    if database.moving_to != database.shards:
        done = now >= database.cutover_at
        return Database(database.moving_to, database.moving_to, 0.0) if done else database
    return Database(database.shards, wanted, now + COPY_SECONDS)


def _paused(state: queues.State, seconds: float) -> queues.State:
    old = state.group
    until = at_least(old.paused_until, state.time + seconds)
    return queues.State(
        state.time,
        Group(old.members, old.asked, old.batches, until, 0),
        state.produced,
        state.shed,
        state.queued,
        state.uncommitted,
        state.busy,
        state.last_consumed_at,
    )


def operate(
    switch: Switch,
    decided: Decisions,
    outside: Conditions,
    world: World,
    scenario: Scenario,
    shares: Sequence[float],
    cells: Cells,
) -> tuple[Switch, Money, Scrape]:
    """The scrape is exact, but lacks the wait, which takes a history to work out."""
    state, rules, physics = switch.queues, switch.rollout, world.physics
    now, disguise, admit = state.time, outside.botnet.disguise, ADMITTED[decided.admit.value]
    database = _resharded(switch.database, SHARD_COUNTS[decided.shards.value], now)
    if database.shards != switch.database.shards:
        state = _paused(state, CUTOVER_SECONDS)
    site = site_of(physics, shares, database.shards)

    # The edge. These are payments a second.
    repeats = switch.returning * (customers.RETURNING / STEP_SECONDS)
    all_people, all_bots = outside.honest + repeats, outside.botnet.size * world.rate
    passing = 1.0 - screening.CUSTOMERS_PUT_OFF[rules.challenge.value]
    people = all_people * passing
    bots = all_bots * (1.0 - screening.bots_stopped(rules.challenge, disguise))
    bot_share = bots / at_least(_TINY, people + bots)

    # The switch, where what a message takes follows from the mix that is now arriving.
    alarms, newcomers = world.false_alarms if scenario.fraud else 0.0, outside.newcomers
    honest = screening.sorted_by(
        screening.customers_above(rules.verify, alarms, newcomers),
        screening.customers_above(rules.refuse, alarms, newcomers),
    )
    crooked = screening.sorted_by(
        screening.bots_above(rules.verify, disguise), screening.bots_above(rules.refuse, disguise)
    )
    fraudulent = 1.0 - crooked.refused - crooked.verified * screening.VERIFICATION_CATCHES
    verified = honest.verified + (crooked.verified - honest.verified) * bot_share
    sent_on = (1.0 - honest.refused) * (1.0 - bot_share) + fraudulent * bot_share
    moved = bank.moved_share(rules.rail)
    calls = bank.calls_for(rules.retry, outside.bank_errors, switch.congestion)
    to_bank = sent_on * (1.0 - moved)
    call_factor = to_bank * calls.work * switch.congestion
    besides = (to_bank * calls.pauses + sent_on * moved) * physics.downstream
    besides += verified * VERIFICATION_WORK * (physics.downstream + physics.own)

    orders = Orders(size_after(decided.consumers, state.group.asked, physics.partitions), admit, 0)
    offered, downstream = people + bots, outside.call * call_factor + besides
    before, late = state, 0.0
    for look in range(_LOOKS):
        for second in range(look * _SECONDS_PER_LOOK, (look + 1) * _SECONDS_PER_LOOK):
            if len(scenario.recording):
                recorded = scenario.recording[world.recording_from + int(now) + second]
                offered = (recorded.offered + repeats) * passing + bots
                call = at_least(0.0, physics.downstream + recorded.slower)
                downstream = call * call_factor + besides
            state = queues.tick(state, orders, offered, downstream, site, cells)
        late += customers.share_too_late(state, site, cells, downstream, world.patience)
    late /= _LOOKS
    produced = (state.produced - before.produced) / STEP_SECONDS
    consumed = produced - (queues.lag(state) - queues.lag(before)) / STEP_SECONDS

    # What became of the step's customers.
    admitted = people * admit * STEP_SECONDS
    shed, accepted = people * STEP_SECONDS - admitted, admitted * (1.0 - honest.refused)
    served = accepted * (1.0 - late) * (1.0 - (1.0 - moved) * calls.failed)
    trying_again = world.persistence * (accepted - served + shed * customers.PERSISTENCE_WHEN_SHED)
    stolen = bots * admit * fraudulent * screening.loss_per_bot(world.fraud_loss, disguise)
    batch_in = bank.until_batch(world.first_batch_at, now)
    paid_shards = at_least(database.shards, database.moving_to)
    money = Money(
        served,
        -stolen * STEP_SECONDS,
        -LOST_CUSTOMER * ((all_people - people) * STEP_SECONDS + admitted - accepted),
        -LOST_CUSTOMER * (accepted - served + shed - trying_again),
        -VERIFICATION_PRICE * verified * produced * STEP_SECONDS,
        -consumer_second(world) * orders.consumers * STEP_SECONDS,
        -world.shard_price * (paid_shards - 1.0) * usual_fees(world),
        -bank.rail_price(rules.rail, batch_in) * accepted,
    )

    unreported = switch.unreported_fraud + stolen
    arriving = at_least(_TINY, all_people + all_bots)
    risky = screening.customers_above(Above.RISK_60, world.false_alarms, newcomers)
    risky += (screening.bots_above(Above.RISK_60, disguise) - risky) * bot_share
    scrape = Scrape(
        queues.lag(state),
        0.0,
        arriving,
        produced,
        consumed,
        float(state.group.members),
        outside.call * switch.congestion,
        1.0 - (downstream + site.own) / message_seconds(site, state.busy, downstream),
        database.shards,
        calls.errors,
        repeats / arriving,
        risky,
        1.0 - (people + bots + _TINY) / arriving,
        unreported * FRAUD_REPORTED,
        batch_in,
    )
    worked = produced - (state.queued - before.queued) / STEP_SECONDS
    after = Switch(
        state,
        Rollout(
            decided.verify,
            decided.refuse,
            decided.retry,
            rules.next_challenge,
            rules.next_rail,
            decided.challenge,
            decided.rail,
        ),
        database,
        bank.next_congestion(
            switch.congestion, worked * to_bank * calls.made, outside.bank_capacity
        ),
        switch.returning * (1.0 - customers.RETURNING) + trying_again,
        unreported * (1.0 - FRAUD_REPORTED),
    )
    return after, money, scrape
