"""The system as it is set for a stretch of time, and the places of its running numbers."""

from collections.abc import Sequence
from typing import NamedTuple

from aepo.domain.pipeline.scaling.hpa import Behavior
from aepo.domain.pipeline.site import Site

STEP_SECONDS = 15
"""Metrics are scraped, autoscalers sync and calls take time in steps of this length."""
PATIENCE_STEPS = 3
"""A customer gives up on a payment that has waited this long in any one topic."""
NEVER = -1000
DATABASE, BANK, BACKUP_RAIL = range(3)


class Dependency(NamedTuple):
    latency: float
    limit: float
    """The calls at once beyond which it slows, and then gets less done."""
    errors: float = 0.0


class Edge(NamedTuple):
    """Rates are a second's, before the day's ups and downs."""

    customers: float
    hot: float = 0.0
    """One merchant's traffic, on top."""
    bots: float = 0.0
    persistence: float = 0.25
    """The share of those who give up or fail who try again."""
    shed: float = 0.0
    blocked: float = 0.0
    """The share of the customers who are refused for their network or their merchant."""
    bots_blocked: bool = False
    hot_limited: bool = False
    verifying: bool = False
    exporter_up: bool = True


class Plant(NamedTuple):
    edge: Edge
    dependencies: Sequence[Dependency]


class Stage(NamedTuple):
    """One consumer group. A field that ends in `_at` is the step of something that was done."""

    site: Site
    behavior: Behavior
    pods: int
    """At the start."""
    pod_price: float
    first_column: int
    database_calls: float = 0.0
    calls_bank: bool = False
    retries: int = 0
    rerouted: float = 0.0
    errors: float = 0.0
    autoscaled: bool = False
    least: int = 1
    most: int = 1
    lag_threshold: float = 1.0
    poll_interval: float = 300.0
    memory: float = 0.0
    """What a pod wants, in bytes. Pods die while it is over the limit."""
    memory_limit: float = 0.0
    first_stuck: int = 0
    stuck: int = 0
    """How many partitions aren't read, from `first_stuck` on."""
    scaled_at: int = NEVER
    scaled_to: int = 0
    restarted_at: int = NEVER
    offsets_reset_at: int = NEVER
    side_rate: float = 0.0
    """What comes to its side topic a second, and then what it reads of it."""
    side_speed: float = 0.0
    side_markers: float = 0.0


# A scrape is a row. The first columns are the whole system's. All but the gauges count up.
(
    EXPORTER_UP,
    SESSIONS,
    FIRST_ATTEMPTS,
    RETRIED,
    SUCCEEDED,
    DECLINED,
    REFUSED,
    TURNED_AWAY,
    FAILED,
    TIMED_OUT,
    BANK_CALLS,
) = range(11)
"""From `BANK_CALLS`: the bank's good calls, its bad ones and their seconds; then the backup's."""
# No metric shows the rest. Money is in fees: a payment served earns 1.
FEES, FRAUD, LOST_CUSTOMERS, LOST_PAYMENTS, OVERDUE, RUNNING = range(19, 25)
RETURNING, LATE, ERRORS, FLOW, OVERLOADS = range(25, 30)
IN_FLIGHT = OVERLOADS + 3
COHORTS = IN_FLIGHT + 3
"""A ring of the customers, and then the bots, who were let in at each recent step."""
SYSTEM_COLUMNS = COHORTS + 2 * (PATIENCE_STEPS + 1)

# A stage's columns, from its `first_column`.
(
    MEMBERS,
    REPLICAS,
    READY,
    MOST_REPLICAS,
    RESTARTS,
    REBALANCES,
    EVICTIONS,
    HANDLED,
    HANDLED_SECONDS,
    THROWN,
    THROWN_SECONDS,
    MEMORY,
    MEMORY_LIMIT,
    QUERIES,
    QUERY_SECONDS,
    WAIT,
    OUTPUT,
    DOWN,
    EVICT_AT,
    OFFSETS,
) = range(20)
"""From `OFFSETS`: each partition's end, commit and lag, and then the side topic's."""


def stage_columns(partitions: int) -> int:
    return OFFSETS + 3 * (partitions + 1)
