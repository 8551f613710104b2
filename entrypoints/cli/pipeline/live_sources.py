"""Opens the source that `aepo shadow --site` names."""

from collections.abc import Mapping
from contextlib import ExitStack, closing

from aepo.adapters.sources.histories import EXAMPLE, mapped_histories
from aepo.adapters.sources.kafka.client import SCHEME, parse_address
from aepo.adapters.sources.mappings.mapping import PipelineMapping
from aepo.adapters.sources.tables.samples import PipedSamples, RecordedSamples
from aepo.application.pipeline.advise.announcing import LastPublished
from aepo.application.recordings.readings.ports import BatchSource, Log
from aepo.application.recordings.stream.samples import Samples
from aepo.application.recordings.time_series import Labels
from aepo.entrypoints.cli import following, telemetry
from aepo.entrypoints.cli.pipeline.recordings import read_source
from aepo.entrypoints.cli.settings import RecordingSettings, SiteShadowSettings


def is_live(settings: SiteShadowSettings) -> bool:
    if telemetry.is_prometheus(settings.source):
        return not (settings.prometheus.start or settings.prometheus.end)
    return settings.source == telemetry.STANDARD_INPUT or settings.source.startswith(SCHEME)


def open_source(
    settings: SiteShadowSettings,
    mapping: PipelineMapping,
    log: Log,
    stack: ExitStack,
    told: Mapping[Labels, LastPublished],
) -> BatchSource[Samples]:
    where = settings.source
    if where == telemetry.STANDARD_INPUT:
        return PipedSamples(*telemetry.content_of(where, EXAMPLE), mapping)
    if where.startswith(SCHEME):
        from aepo.adapters.sources.kafka.samples import KafkaSamples

        address, properties = parse_address(where), following.kafka_settings(settings)
        kafka = KafkaSamples(address, mapping, properties, log, latest=settings.from_latest)
        return stack.enter_context(closing(kafka))
    if is_live(settings):
        from aepo.adapters.sources.prometheus.samples import PrometheusSamples

        client = stack.enter_context(
            closing(telemetry.prometheus_client(where, settings.prometheus))
        )
        after = max((each.time for each in told.values()), default=None)
        return PrometheusSamples(
            client, mapping, telemetry.step_of(settings.prometheus), log, after
        )
    recording = RecordingSettings(
        [where], settings.mapping, settings.group, settings.kafka_config, settings.prometheus
    )
    recorded = read_source(where, mapping, recording)
    mapped_histories([recorded], mapping, settings.group)  # It refuses what `aepo fit` would.
    return RecordedSamples(recorded, settings.speed)
