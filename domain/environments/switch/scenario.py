"""A task's numbers. Most are ranges, from which each episode or each incident draws its own."""

from collections.abc import Sequence
from typing import NamedTuple

from aepo.domain.environments.switch.decisions import NOTHING, Decisions
from aepo.domain.numbers import Range, between


def exactly(value: float) -> Range:
    return Range(value, value)


def drawn(span: Range, draw: float) -> float:
    """Each doubling is as likely as the next, unless the range starts at zero."""
    if span.low == span.high or span.low == 0.0:
        return between(span, draw)
    return float(span.low * (span.high / span.low) ** draw)


class SiteRanges(NamedTuple):
    """`Site` says what most of these mean. The defaults are from a fit of the example."""

    partitions: Range = exactly(12.0)
    concurrency: Range = exactly(1.05)
    downstream: Range = exactly(0.06055)
    own: Range = exactly(0.01161)
    crowding: Range = exactly(0.0003751)
    coherence: Range = exactly(0.00001685)
    start_delay: Range = exactly(15.0)
    rebalance: Range = exactly(2.944)
    stagger: Range = exactly(0.09577)
    commit_interval: Range = exactly(1.767)
    skew: Range = exactly(1.128)
    cooperative: Range = exactly(0.0)
    """The chance that the protocol is."""
    consumers: Range = exactly(0.0)
    """The usual size, with which an episode starts. At 0 it follows from `staffing`."""
    staffing: Range = exactly(1 / 3)
    """The usual size, as a share of the partitions."""
    rate: Range = exactly(0.0)
    """The usual payments a second. At 0 it follows from `utilisation`."""
    utilisation: Range = exactly(0.7)
    """The usual rate, as a share of the most that the usual size keeps up with."""


class BusinessRanges(NamedTuple):
    """Prices are in fees: a payment that is served in time earns 1."""

    patience: Range = exactly(10.0)
    """Seconds. Customers give up after from half to one and a half times this."""
    persistence: Range = exactly(0.5)
    """The chance that a customer who gave up, or whose payment failed, tries again."""
    bank_headroom: Range = exactly(4.0)
    """The calls a second that a healthy bank can take, over the usual rate."""
    false_alarms: Range = exactly(1.0)
    """Multiplies the share of honest payments that score as risky."""
    fraud_loss: Range = exactly(1.0)
    """What a crude bot's payment costs if it gets through."""
    consumer_price: Range = exactly(0.3)
    """A consumer's running cost, as a share of the fees that it could earn if it worked alone."""
    shard_price: Range = exactly(0.05)
    """The running cost of each shard after the first, as a share of the usual fees."""


class IncidentRanges(NamedTuple):
    calm_s: Range = Range(240.0, 900.0)
    """Between two sales, two botnets, or two troubles at the bank."""
    incident_s: Range = Range(180.0, 600.0)
    ramp_s: Range = Range(15.0, 120.0)
    sale_size: Range = Range(1.5, 3.2)
    """Multiplies the honest traffic."""
    botnet_size: Range = Range(0.8, 4.0)
    """A crude botnet's payments over the usual rate. A disguised one is smaller."""
    disguise: Range = Range(0.0, 1.0)
    slowdown: Range = Range(1.8, 5.0)
    """Multiplies a slow bank's call."""
    bank_capacity: Range = Range(0.4, 0.9)
    """The calls a second that a congested bank can take, over the usual rate."""
    bank_errors: Range = Range(0.25, 0.6)
    """The share of a flaky bank's calls that fail."""
    stall_s: Range = Range(30.0, 90.0)
    drift: Range = exactly(0.12)
    """How far the traffic wanders between incidents, as a share of itself."""


class Incidents(NamedTuple):
    """Which kinds happen. The last four are troubles at the bank, which come one at a time."""

    sale: bool = False
    botnet: bool = False
    slow: bool = False
    congested: bool = False
    flaky: bool = False
    stall: bool = False


class RecordedSecond(NamedTuple):
    offered: float
    slower: float
    """The seconds that a call downstream took beyond the usual."""


class Scenario(NamedTuple):
    steps: int = 240
    site: SiteRanges = SiteRanges()
    business: BusinessRanges = BusinessRanges()
    timing: IncidentRanges = IncidentRanges()
    incidents: Incidents = Incidents()
    fraud: bool = True
    retries: bool = True
    """Without them, no customer tries again and no call to the bank fails."""
    late: bool = True
    noise: float = 1.0
    held: Decisions = NOTHING
    holding: int = 0
    """See `obeyed`."""
    shares: Sequence[float] = ()
    """Each partition's, if they are known."""
    recording: Sequence[RecordedSecond] = ()
    """It takes the place of the sales and of the bank's troubles."""
    first_lag: float = 0.0
    """At the recording's start."""


def unheld(scenario: Scenario) -> Scenario:
    """Doing nothing is the same yardstick whichever decisions the player is denied."""
    return scenario._replace(held=NOTHING, holding=0)
