"""Mappings that need no file: kafka_exporter's metrics, and column names that leave no doubt."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from aepo.adapters.sources.mappings.mapping import (
    FORMAT_VERSION,
    PipelineMapping,
    Source,
    mapping_from_document,
    read_mapping,
)

KAFKA_EXPORTER = "kafka-exporter"


def _named(*names: str, **settings: str) -> list[Source]:
    return [Source.model_validate({"from": name, **settings}) for name in names]


_EXPORTER = {
    "lag": _named("kafka_consumergroup_lag", "kafka_consumergroup_lag_sum"),
    "consumed": _named(
        "kafka_consumergroup_current_offset",
        "kafka_consumergroup_current_offset_sum",
        kind="offset",
    ),
    "produced": _named("kafka_topic_partition_current_offset", kind="offset"),
    "consumers": _named("kafka_consumergroup_members"),
}
_PLAIN = {
    "lag": _named("lag", "consumer_lag"),
    "produced": _named("end_offset", "log_end_offset", "high_watermark", kind="offset")
    + _named("produced_total", kind="counter")
    + _named("produced_per_s", kind="rate"),
    "consumed": _named("committed_offset", "current_offset", kind="offset")
    + _named("consumed_total", kind="counter")
    + _named("consumed_per_s", kind="rate"),
    "shed": _named("shed_total", kind="counter") + _named("shed_per_s", kind="rate"),
    "consumers": _named("members", "consumers", "replicas"),
    "wait": _named("wait_p99_s", unit="s") + _named("wait_p99_ms", unit="ms"),
    "downstream": _named("downstream_ms", "bank_call_ms", unit="ms")
    + _named("downstream_s", "bank_call_s", unit="s"),
}


class KnownNames(PipelineMapping):
    """It takes whichever of its names a source has."""

    only_exporter: bool = False
    group: str | None = None
    guessed: Mapping[str, Source] = {}

    def candidates(self) -> Mapping[str, list[Source]]:
        plain = {} if self.only_exporter else _PLAIN
        known = {
            measure: [*map(self._with_query, _EXPORTER.get(measure, ())), *plain.get(measure, ())]
            for measure in _EXPORTER | plain
        }
        return known | {it: [source] for it, source in {**self.guessed, **self.measures}.items()}

    def _with_query(self, source: Source) -> Source:
        """End offsets are not asked for, since every topic has them and the other two give them."""
        if not str(source.field).startswith("kafka_consumergroup"):
            return source
        matcher = (
            ""
            if self.group is None
            else f"{{consumergroup={json.dumps(self.group, ensure_ascii=False)}}}"
        )
        return source.model_copy(update={"query": f"{source.field}{matcher}"})


def choose_mapping(
    given: Path | Mapping[str, Any] | None, group: str | None = None
) -> PipelineMapping:
    """A mapping with no measures only says how the cells are written."""
    if given is None or (str(given) == KAFKA_EXPORTER and not Path(KAFKA_EXPORTER).is_file()):
        return KnownNames(version=FORMAT_VERSION, only_exporter=given is not None, group=group)
    mapping = mapping_from_document(given) if isinstance(given, Mapping) else read_mapping(given)
    if mapping.measures and not mapping.guess:
        return mapping
    return KnownNames.model_construct(**dict(mapping), group=group)
