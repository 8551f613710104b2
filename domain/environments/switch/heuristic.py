"""A runbook over all eight decisions. `benchmarks/pipeline_env/runbook.py` finds its numbers."""

import math
from typing import NamedTuple

from aepo.domain.environments.switch.bank import NEFT_PRICES
from aepo.domain.environments.switch.dashboard import Observation
from aepo.domain.environments.switch.decisions import (
    Above,
    Admit,
    Challenge,
    Decisions,
    Rail,
    Resize,
    Retry,
    Shards,
    move_towards,
)
from aepo.domain.environments.switch.world import NEFT_BATCH_SECONDS
from aepo.domain.numbers import at_least


class Dials(NamedTuple):
    """Waits are shares of the customers' patience, and fraud is a share of the usual fees."""

    headroom: float = 0.703
    spare_to_shrink: float = 1.29
    lookahead: float = 0.116
    """Times the load's latest rise."""
    call_share: float = 0.202
    """The share of a message's time that is taken to be the bank's."""
    drain_s: float = 65.7
    grow_at_wait: float = 8.57
    grow_every_s: float = 35.3
    shrink_every_s: float = 5.66
    shrink_after_calm_s: float = 39.7
    stall_slowdown: float = 3.62
    """A call this slow is taken for a stall, which will be over before a consumer starts."""
    most_contention: float = 0.102
    shed_at_wait: float = 0.28
    shed_drain_s: float = 63.8
    shed_margin: float = 0.923
    congested_errors: float = 0.00999
    congested_slowdown: float = 1.28
    move_at_slowdown: float = 2.61
    move_all_at_slowdown: float = 1.28
    dearest_neft: float = 0.337
    retry_at_errors: float = 0.0441
    no_retry_at_wait: float = 0.522
    split_at: float = 0.146
    split_again_at: float = 0.622
    merge_at: float = 0.0041
    challenge_at_risky: float = 0.0604
    challenge_until: float = 0.14
    strict_at_risky: float = 1.07
    strict_until: float = 0.272
    refuse_at_risky: float = 0.00791
    refuse_more_at_risky: float = 0.174
    refuse_most_at_fraud: float = 0.115
    verify_at_risky: float = 0.56
    verify_at_fraud: float = 0.0575
    verify_until: float = 0.183
    verify_more_at_fraud: float = 0.122


TUNED = Dials()


def _useful_size(needed: float, partitions: float) -> int:
    """The fewest consumers of whom the busiest has no more partitions than `needed` would."""
    each = max(1, int(partitions / at_least(1.0, needed)))
    return math.ceil(partitions / each)


def _resize(seen: Observation, dials: Dials, congested: bool) -> Resize:
    wait, asked = seen.wait_s / seen.patience_s, int(seen.asked)
    load = seen.load + dials.lookahead * at_least(0.0, seen.load - seen.load_1m)
    load *= (1.0 - seen.challenged_away) * (1.0 - seen.repeats)
    slowdown = 1.0 + dials.call_share * (seen.slowdown_1m - 1.0)
    per_load = slowdown * seen.usual_consumers / at_least(0.1, seen.strain_limit)
    needed = dials.headroom * per_load * (load + seen.backlog_s / dials.drain_s)

    futile = congested or seen.slowdown > dials.stall_slowdown
    futile = futile or seen.contention_1m > dials.most_contention
    wanted = _useful_size(needed, seen.partitions)
    if wait > dials.grow_at_wait and seen.calm_s == 0.0:
        wanted = max(wanted, _useful_size(seen.asked + 0.01, seen.partitions))
    if wanted > asked and not futile and seen.resized_s >= dials.grow_every_s:
        return move_towards(wanted, asked, int(seen.partitions))
    wanted = _useful_size(needed * dials.spare_to_shrink, seen.partitions)
    settled = seen.calm_s >= dials.shrink_after_calm_s and seen.resized_s >= dials.shrink_every_s
    if wanted < asked and settled:
        return move_towards(wanted, asked, int(seen.partitions))
    return Resize.KEEP


def _admit(seen: Observation, dials: Dials) -> Admit:
    """Lets in what is being consumed, less what it takes to clear the backlog."""
    limit = dials.shed_at_wait * seen.patience_s
    if seen.wait_s <= limit:
        return Admit.ALL
    excess = seen.backlog_s * (1.0 - limit / seen.wait_s)
    room = dials.shed_margin * seen.consumed - excess / dials.shed_drain_s
    share = room / at_least(0.01, seen.load * (1.0 - seen.challenged_away))
    if share > 0.825:
        return Admit.ALL if share > 0.95 else Admit.PERCENT_90
    if share > 0.5:
        return Admit.PERCENT_75 if share > 0.675 else Admit.PERCENT_60
    return Admit.PERCENT_40 if share > 0.275 else Admit.PERCENT_15


def _verify(seen: Observation, dials: Dials) -> Above:
    """Once it is on, reports of fraud dry up, so it stays on for fewer."""
    if seen.fraud > dials.verify_more_at_fraud:
        return Above.RISK_20
    if seen.verify_above < 100.0 and seen.fraud > dials.verify_until:
        return Above.RISK_20 if seen.verify_above == 20.0 else Above.RISK_40
    suspect = seen.fraud > dials.verify_at_fraud or seen.risky_1m > dials.verify_at_risky
    return Above.RISK_40 if suspect else Above.NEVER


def _refuse(seen: Observation, dials: Dials) -> Above:
    if seen.fraud > dials.refuse_most_at_fraud:
        return Above.RISK_40
    if seen.risky > dials.refuse_more_at_risky:
        return Above.RISK_60
    return Above.RISK_80 if seen.risky > dials.refuse_at_risky else Above.NEVER


def _retry(seen: Observation, dials: Dials, congested: bool) -> Retry:
    if congested or seen.wait_s > dials.no_retry_at_wait * seen.patience_s:
        return Retry.NEVER
    return Retry.THRICE_WITH_BACKOFF if seen.bank_errors > dials.retry_at_errors else Retry.THRICE


def _shards(seen: Observation, dials: Dials) -> Shards:
    contention, shards = seen.contention_1m, seen.shards_asked
    if shards == seen.shards:
        if contention > (dials.split_at if shards == 1.0 else dials.split_again_at):
            shards *= 2.0
        elif contention < dials.merge_at and seen.calm_s > 0.0:
            shards /= 2.0
    return Shards.ONE if shards <= 1.0 else Shards.TWO if shards == 2.0 else Shards.FOUR


def _challenge(seen: Observation, dials: Dials) -> Challenge:
    """It stays up for as long as it stops more than customers."""
    if seen.risky > dials.strict_at_risky or seen.challenged_away > dials.strict_until:
        return Challenge.STRICT
    if seen.risky > dials.challenge_at_risky or seen.challenged_away > dials.challenge_until:
        return Challenge.LIGHT
    return Challenge.OFF


def _rail(seen: Observation, dials: Dials, congested: bool) -> Rail:
    if seen.slowdown > dials.move_all_at_slowdown:
        return Rail.NEFT_AND_RTGS
    if not congested and seen.slowdown <= dials.move_at_slowdown:
        return Rail.UPI
    waiting = seen.neft_batch_in_s / NEFT_BATCH_SECONDS
    price = NEFT_PRICES[0] + (NEFT_PRICES[1] - NEFT_PRICES[0]) * waiting
    return Rail.NEFT if price < dials.dearest_neft else Rail.RTGS


def by_runbook(seen: Observation, dials: Dials = TUNED) -> Decisions:
    # A bank that is both slow and failing is overloaded, and more calls would make it worse.
    congested = (
        seen.bank_errors > dials.congested_errors and seen.slowdown > dials.congested_slowdown
    )
    return Decisions(
        _resize(seen, dials, congested),
        _admit(seen, dials),
        _verify(seen, dials),
        _refuse(seen, dials),
        _retry(seen, dials, congested),
        _shards(seen, dials),
        _challenge(seen, dials),
        _rail(seen, dials, congested),
    )
