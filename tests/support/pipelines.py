"""Made-up sites and recordings of them."""

from dataclasses import replace

import numpy as np

from aepo.adapters.simulation.pipeline.simulator import PipelineSimulator, interpreted
from aepo.application.pipeline.fitted_site import UNITS, Estimate, FittedSite, Origin, Recorded
from aepo.application.pipeline.simulation import Load
from aepo.application.recordings.history import History
from aepo.application.recordings.waits import waits_of
from aepo.domain.pipeline.monitoring.waits import TopicPartition
from aepo.domain.pipeline.site import Site

PLAIN = PipelineSimulator(interpreted)
SITE = Site((0.25,) * 4, 1.0, 0.04, 0.01, 0.002, 0.0, 5.0, 4.0, 0.0, 1.0)
JAVA = SITE._replace(prefetches=False, max_poll_records=100.0, fetch_records=1e4)


def steps(*pairs):
    """A value for each second, from (seconds, value) pairs."""
    return np.concatenate([np.full(seconds, value) for seconds, value in pairs])


def recording(rates, sizes, site=SITE, downstream=None, spacing=2, **changes):
    if downstream is None:
        downstream = np.full(len(rates), site.downstream)
    sizes = np.resize(sizes, len(rates))
    lag = PLAIN.replay(site, Load(rates * 1.0, downstream, 0.0), sizes).lag
    rows = np.arange(0, len(rates) + 1, spacing)
    history = History(
        name="made-up.csv",
        times=1.7e9 + rows,
        produced=np.append(0.0, np.cumsum(rates))[rows],
        lag=np.append(0.0, lag)[rows],
        shed=np.zeros(len(rows)),
        consumers=np.append(sizes[0], sizes)[rows] * 1.0,
        downstream=np.append(downstream[0], downstream)[rows],
        wait=np.full(len(rows), np.nan),
    )
    blanks = {name: np.full(len(rows), np.nan) for name, value in changes.items() if value is ...}
    return replace(history, **changes | blanks)


def known(site=SITE, assumed=(), **changes):
    """As a fit that was sure of every number would give it."""
    numbers = site._asdict() | {"skew": 1.0}
    sources = {name: Origin.ASSUMED if name in assumed else Origin.FITTED for name in UNITS}
    fitted = FittedSite(
        partitions=len(site.shares),
        estimates={name: Estimate(*[numbers[name]] * 3, sources[name]) for name in UNITS},
        settings={"client": ("other", Origin.GIVEN)},
        recorded=Recorded(
            seconds=600.0,
            consumers=(1, 4),
            backlogged_consumers=(1, 4),
            peak_rate=70.0,
            downstream=(0.04, 0.04),
            rescales=4,
            largest_rescale=2,
        ),
    )
    return replace(fitted, **changes)


def by_partition(rates, sizes, site=JAVA, events=(), spacing=10, topics=("payments",)):
    """With each partition's offsets in whole messages, and with the pods."""
    sizes, events = np.resize(sizes, len(rates)), np.array(events, float).reshape(-1, 3)
    load = Load(rates * 1.0, np.full(len(rates), site.downstream), 0.0, events=events)
    trace, rows = PLAIN.replay(site, load, sizes, spacing), np.arange(0, len(rates) + 1, spacing)
    ends, commits, times = (trace.ends + 1e-6) // 1, (trace.commits + 1e-6) // 1, 1.7e9 + rows
    members, ready, wanted = (
        np.append(it[0], it)[rows] * 1.0 for it in (trace.members, trace.consumers, sizes)
    )
    count = len(site.shares)
    return History(
        name="made-up.csv",
        times=times,
        produced=ends.sum(axis=1),
        lag=(ends - commits).sum(axis=1),
        shed=np.zeros(len(rows)),
        consumers=members,
        downstream=np.full(len(rows), np.nan),
        wait=np.full(len(rows), np.nan),
        partitions=count,
        shares=np.array(site.shares),
        topic_partitions=tuple(
            TopicPartition(topic, it) for topic in topics for it in range(count // len(topics))
        ),
        ends=ends,
        commits=commits,
        oldest_wait=waits_of(times, ends, commits).max(axis=1),
        members=members,
        replicas=ready,
        desired_replicas=wanted,
    )
