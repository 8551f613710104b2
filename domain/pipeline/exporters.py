"""A consumer group's series, as each exporter would name and label them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from aepo.domain.pipeline.monitoring import exporter_names as known
from aepo.domain.promql.assembler import Labels
from aepo.domain.promql.syntax import NAME, Expr, Matcher, Selector, selectors_in

LAG, MAX_LAG, WAIT, END, COMMITTED, PARTITIONS, MEMBERS, PODS, READY_PODS = range(9)

# Recordings and simulations may count from 0, where `rate` would stop extrapolating.
FIRST_OFFSET = 1e9


class Source(NamedTuple):
    """A measure over the partitions from `first` up to `last`. A wait is their longest."""

    measure: int
    first: int
    last: int


class GroupNames(NamedTuple):
    """A name that the recording doesn't give is None or empty, and then any matcher takes it."""

    group: str | None
    partitions: Sequence[tuple[str, int]]
    """Each one's topic and number. A topic's come together."""
    labels: Mapping[str, str] = {}
    """Others that the recording gives, such as its namespace."""


class Metric(NamedTuple):
    """It has the labels that are not empty."""

    name: str
    measure: int
    group: str = ""
    topic: str = ""
    partition: str = ""
    fixed: tuple[tuple[str, str], ...] = ()


def _metrics() -> Iterator[Metric]:
    for it in known.EXPORTERS:
        group, topic, partition = it.group_label, it.topic_label, it.partition_label
        yield Metric(it.lag, LAG, group, topic, partition)
        yield Metric(it.committed, COMMITTED, group, topic, partition)
        yield Metric(it.end, END, "", topic, partition)
        yield Metric(it.members, MEMBERS, group)
        yield Metric(it.topic_lag, LAG, group, topic)
        yield Metric(it.topic_committed, COMMITTED, group, topic)
        yield Metric(it.topic_end, END, "", topic)
        yield Metric(it.group_lag, LAG, group)
    yield Metric("kafka_topic_partitions", PARTITIONS, "", "topic")
    # kafka-lag-exporter
    yield Metric("kafka_consumergroup_group_lag_seconds", WAIT, "group", "topic", "partition")
    yield Metric("kafka_consumergroup_group_max_lag", MAX_LAG, "group")
    yield Metric("kafka_consumergroup_group_max_lag_seconds", WAIT, "group")
    yield Metric("kminion_kafka_consumer_group_topic_members", MEMBERS, "group_id", "topic_name")
    yield Metric("redpanda_kafka_consumer_group_lag_max", MAX_LAG, "redpanda_group")
    # The OpenTelemetry Collector, whose Prometheus exporter may add a unit.
    for unit in ("", "_ratio"):
        yield Metric(f"kafka_consumer_group_lag{unit}", LAG, "group", "topic", "partition")
        yield Metric(f"kafka_consumer_group_lag_sum{unit}", LAG, "group", "topic")
        yield Metric(f"kafka_consumer_group_offset{unit}", COMMITTED, "group", "topic", "partition")
        yield Metric(f"kafka_partition_current_offset{unit}", END, "", "topic", "partition")
    yield Metric("kafka_consumer_group_members", MEMBERS, "group")
    # Amazon MSK: open monitoring, and CloudWatch through YACE.
    msk = "kafka_consumer_group_ConsumerLagMetrics_Value"
    yield Metric(msk, LAG, "groupId", "topic", "partition", (("name", "OffsetLag"),))
    for name, measure in (("Sum", LAG), ("Max", MAX_LAG)):
        yield Metric(msk, measure, "groupId", "topic", fixed=(("name", f"{name}OffsetLag"),))
        for statistic in ("average", "maximum", "sum"):
            metric = f"aws_kafka_{name.lower()}_offset_lag_{statistic}"
            yield Metric(metric, measure, "dimension_Consumer_Group", "dimension_Topic")
    # The Java client, through Micrometer and through the JMX exporter's usual rules.
    for client in ("fetch_manager", "fetch_manager_metrics", "consumer_fetch_manager_metrics"):
        for name in ("lag", "lag_max", "lag_avg"):
            yield Metric(f"kafka_consumer_{client}_records_{name}", LAG, "", "topic", "partition")
        yield Metric(f"kafka_consumer_{client}_records_consumed_total", COMMITTED, "", "topic")
    # The brokers' own count.
    for name in ("messagesin_total", "messagesinpersec_count", "messages_in_total"):
        yield Metric(f"kafka_server_brokertopicmetrics_{name}", END, "", "topic")
    for name in (known.DESIRED_PODS, known.PODS, known.DESIRED_STATEFUL_PODS):
        yield Metric(name, PODS)
    for name in (known.READY_PODS, known.AVAILABLE_PODS, known.READY_STATEFUL_PODS):
        yield Metric(name, READY_PODS)


METRICS = tuple(it._replace(name=it.name.replace(".", "_")) for it in _metrics() if it.name)
GROUP_LABELS = {it.group for it in METRICS if it.group} | {
    "groupid",
    "group_name",
    "consumer_group_name",
}
_TOPIC_LABELS = {it.topic for it in METRICS if it.topic}
_PARTITION_LABELS = {it.partition for it in METRICS if it.partition}
_UNNAMED = "unnamed"
_NONE: Mapping[str, str] = {}


def metrics_of(selector: Selector, guesses: Mapping[str, str] = _NONE) -> list[Metric]:
    """`guesses` gives the known name for each of the site's own."""
    name = selector.name
    if name in guesses:
        return [it._replace(name=name) for it in METRICS if it.name == guesses[name]]
    return [it for it in METRICS if (not name or name == it.name) and selector.takes(it.name)]


def series_of(
    names: GroupNames, metrics: Sequence[Metric] = METRICS
) -> Iterator[tuple[Labels, Source]]:
    count, topics = len(names.partitions), dict[str, tuple[int, int]]()
    for place, (topic, _) in enumerate(names.partitions):
        topics[topic] = topics.get(topic, (place,))[0], place + 1
    for metric in metrics:
        spans = [(at, at + 1) for at in range(count)] if metric.partition else topics.values()
        for first, last in spans if metric.topic else [(0, count)]:
            topic, number = names.partitions[first]
            labels = {
                NAME: metric.name,
                **dict(metric.fixed),
                metric.group: names.group or _UNNAMED,
            }
            labels |= {metric.topic: topic or _UNNAMED, metric.partition: str(number)}
            labels.pop("", None)
            yield labels, Source(metric.measure, first, last)


def is_unknown(label: str, labels: Labels) -> bool:
    """Whether the recording lacks its value, or it is the site's own, such as `job`."""
    if label in labels:
        return labels[label] == _UNNAMED
    return label not in GROUP_LABELS | _TOPIC_LABELS | _PARTITION_LABELS


class Named(NamedTuple):
    """What a query is about."""

    metrics: tuple[str, ...]
    """Those that a group has."""
    other_metrics: tuple[str, ...]
    groups: tuple[Matcher, ...]
    topics: tuple[Matcher, ...]


def named_by(expr: Expr) -> Named:
    ours = [it for it in selectors_in(expr) if metrics_of(it)]
    others = (it.name or str(it.matchers[0]) for it in selectors_in(expr) if it not in ours)
    matchers = dict.fromkeys(matcher for it in ours for matcher in it.matchers)
    return Named(
        tuple(dict.fromkeys(metric.name for it in ours for metric in metrics_of(it))),
        tuple(dict.fromkeys(others)),
        tuple(it for it in matchers if it.label in GROUP_LABELS),
        tuple(it for it in matchers if it.label in _TOPIC_LABELS),
    )


@dataclass
class GroupCatalog:
    """Selects among one group's series. A matcher on what can't be known takes them all."""

    names: GroupNames
    guesses: Mapping[str, str] = field(default_factory=dict)
    sources: list[Source] = field(default_factory=list)
    """By the numbers that `select` gives."""
    assumed: dict[str, None] = field(default_factory=dict)
    """The matchers that were let pass."""
    unmatched: list[Selector] = field(default_factory=list)
    """The selectors that took nothing."""
    _numbers: dict[Source, int] = field(default_factory=dict)

    def select(self, selector: Selector) -> list[tuple[Labels, int]]:
        found = []
        for labels, source in series_of(self.names, metrics_of(selector, self.guesses)):
            verdicts = {it: self._accepts(it, labels, source) for it in selector.matchers}
            if False not in verdicts.values():
                self.assumed |= {str(it): None for it, sure in verdicts.items() if sure is None}
                if source not in self._numbers:
                    self._numbers[source] = len(self.sources)
                    self.sources.append(source)
                found.append((labels, self._numbers[source]))
        if not found:
            self.unmatched.append(selector)
        return found

    def _accepts(self, matcher: Matcher, labels: Labels, source: Source) -> bool | None:
        """None if there is no telling."""
        label, names = matcher.label, self.names
        if labels.get(label, _UNNAMED) != _UNNAMED:
            return matcher.accepts(labels[label])
        if label in GROUP_LABELS or label in _TOPIC_LABELS:
            # A site may have renamed or added the label.
            topics = {topic for topic, _ in names.partitions[source.first : source.last]}
            values = {names.group or ""} if label in GROUP_LABELS else topics
            if label not in labels and matcher.accepts("") and not matcher.value:
                return True
            return None if any(not it or matcher.accepts(it) for it in values) else False
        if label in _PARTITION_LABELS:
            return matcher.accepts("")
        # A deployment's namespace need not be the exporter's.
        if label in names.labels and source.measure < PODS:
            return matcher.accepts(names.labels[label])
        return None
