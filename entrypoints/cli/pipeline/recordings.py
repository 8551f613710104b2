"""Opens the recordings that a command names."""

from contextlib import closing

from aepo.adapters.sources.histories import EXAMPLE, mapped_histories
from aepo.adapters.sources.mappings.known_names import choose_mapping
from aepo.adapters.sources.mappings.mapping import PipelineMapping
from aepo.adapters.sources.tables.series_reader import SeriesReader, read_table
from aepo.application.recordings.history import History
from aepo.application.recordings.pipelines import Recorded
from aepo.domain.errors import InvalidInputError
from aepo.entrypoints.cli import telemetry
from aepo.entrypoints.cli.settings import RecordingSettings


def _is_kafka(source: str) -> bool:
    return source.startswith("kafka://")


def _from_prometheus(url: str, mapping: PipelineMapping, settings: RecordingSettings) -> Recorded:
    from aepo.adapters.sources.prometheus.past_range import read_range
    from aepo.adapters.sources.prometheus.source import range_times

    start, end, step = telemetry.range_of(settings.prometheus, mapping.timezone, mapping.day_first)
    with closing(telemetry.prometheus_client(url, settings.prometheus)) as client:
        return read_range(client, mapping, range_times(start, end, step), step)


def _from_kafka(url: str, mapping: PipelineMapping, settings: RecordingSettings) -> Recorded:
    from aepo.adapters.sources.kafka.client import parse_address
    from aepo.adapters.sources.kafka.properties import read_properties
    from aepo.adapters.sources.kafka.whole_topic import read_whole_topic

    address = parse_address(url)
    properties = read_properties(settings.kafka_config) if settings.kafka_config else {}
    reader = SeriesReader(address.topic, mapping)
    for rows in read_whole_topic(address, properties):
        reader.add(rows)
    return reader.finish()


def read_source(source: str, mapping: PipelineMapping, settings: RecordingSettings) -> Recorded:
    if telemetry.is_prometheus(source):
        return _from_prometheus(source, mapping, settings)
    if _is_kafka(source):
        return _from_kafka(source, mapping, settings)
    return read_table(*telemetry.content_of(source, EXAMPLE), mapping)


def open_histories(settings: RecordingSettings) -> list[History]:
    sources = list(dict.fromkeys(settings.sources))
    if any(vars(settings.prometheus).values()) and not any(map(telemetry.is_prometheus, sources)):
        raise InvalidInputError("--start, --end, --step and --header are for a Prometheus URL")
    if settings.kafka_config and not any(map(_is_kafka, sources)):
        raise InvalidInputError("--kafka-config is for a kafka:// address")
    mapping = choose_mapping(settings.mapping, settings.group)
    recorded = [read_source(source, mapping, settings) for source in sources]
    return mapped_histories(recorded, mapping, settings.group)
