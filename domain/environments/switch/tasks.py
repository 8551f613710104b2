"""The six tasks. The first four are on the example site."""

from aepo.domain.environments.switch.scenario import (
    BusinessRanges,
    IncidentRanges,
    Incidents,
    Scenario,
    SiteRanges,
    exactly,
)
from aepo.domain.environments.switch.task import PipelineTask
from aepo.domain.numbers import Range

_OFTEN = IncidentRanges(calm_s=Range(180.0, 600.0))
_MIXED = Scenario(
    site=SiteRanges(
        partitions=Range(8.0, 20.0),
        concurrency=Range(1.0, 8.0),
        downstream=Range(0.04, 0.12),
        own=Range(0.008, 0.03),
        crowding=Range(0.0003, 0.04),
        coherence=Range(0.00001, 0.002),
        start_delay=Range(8.0, 45.0),
        rebalance=Range(2.0, 8.0),
        stagger=Range(0.0, 0.3),
        commit_interval=Range(1.0, 5.0),
        skew=Range(1.05, 2.0),
        cooperative=exactly(0.3),
        staffing=Range(0.22, 0.4),
        utilisation=Range(0.5, 0.85),
    ),
    business=BusinessRanges(
        patience=Range(8.0, 20.0),
        persistence=Range(0.25, 0.75),
        bank_headroom=Range(2.5, 6.0),
        false_alarms=Range(0.5, 2.0),
        fraud_loss=Range(0.5, 2.0),
    ),
    timing=IncidentRanges(calm_s=Range(400.0, 1500.0)),
    incidents=Incidents(sale=True, botnet=True, slow=True, congested=True, flaky=True, stall=True),
)
# None of these six ranges overlaps `mixed`'s.
_UNSEEN = _MIXED._replace(
    site=_MIXED.site._replace(
        partitions=Range(21.0, 32.0),
        concurrency=Range(10.0, 32.0),
        downstream=Range(0.13, 0.3),
        start_delay=Range(46.0, 70.0),
        rebalance=Range(8.5, 11.0),
        skew=Range(2.1, 2.8),
    )
)

# Each pass mark lies between the best blind policy and the runbook.
PIPELINE_TASKS = (
    PipelineTask(
        name="sale",
        summary="Sales multiply the traffic. Grow in time, and shrink again.",
        scenario=Scenario(timing=_OFTEN, incidents=Incidents(sale=True)),
        pass_mark=0.6,
    ),
    PipelineTask(
        name="slow-bank",
        summary="The bank turns slow, congested or flaky, and each wants another answer.",
        scenario=Scenario(
            timing=_OFTEN, incidents=Incidents(slow=True, congested=True, flaky=True)
        ),
        pass_mark=0.6,
    ),
    PipelineTask(
        name="botnet",
        summary="Botnets flood the switch or steal in disguise. Stop them, and spare customers.",
        scenario=Scenario(
            business=BusinessRanges(fraud_loss=exactly(0.4)),
            timing=_OFTEN._replace(botnet_size=Range(2.0, 8.0)),
            incidents=Incidents(botnet=True),
        ),
        pass_mark=0.7,
    ),
    PipelineTask(
        name="retry-storm",
        summary="The bank stalls briefly, and customers' retries keep the overload going.",
        scenario=Scenario(
            business=BusinessRanges(persistence=exactly(0.85)),
            timing=_OFTEN,
            incidents=Incidents(stall=True),
        ),
        pass_mark=0.6,
    ),
    PipelineTask(
        name="mixed",
        summary="An unknown site meets sales, botnets and troubles at the bank, often at once.",
        scenario=_MIXED,
        pass_mark=0.6,
    ),
    PipelineTask(
        name="unseen",
        summary="As mixed, on larger, slower and more skewed sites than training ever meets.",
        scenario=_UNSEEN,
        pass_mark=0.55,
    ),
)
