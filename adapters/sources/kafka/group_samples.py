"""The brokers' readings as a stream of samples, labelled as kafka_exporter would."""

import time
from collections.abc import Iterator
from math import nan

from aepo.adapters.sources.files import live_expectations
from aepo.adapters.sources.mappings.labelled import series_key_of
from aepo.adapters.sources.mappings.mapping import PipelineMapping
from aepo.application.brokers.polling import BrokerPoller
from aepo.application.brokers.ports import BrokerReading, Group, Partition
from aepo.application.recordings.stream.samples import Ending, Sample, Samples
from aepo.application.recordings.time_series import Kind, SeriesKey
from aepo.domain.pipeline.monitoring.exporter_names import KAFKA_EXPORTER

_GROUP = KAFKA_EXPORTER.group_label
_OF_A_PARTITION = ("produced", Kind.OFFSET), ("consumed", Kind.OFFSET), ("age", Kind.LEVEL)

Keys = dict[Partition, list[SeriesKey]]


class GroupSamples:
    def __init__(self, poller: BrokerPoller, mapping: PipelineMapping, every: float) -> None:
        self._poller, self._mapping, self._every = poller, mapping, every
        self._keys: dict[str, Keys] = {}
        self.expectations = live_expectations(mapping)

    def batches(self) -> Iterator[Samples]:
        for reading in self._poller.readings(self._every):
            yield self.samples_of(reading) if reading else Samples()

    def acknowledge(self) -> None: ...

    def samples_of(self, reading: BrokerReading) -> Samples:
        groups = [it for it in reading.groups if it.commits]
        unread = {name for names in reading.gaps.values() for name in names}
        known, gone = self._keys, list[SeriesKey]()
        self._keys = {name: known[name] for name in unread & known.keys()}
        for group in groups:
            before = known.get(group.name, {})
            own = self._keys[group.name] = {} if group.is_whole else dict(before)
            own |= {it: before.get(it) or self._keys_of(group.name, *it) for it in group.commits}
            gone += (key for it in before.keys() - own.keys() for key in before[it])
        values = [sample for group in groups for sample in self._samples(group, reading)]
        return Samples(values, Ending.SETTLED, age=max(time.time() - reading.time, 0.0), gone=gone)

    def _samples(self, group: Group, reading: BrokerReading) -> Iterator[Sample]:
        now = reading.time
        for partition, commit in group.commits.items():
            end, committed, age = self._keys[group.name][partition]
            yield end, now, reading.ends[partition]
            yield committed, now, nan if commit is None else commit
            if partition in group.ages:
                yield age, now, group.ages[partition]
        if group.members is not None:
            labels = {_GROUP: group.name, "protocol": group.protocol, "assignor": group.assignor}
            known = {label: value for label, value in labels.items() if value}
            yield series_key_of("consumers", Kind.LEVEL, known, self._mapping), now, group.members

    def _keys_of(self, group: str, topic: str, number: int) -> list[SeriesKey]:
        labels = {_GROUP: group, "topic": topic, "partition": str(number)}
        key = series_key_of("consumed", Kind.OFFSET, labels, self._mapping)
        return [key._replace(measure=measure, kind=kind) for measure, kind in _OF_A_PARTITION]
