"""Opens the recordings that a command names."""

from aepo.adapters.sources.opening import read_histories
from aepo.application.recordings.history import History
from aepo.application.recordings.request import ReadRequest
from aepo.entrypoints.cli.settings import RecordingSettings


def open_histories(settings: RecordingSettings) -> list[History]:
    flags = settings.prometheus
    span = flags.start, flags.end, flags.step, flags.header or ()
    return read_histories(
        ReadRequest(
            settings.sources, settings.mapping, settings.group, *span, settings.kafka_config
        )
    )
