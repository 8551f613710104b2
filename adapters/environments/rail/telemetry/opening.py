"""Opens the source that the rail's shadow mode follows."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from aepo.adapters.environments.rail.telemetry.mapping import read_mapping
from aepo.adapters.environments.rail.telemetry.resuming import last_advised
from aepo.adapters.environments.rail.telemetry.tables import PipeSource, read_recording
from aepo.adapters.environments.rail.telemetry.vocabulary import VOCABULARY
from aepo.adapters.sources.content import content_of
from aepo.adapters.sources.kafka.properties import read_properties
from aepo.application.recordings.readings.ports import Log, TelemetrySource
from aepo.application.recordings.request import ReadRequest, is_kafka, is_prometheus

EXAMPLE = Path(__file__).parents[1] / "example.csv"


@contextmanager
def follow_readings(
    request: ReadRequest, log: Log, latest: bool, earlier_advice: Path | None
) -> Iterator[TelemetrySource]:
    (source,), path = request.sources, request.mapping
    mapping = read_mapping(path if isinstance(path, Path) else None, VOCABULARY)
    if is_kafka(source):
        from aepo.adapters.environments.rail.telemetry.kafka import KafkaSource
        from aepo.adapters.sources.kafka.client import parse_address

        address, properties = parse_address(str(source)), read_properties(request.kafka_config)
        with closing(KafkaSource(address, mapping, properties, log, latest=latest)) as topic:
            yield topic
    elif is_prometheus(source):
        from aepo.adapters.environments.rail.telemetry.prometheus import SignalQueries
        from aepo.adapters.sources.prometheus.connecting import connect, range_of, step_of
        from aepo.adapters.sources.prometheus.polling import LivePrometheus

        with connect(str(source), request) as client:
            queries = SignalQueries(client, mapping)
            if request.is_live:
                after = last_advised(earlier_advice) if earlier_advice else None
                yield LivePrometheus(queries, step_of(request), log, after)
            else:
                yield queries.recording(*range_of(request, mapping.timezone, mapping.day_first))
    else:
        read = PipeSource if request.is_live else read_recording
        yield read(*content_of(source, EXAMPLE), mapping)
