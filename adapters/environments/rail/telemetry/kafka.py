"""The rail's readings from a Kafka topic."""

from collections.abc import Mapping

from confluent_kafka import TopicPartition

from aepo.adapters.environments.rail.telemetry.mapping import TelemetryMapping
from aepo.adapters.environments.rail.telemetry.translator import Translator
from aepo.adapters.sources.kafka.client import Address
from aepo.adapters.sources.kafka.stream import KafkaStream
from aepo.adapters.sources.tables.rows import Rows
from aepo.application.recordings.readings.ports import Log, Readings


class KafkaSource(KafkaStream[Readings]):
    def __init__(
        self,
        address: Address,
        mapping: TelemetryMapping,
        settings: Mapping[str, str],
        log: Log,
        *,
        latest: bool = False,
    ) -> None:
        self._translate = Translator(mapping, live=True)
        self.expectations = self._translate.expectations()
        super().__init__(address, settings, log, latest=latest)

    def _read(self, rows: Rows) -> Readings:
        return self._translate(rows)

    def _safe_places(self) -> list[TopicPartition]:
        """A row that waits for the rest of its reading has had no advice yet."""
        places = dict(self._unstored)
        for waiting in self._translate.combiner.waiting_ids():
            partition, offset = map(int, waiting.split(":")[1:])
            if partition in places:
                places[partition] = min(places[partition], offset)
        return [TopicPartition(self._topic, *place) for place in places.items()]
