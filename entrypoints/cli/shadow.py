"""`aepo shadow`."""

import sys
from contextlib import ExitStack, closing, redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path

from aepo.adapters.sources.kafka.client import SCHEME, parse_address
from aepo.adapters.sources.mappings.rail_mapping_file import read_mapping
from aepo.adapters.sources.prometheus.resuming import last_advised
from aepo.adapters.sources.tables.file_source import PipeSource
from aepo.adapters.storage.atomic import write_atomically
from aepo.application.recordings.readings.ports import AdviceSink, TelemetrySource
from aepo.application.research.registration import Telemetry
from aepo.domain.errors import InvalidInputError
from aepo.entrypoints.cli import following, telemetry
from aepo.entrypoints.cli.advice_view import TerminalView
from aepo.entrypoints.cli.output import say, warn
from aepo.entrypoints.cli.settings import ShadowSettings
from aepo.entrypoints.cli.streams import forgiving
from aepo.entrypoints.shadow.container import ShadowContainer, shadow_container


def _draft(settings: ShadowSettings, support: Telemetry) -> int:
    if settings.file is None:
        raise InvalidInputError("give the file to draft a mapping from: aepo shadow init FILE")
    text = support.draft_mapping(*telemetry.content_of(settings.file, support.example)).text
    if settings.out is None:
        sys.stdout.buffer.write(text.encode())  # UTF-8 in any locale, as mappings are read.
        return 0
    if (out := Path(settings.out)).exists():
        raise InvalidInputError(f"{out} already exists, and a draft never replaces a file")
    telemetry.check_output("--out", out)
    write_atomically(out, text.encode())
    return 0


def _source(
    settings: ShadowSettings, container: ShadowContainer, stack: ExitStack
) -> TelemetrySource:
    support = container.telemetry()
    where, mapping = settings.source, read_mapping(settings.mapping, support.vocabulary)
    source: TelemetrySource
    if where.startswith(SCHEME):
        address, properties = parse_address(where), following.kafka_settings(settings)
        kafka = container.kafka_source(address, mapping, properties, latest=settings.from_latest)
        source = stack.enter_context(closing(kafka))
    elif telemetry.is_prometheus(where) and not (
        settings.prometheus.start or settings.prometheus.end
    ):
        queries = stack.enter_context(closing(telemetry.prometheus_queries(settings, mapping)))
        after = last_advised(Path(settings.out)) if settings.out else None
        source = container.live_prometheus(queries, telemetry.step_of(settings.prometheus), after)
    elif where == telemetry.STANDARD_INPUT:
        source = PipeSource(*telemetry.content_of(where, support.example), mapping)
    else:
        source = telemetry.whole_recording(settings, mapping, support)
    return source


def run(settings: ShadowSettings) -> int:
    with redirect_stderr(forgiving(sys.stderr)):
        return _run(settings)


def _run(settings: ShadowSettings) -> int:
    container = shadow_container()
    support = container.telemetry()
    if settings.source == "init":
        return _draft(settings, support)
    following.check(settings)
    with redirect_stdout(sys.stderr):
        chosen = telemetry.policy_chooser(container, settings)(settings.policy)
    for warning in chosen.warnings:
        warn(warning)
    follower = container.follower(support.advisor(chosen))

    with ExitStack() as stack:
        following.prepare(settings, container, stack, partial(container.app, follower))
        # After the port, since a pipe waits here for its first line.
        source = _source(settings, container, stack)
        if settings.out in (None, "-") and sys.stdout.isatty() and not settings.json:
            sink: AdviceSink = TerminalView(sys.stdout, support.wording(source.expectations.units))
        else:
            sink = following.open_sink(settings, container, stack, source.expectations)
        # What a user's policy prints must not spoil the advice.
        stack.enter_context(redirect_stdout(sys.stderr))
        following.follow(follower, source, sink)
    say(support.wording(source.expectations.units).summary(follower.summary()), stderr=True)
    return 0
