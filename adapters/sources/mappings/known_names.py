"""Mappings that need no file: exporters' metrics, and column names that leave no doubt."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from aepo.adapters.sources.mappings.mapping import (
    FORMAT_VERSION,
    PipelineMapping,
    Source,
    mapping_from_document,
    read_mapping,
)
from aepo.domain.pipeline.monitoring import exporter_names as names
from aepo.domain.pipeline.monitoring.exporter_names import EXPORTERS, Exporter

Sources = Mapping[str, list[Source]]


def _named(*fields: str, **settings: str) -> list[Source]:
    return [Source.model_validate({"from": it, **settings}) for it in fields if it]


@cache
def sources_of(exporter: Exporter) -> Sources:
    """Each measure's finest series comes first."""
    return {
        "lag": _named(exporter.lag, exporter.topic_lag, exporter.group_lag),
        "consumed": _named(exporter.committed, exporter.topic_committed, kind="offset"),
        "produced": _named(exporter.end, exporter.topic_end, kind="offset")
        + _named(exporter.received, kind="increase", over="1m"),
        "consumers": _named(exporter.members),
    }


OF_WORKLOADS: Sources = {
    "replicas": _named(
        names.READY_PODS, names.AVAILABLE_PODS, names.PODS, names.READY_STATEFUL_PODS
    ),
    "desired_replicas": _named(names.DESIRED_PODS, names.DESIRED_STATEFUL_PODS),
    "busy": _named(names.LISTENER_SECONDS, kind="counter"),
    # The client's poll_idle_ratio_avg is no use: it overstates the work by up to three times.
    "idle": _named(names.IO_WAIT_NANOSECONDS, kind="counter", unit="ns"),
    "cpu": _named(names.CONTAINER_CPU_SECONDS, kind="counter")
    + _named(names.PROCESS_CPU_NANOSECONDS, kind="counter", unit="ns"),
    "handled": _named(names.RECORDS_CONSUMED, names.LISTENER_CALLS, kind="counter"),
}
_PLAIN: Sources = {
    "lag": _named("lag", "consumer_lag", "SumOffsetLag"),
    "produced": _named("end_offset", "log_end_offset", "high_watermark", kind="offset")
    + _named("produced_total", kind="counter")
    + _named("produced_per_s", "MessagesInPerSec", kind="rate"),
    "consumed": _named("committed_offset", "current_offset", kind="offset")
    + _named("consumed_total", kind="counter")
    + _named("consumed_per_s", kind="rate"),
    "shed": _named("shed_total", kind="counter") + _named("shed_per_s", kind="rate"),
    "consumers": _named("members", "consumers"),
    "wait": _named("wait_p99_s", unit="s") + _named("wait_p99_ms", unit="ms"),
    "downstream": _named("downstream_ms", "bank_call_ms", unit="ms")
    + _named("downstream_s", "bank_call_s", unit="s"),
    "replicas": _named("replicas"),
    "desired_replicas": _named("desired_replicas"),
    "busy": _named("busy"),
    "cpu": _named("cpu"),
    "handled": _named("handled_total", kind="counter") + _named("handled_per_s", kind="rate"),
}
_RECORDED: Sources = {"age": _named("age_s", unit="s")}
"""What `aepo record` adds to kafka_exporter's names."""


class KnownNames(PipelineMapping):
    """It takes whichever of its names a source has."""

    only_exporter: Exporter | None = None
    guessed: Mapping[str, Source] = {}

    @property
    def exporters(self) -> tuple[Exporter, ...]:
        return (self.only_exporter,) if self.only_exporter else EXPORTERS

    def candidates(self) -> Sources:
        known: dict[str, list[Source]] = {}
        plain = {} if self.only_exporter else _PLAIN
        for table in (*map(sources_of, self.exporters), OF_WORKLOADS, plain, _RECORDED):
            for measure, sources in table.items():
                known.setdefault(measure, []).extend(sources)
        return known | {it: [source] for it, source in {**self.guessed, **self.measures}.items()}


def choose_mapping(given: Path | Mapping[str, Any] | None) -> PipelineMapping:
    """A mapping with no measures only says how the cells are written."""
    exporter = next((it for it in EXPORTERS if it.name == str(given)), None)
    if given is None or (exporter and not Path(exporter.name).is_file()):
        return KnownNames(version=FORMAT_VERSION, only_exporter=exporter)
    mapping = mapping_from_document(given) if isinstance(given, Mapping) else read_mapping(given)
    if mapping.measures and not mapping.guess:
        return mapping
    return KnownNames.model_construct(**dict(mapping))
