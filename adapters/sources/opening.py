"""Opens whatever a request names. A server's client is imported only when one is named."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from os import PathLike
from pathlib import Path

from aepo.adapters.simulation.clock import MonotonicClock
from aepo.adapters.sources import refusals
from aepo.adapters.sources.content import content_of, refuse_too_many_lines
from aepo.adapters.sources.files import PipedSamples, RecordedSamples, read_table
from aepo.adapters.sources.histories import EXAMPLE, mapped_histories
from aepo.adapters.sources.kafka.properties import read_properties
from aepo.adapters.sources.mappings.known_names import choose_mapping
from aepo.adapters.sources.mappings.mapping import PipelineMapping
from aepo.adapters.sources.tables.series_reader import SeriesReader
from aepo.application.brokers.polling import BrokerPoller
from aepo.application.recordings.history import History
from aepo.application.recordings.pipelines import Recorded
from aepo.application.recordings.readings.ports import BatchSource, Log
from aepo.application.recordings.request import (
    Location,
    ReadRequest,
    is_brokers,
    is_kafka,
    is_prometheus,
)
from aepo.application.recordings.selection import GroupSelection
from aepo.application.recordings.stream.samples import Samples
from aepo.domain.errors import InvalidInputError


def mapping_of(request: ReadRequest) -> PipelineMapping:
    return choose_mapping(request.mapping).paired(request.workloads)


def refuse_misplaced_range(request: ReadRequest) -> None:
    step = request.step and not any(map(is_brokers, request.sources))
    given = request.start or request.end or step or request.headers
    if given and not any(map(is_prometheus, request.sources)):
        raise refusals.NOT_PROMETHEUS.error()


def _recorded(source: Location, mapping: PipelineMapping, request: ReadRequest) -> Recorded:
    if is_prometheus(source):
        from aepo.adapters.sources.prometheus.connecting import connect, range_of
        from aepo.adapters.sources.prometheus.measures import read_range

        times, step = range_of(request, mapping.timezone, mapping.day_first)
        with connect(str(source), request) as client:
            return read_range(client, mapping, times, step, request.selection)
    if is_kafka(source):
        from aepo.adapters.sources.kafka.client import parse_address
        from aepo.adapters.sources.kafka.whole_topic import read_whole_topic

        address = parse_address(str(source))
        reader = SeriesReader(address.topic, mapping)
        for rows in read_whole_topic(address, read_properties(request.kafka_config)):
            reader.add(rows)
        return reader.finish()
    if hasattr(source, "keys"):  # Arrays were written by no locale.
        mapping = mapping.model_copy(update={"encoding": "utf-8", "decimal": "."})
    return read_table(*content_of(source, EXAMPLE), mapping)


def recordings_of(request: ReadRequest, mapping: PipelineMapping) -> list[Recorded]:
    if not request.sources:
        raise InvalidInputError("give a recording to read")
    refuse_misplaced_range(request)
    if request.kafka_config and not any(map(is_kafka, request.sources)):
        raise refusals.NOT_KAFKA.error()
    once = {it if isinstance(it, str | PathLike) else id(it): it for it in request.sources}
    for source in once.values():
        refuse_too_many_lines(source)
    return [_recorded(source, mapping, request) for source in once.values()]


def read_histories(request: ReadRequest) -> list[History]:
    """One for each group of each recording, with what was repaired or assumed in reading it."""
    mapping = mapping_of(request)
    return mapped_histories(recordings_of(request, mapping), mapping, request.selection)


@contextmanager
def poll_brokers(
    address: str, kafka_config: Path | None, selection: GroupSelection, log: Log
) -> Iterator[BrokerPoller]:
    from aepo.adapters.sources.kafka.admin_process import BrokersProcess
    from aepo.adapters.sources.kafka.client import parse_brokers

    with closing(BrokersProcess(parse_brokers(address), read_properties(kafka_config))) as brokers:
        yield BrokerPoller(brokers, selection, MonotonicClock(), log)


@contextmanager
def follow_samples(
    request: ReadRequest,
    log: Log,
    *,
    latest: bool = False,
    speed: float | None = None,
    after: float | None = None,
) -> Iterator[BatchSource[Samples]]:
    """Its one source as it unfolds. A recording is played in time order, at `speed` or at once.

    `latest` skips a topic's past. `after` is the time of the last line that an earlier run wrote.
    """
    (source,), mapping = request.sources, mapping_of(request)
    refuse_misplaced_range(request)
    if not request.is_live:
        (recorded,) = recordings_of(request, mapping)
        mapped_histories([recorded], mapping, request.selection)  # It refuses what a fit would.
        yield RecordedSamples(recorded, speed)
    elif is_brokers(source):
        from aepo.adapters.sources.kafka.group_samples import GroupSamples
        from aepo.adapters.sources.prometheus.connecting import step_of

        with poll_brokers(str(source), request.kafka_config, request.selection, log) as poller:
            yield GroupSamples(poller, mapping, step_of(request))
    elif is_kafka(source):
        from aepo.adapters.sources.kafka.client import parse_address
        from aepo.adapters.sources.kafka.samples import KafkaSamples

        address, properties = parse_address(str(source)), read_properties(request.kafka_config)
        with closing(KafkaSamples(address, mapping, properties, log, latest=latest)) as topic:
            yield topic
    elif is_prometheus(source):
        from aepo.adapters.sources.prometheus.connecting import connect, step_of
        from aepo.adapters.sources.prometheus.samples import PrometheusSamples

        with connect(str(source), request) as client:
            yield PrometheusSamples(
                client, mapping, step_of(request), log, after, request.selection
            )
    else:
        yield PipedSamples(*content_of(source, EXAMPLE), mapping)
