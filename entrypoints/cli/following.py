"""What `aepo shadow` does alike with and without --site: its checks, output, port and ending."""

import gc
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from aepo.adapters.sources.content import without_password
from aepo.adapters.sources.kafka.client import SCHEME, parse_address
from aepo.adapters.sources.kafka.properties import read_properties
from aepo.adapters.sources.opening import refuse_misplaced_range
from aepo.adapters.sources.tables.text_tables import JOIN_PANELS
from aepo.adapters.storage.advice_file import appending_to, claimed, replacing_at_the_end
from aepo.application.recordings.readings.ports import (
    AdviceSink,
    Expectations,
)
from aepo.application.recordings.request import is_topic
from aepo.domain.errors import InvalidInputError
from aepo.entrypoints.cli import variables
from aepo.entrypoints.cli.overwriting import check_output
from aepo.entrypoints.cli.settings import ShadowSettings
from aepo.entrypoints.cli.streams import StandardOutputSink
from aepo.entrypoints.shadow.container import ShadowContainer

# A batch is thousands of small objects that die together. Looking for cycles in it is wasted.
OBJECTS_BETWEEN_COLLECTIONS = 200_000


def open_sink(
    settings: ShadowSettings, container: ShadowContainer, stack: ExitStack, expected: Expectations
) -> AdviceSink:
    if settings.out in (None, "-"):
        return StandardOutputSink(sys.stdout)
    if settings.out.startswith(SCHEME):
        address = parse_address(settings.out)
        kafka = container.kafka_sink(address, read_properties(settings.recording.kafka_config))
        sink: AdviceSink = stack.enter_context(closing(kafka))
        return sink
    if expected.live:
        return stack.enter_context(appending_to(Path(settings.out)))
    return stack.enter_context(replacing_at_the_end(Path(settings.out)))


def check(settings: ShadowSettings, *other_inputs: Path | None) -> None:
    recording, source, out = settings.recording, settings.source, settings.out or "-"
    if settings.file is not None:
        shown = without_password(settings.file)
        raise InvalidInputError(f"give one source, not also {shown!r}: {JOIN_PANELS}")
    refuse_misplaced_range(recording)
    if not out.startswith(SCHEME):
        if out != "-":
            inputs = source, recording.mapping, recording.kafka_config, *other_inputs
            check_output("--out", Path(out), *inputs)
    elif is_topic(source) and parse_address(source)[:2] == parse_address(out)[:2]:
        raise InvalidInputError(
            "--out is the source's own topic: advice would come back as readings"
        )


def prepare(
    settings: ShadowSettings, container: ShadowContainer, stack: ExitStack, app: Callable[[], Any]
) -> None:
    """Claims --out, makes SIGTERM act as Ctrl-C does, and serves `app` if there is a --port."""
    if settings.out and settings.out != "-" and not settings.out.startswith(SCHEME):
        with ExitStack() as claim:
            claim.enter_context(claimed(Path(settings.out), create=settings.recording.is_live))
            if settings.recording.is_live:  # Any other run claims it again when it ends.
                stack.push(claim.pop_all())
    stack.callback(gc.set_threshold, *gc.get_threshold())
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    stack.callback(signal.signal, signal.SIGTERM, usual)
    if settings.port is not None:
        from aepo.entrypoints.shadow.port import serving

        token, log = variables.secret("AEPO_TOKEN"), container.log()
        served = serving(app(), settings.host, settings.port, settings.allow_origin, token, log)
        log.info("listening", url=stack.enter_context(served))
