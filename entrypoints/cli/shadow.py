"""`aepo shadow`."""

import gc
import signal
import sys
from argparse import Namespace
from contextlib import ExitStack, closing, redirect_stdout
from pathlib import Path

from aepo.adapters.files.advice_file import StreamSink, appending_to
from aepo.adapters.files.atomic import replacing, write_atomically
from aepo.adapters.files.mapping_draft import draft_as_toml, draft_mapping
from aepo.adapters.files.mapping_file import read_mapping
from aepo.adapters.files.telemetry_file import PipeSource
from aepo.adapters.kafka.client import SCHEME, parse_address, read_properties
from aepo.application.shadow.ports import AdviceSink, TelemetrySource
from aepo.domain.errors import InvalidInputError
from aepo.entrypoints.cli import telemetry
from aepo.entrypoints.cli.advice_view import TerminalView, summary_in_words
from aepo.entrypoints.shadow.container import ShadowContainer

# A batch is thousands of small objects that die together. Looking for cycles in it is wasted.
OBJECTS_BETWEEN_COLLECTIONS = 200_000


def _draft(arguments: Namespace) -> int:
    if arguments.file is None:
        raise InvalidInputError("give the file to draft a mapping from: aepo shadow init FILE")
    text = draft_as_toml(draft_mapping(*telemetry.content_of(arguments.file)))
    if arguments.out is None:
        print(text, end="")
        return 0
    if (out := Path(arguments.out)).exists():
        raise InvalidInputError(f"{out} already exists, and a draft never replaces a file")
    telemetry.check_output("--out", out)
    write_atomically(out, text.encode())
    return 0


def _kafka_settings(arguments: Namespace) -> dict[str, str]:
    return read_properties(arguments.kafka_config) if arguments.kafka_config else {}


def _source(arguments: Namespace, container: ShadowContainer, stack: ExitStack) -> TelemetrySource:
    where, mapping = arguments.source, read_mapping(arguments.mapping)
    source: TelemetrySource
    if where.startswith(SCHEME):
        address, settings = parse_address(where), _kafka_settings(arguments)
        kafka = container.kafka_source(address, mapping, settings, latest=arguments.from_latest)
        source = stack.enter_context(closing(kafka))
    elif telemetry.is_prometheus(where) and not (arguments.start or arguments.end):
        queries = stack.enter_context(closing(telemetry.prometheus_queries(where, mapping)))
        source = container.live_prometheus(queries, telemetry.step_of(arguments))
    elif where == telemetry.STANDARD_INPUT:
        source = PipeSource(*telemetry.content_of(where), mapping)
    else:
        source = telemetry.whole_recording(arguments, mapping)
    return source


def _sink(
    arguments: Namespace, container: ShadowContainer, stack: ExitStack, *, live: bool
) -> AdviceSink:
    if arguments.out in (None, "-"):
        readable = sys.stdout.isatty() and not arguments.json
        return TerminalView(sys.stdout) if readable else StreamSink(sys.stdout.buffer)
    if arguments.out.startswith(SCHEME):
        sink: AdviceSink = container.kafka_sink(
            parse_address(arguments.out), _kafka_settings(arguments)
        )
        return sink
    if live:
        return stack.enter_context(appending_to(Path(arguments.out)))
    return StreamSink(stack.enter_context(replacing(Path(arguments.out))))


def _check(arguments: Namespace) -> None:
    source, out = arguments.source, arguments.out or "-"
    if arguments.file is not None:
        raise InvalidInputError(f"give one source, not also {arguments.file!r}")
    telemetry.refuse_misplaced_range(arguments)
    if not out.startswith(SCHEME):
        if out != "-":
            inputs = source, arguments.mapping, arguments.kafka_config
            telemetry.check_output("--out", Path(out), *inputs)
    elif source.startswith(SCHEME) and parse_address(source)[:2] == parse_address(out)[:2]:
        raise InvalidInputError(
            "--out is the source's own topic: advice would come back as readings"
        )


def run(arguments: Namespace) -> int:
    if arguments.source == "init":
        return _draft(arguments)
    _check(arguments)
    container = ShadowContainer()
    with redirect_stdout(sys.stderr):
        advisor = telemetry.advisor(arguments.policy, container.policies(), arguments)
    for warning in advisor.warnings:
        print("aepo:", warning, file=sys.stderr)
    watch = container.watch(container.advise(advisor.policy, advisor.label, advisor.lag_model))

    with ExitStack() as stack:
        stack.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
        usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
        stack.callback(signal.signal, signal.SIGTERM, usual)
        if arguments.port is not None:
            from aepo.entrypoints.shadow.port import serving

            url = stack.enter_context(serving(container.app(watch), arguments.host, arguments.port))
            container.log().info("listening", url=url)
        # After the port, since a pipe waits here for its first line.
        source = _source(arguments, container, stack)
        sink = _sink(arguments, container, stack, live=source.terms.live)
        # What a user's policy prints must not spoil the advice.
        stack.enter_context(redirect_stdout(sys.stderr))
        try:
            watch.run(source, sink)
        except KeyboardInterrupt:
            if not source.terms.live:  # For a stream, this is the ordinary way to end.
                raise
    print(summary_in_words(watch.summary()), file=sys.stderr)
    return 0
