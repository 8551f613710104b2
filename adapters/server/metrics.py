"""What Prometheus can scrape. No label holds text that a client chose."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from aepo.application.research.episodes.session_pool import SessionPool

_BUCKETS = (0.0001, 0.001, 0.01, 0.1, 1.0, 10.0)


class Metrics(Collector):
    def __init__(self, pool: SessionPool[Any]) -> None:
        self._lobby = pool
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        registry.register(self)
        seconds = Histogram(
            "aepo_operation_seconds",
            "Time spent on operations that succeeded",
            ["env", "operation"],
            buckets=_BUCKETS,
            registry=registry,
        )
        # Looking a label up takes longer than counting.
        self.seconds = cache(seconds.labels)
        self.refusals = Counter("aepo_refusals", "Requests refused", ["code"], registry=registry)
        self.episodes = Counter(
            "aepo_episodes", "Episodes played to their end", ["env", "task"], registry=registry
        )

    def collect(self) -> Iterator[Metric]:
        pool = self._lobby
        yield GaugeMetricFamily("aepo_sessions", "Private sessions open", len(pool))
        yield GaugeMetricFamily("aepo_sessions_limit", "Private sessions allowed", pool.capacity)
        yield CounterMetricFamily("aepo_sessions_expired", "Sessions left idle", pool.expired)
