"""What the player sees. It follows from telemetry and from the player's own orders alone.

So a policy can be run on a real pipeline: start from `first_observation`, and every 15 seconds
give `next_observation` the latest `Scrape` and what was last decided.
"""

from typing import NamedTuple

from aepo.domain.environments.switch.decisions import (
    ADMITTED,
    RISK_CUTS,
    SHARD_COUNTS,
    STEP_SECONDS,
    Decisions,
    size_after,
)
from aepo.domain.numbers import at_least, at_most, clamp

MOST_MESSAGES, MOST_CONSUMERS, MOST_SECONDS, MOST_TIMES = 1e12, 4096.0, 3600.0, 64.0
USUAL_RISKY = 0.05
# The weight of the latest scrape in a mean over about one minute, and over about five.
_MINUTE, _FIVE_MINUTES = 0.3, 0.05
# Until a backlog shows otherwise, consumers are taken to bear this much more than usual.
_FIRST_STRAIN_LIMIT = 1.4
# A wait of this share of the customers' patience is a backlog.
_BACKLOG = 0.4


class Scrape(NamedTuple):
    """Rates are a second, over the last 15. The defaults stand in for what isn't measured."""

    lag: float
    wait: float
    offered: float
    """Produced, shed or stopped at the edge."""
    produced: float
    consumed: float
    consumers: float
    downstream: float
    """Seconds."""
    contention: float = 0.0
    shards: float = 1.0
    bank_errors: float = 0.0
    repeats: float = 0.0
    risky: float = USUAL_RISKY
    challenged_away: float = 0.0
    fraud: float = 0.0
    neft_batch_in: float = 900.0


class Observation(NamedTuple):
    """The observation's schema says what each field means."""

    lag: float
    wait_s: float
    backlog_s: float
    load: float
    produced: float
    consumed: float
    slowdown: float
    consumers: float
    contention: float
    shards: float
    bank_errors: float
    repeats: float
    risky: float
    challenged_away: float
    fraud: float
    neft_batch_in_s: float

    load_1m: float
    load_5m: float
    slowdown_1m: float
    contention_1m: float
    risky_1m: float
    strain: float
    strain_limit: float
    calm_s: float

    asked: float
    resized_s: float
    admit: float
    verify_above: float
    refuse_above: float
    retry: float
    shards_asked: float
    challenge: float
    rail: float

    partitions: float
    usual_consumers: float
    usual_per_s: float
    usual_call_s: float
    patience_s: float


def first_observation(
    partitions: int, consumers: int, rate: float, downstream: float, patience: float
) -> Observation:
    """A pipeline on a usual day, on which this many consumers get `rate` messages a second."""
    return Observation(
        lag=0.0,
        wait_s=0.0,
        backlog_s=0.0,
        load=1.0,
        produced=1.0,
        consumed=1.0,
        slowdown=1.0,
        consumers=float(consumers),
        contention=0.0,
        shards=1.0,
        bank_errors=0.0,
        repeats=0.0,
        risky=USUAL_RISKY,
        challenged_away=0.0,
        fraud=0.0,
        neft_batch_in_s=900.0,
        load_1m=1.0,
        load_5m=1.0,
        slowdown_1m=1.0,
        contention_1m=0.0,
        risky_1m=USUAL_RISKY,
        strain=1.0,
        strain_limit=_FIRST_STRAIN_LIMIT,
        calm_s=300.0,
        asked=float(consumers),
        resized_s=300.0,
        admit=1.0,
        verify_above=RISK_CUTS[0],
        refuse_above=RISK_CUTS[0],
        retry=0.0,
        shards_asked=1.0,
        challenge=0.0,
        rail=0.0,
        partitions=float(partitions),
        usual_consumers=float(consumers),
        usual_per_s=rate,
        usual_call_s=downstream,
        patience_s=patience,
    )


def _times(value: float) -> float:
    return clamp(value, 0.0, MOST_TIMES)


def _share(value: float) -> float:
    return clamp(value, 0.0, 1.0)


def _towards(mean: float, latest: float, weight: float) -> float:
    return mean + (latest - mean) * weight


def _later(seconds: float) -> float:
    return at_most(MOST_SECONDS, seconds + STEP_SECONDS)


def next_observation(last: Observation, scrape: Scrape, decided: Decisions) -> Observation:
    """`decided` is what was done on seeing `last`."""
    per_usual = 1.0 / last.usual_per_s
    load, consumed = _times(scrape.offered * per_usual), _times(scrape.consumed * per_usual)
    slowdown = _times(scrape.downstream / last.usual_call_s) if last.usual_call_s > 0.0 else 1.0
    contention, risky = _share(scrape.contention), _share(scrape.risky)
    strain = _times(consumed * slowdown * last.usual_consumers / at_least(1.0, scrape.consumers))
    backlog = _BACKLOG * last.patience_s
    flat_out = at_most(scrape.wait, last.wait_s) > backlog and scrape.consumers == last.consumers
    asked = float(size_after(decided.consumers, int(last.asked), int(last.partitions)))
    # numba can't compile a conditional among this many keywords.
    strain_limit = _towards(last.strain_limit, strain, _MINUTE if flat_out else 0.0)
    calm_s = 0.0 if scrape.wait > backlog else _later(last.calm_s)
    resized_s = _later(last.resized_s if asked == last.asked else 0.0)
    return Observation(
        lag=clamp(scrape.lag, 0.0, MOST_MESSAGES),
        wait_s=clamp(scrape.wait, 0.0, MOST_SECONDS),
        backlog_s=clamp(scrape.lag * per_usual, 0.0, MOST_SECONDS),
        load=load,
        produced=_times(scrape.produced * per_usual),
        consumed=consumed,
        slowdown=slowdown,
        consumers=clamp(scrape.consumers, 0.0, MOST_CONSUMERS),
        contention=contention,
        shards=scrape.shards,
        bank_errors=_share(scrape.bank_errors),
        repeats=_share(scrape.repeats),
        risky=risky,
        challenged_away=_share(scrape.challenged_away),
        fraud=_times(scrape.fraud * per_usual),
        neft_batch_in_s=scrape.neft_batch_in,
        load_1m=_towards(last.load_1m, load, _MINUTE),
        load_5m=_towards(last.load_5m, load, _FIVE_MINUTES),
        slowdown_1m=_towards(last.slowdown_1m, slowdown, _MINUTE),
        contention_1m=_towards(last.contention_1m, contention, _MINUTE),
        risky_1m=_towards(last.risky_1m, risky, _MINUTE),
        strain=strain,
        strain_limit=strain_limit,
        calm_s=calm_s,
        asked=asked,
        resized_s=resized_s,
        admit=ADMITTED[decided.admit.value],
        verify_above=RISK_CUTS[decided.verify.value],
        refuse_above=RISK_CUTS[decided.refuse.value],
        retry=float(decided.retry.value),
        shards_asked=SHARD_COUNTS[decided.shards.value],
        challenge=float(decided.challenge.value),
        rail=float(decided.rail.value),
        partitions=last.partitions,
        usual_consumers=last.usual_consumers,
        usual_per_s=last.usual_per_s,
        usual_call_s=last.usual_call_s,
        patience_s=last.patience_s,
    )
