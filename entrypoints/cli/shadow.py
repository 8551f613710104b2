"""`aepo shadow` without --site: advice on the simulated rail."""

import sys
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path

from aepo.adapters.sources.content import content_of
from aepo.adapters.storage.atomic import write_atomically
from aepo.application.recordings.readings.ports import AdviceSink
from aepo.application.research.registration import Telemetry
from aepo.domain.errors import InvalidInputError
from aepo.entrypoints.cli import following
from aepo.entrypoints.cli.advice_view import TerminalView
from aepo.entrypoints.cli.container import cli_container
from aepo.entrypoints.cli.language_model import language_policy
from aepo.entrypoints.cli.output import say, warn
from aepo.entrypoints.cli.overwriting import check_output
from aepo.entrypoints.cli.settings import ShadowSettings
from aepo.entrypoints.cli.streams import forgiving
from aepo.entrypoints.shadow.container import shadow_container


def _draft(settings: ShadowSettings, support: Telemetry) -> int:
    if settings.file is None:
        raise InvalidInputError("give the file to draft a mapping from: aepo shadow init FILE")
    text = support.draft_mapping(*content_of(settings.file, support.example))
    if settings.out is None:
        sys.stdout.buffer.write(text.encode())  # UTF-8 in any locale, as mappings are read.
        return 0
    if (out := Path(settings.out)).exists():
        raise InvalidInputError(f"{out} already exists, and a draft never replaces a file")
    check_output("--out", out)
    write_atomically(out, text.encode())
    return 0


def run(settings: ShadowSettings) -> int:
    with redirect_stderr(forgiving(sys.stderr)):
        return _run(settings)


def _run(settings: ShadowSettings) -> int:
    container, rail = shadow_container(), cli_container()
    support = rail.telemetry()
    if settings.source == "init":
        return _draft(settings, support)
    following.check(settings)
    with redirect_stdout(sys.stderr):
        model = partial(language_policy, rail, rail.telemetry_env(), settings.model)
        chosen = rail.choose_policy(settings.policy, language_model=model)
    for warning in chosen.warnings:
        warn(warning)
    follower = container.follower(support.advisor(chosen))

    with ExitStack() as stack:
        following.prepare(settings, container, stack, partial(container.app, follower))
        # After the port, since a pipe waits here for its first line.
        earlier = Path(settings.out) if settings.out else None
        source = stack.enter_context(
            support.follow(settings.recording, container.log(), settings.from_latest, earlier)
        )
        if settings.out in (None, "-") and sys.stdout.isatty() and not settings.json:
            sink: AdviceSink = TerminalView(sys.stdout, support.wording(source.expectations.units))
        else:
            sink = following.open_sink(settings, container, stack, source.expectations)
        # What a user's policy prints must not spoil the advice.
        stack.enter_context(redirect_stdout(sys.stderr))
        follower.run(source, sink)
    say(support.wording(source.expectations.units).summary(follower.summary()), stderr=True)
    return 0
