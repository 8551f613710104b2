"""`aepo shadow --site`."""

import sys
from collections.abc import Mapping
from contextlib import ExitStack, redirect_stderr
from functools import partial
from pathlib import Path
from typing import Any

from aepo.adapters import example
from aepo.adapters.simulation.pipeline.compiled_model import watch_for
from aepo.adapters.sources.kafka.client import SCHEME
from aepo.adapters.sources.mappings.known_names import choose_mapping
from aepo.adapters.sources.opening import follow_samples
from aepo.adapters.sources.tables.samples import reckoning_of
from aepo.adapters.storage.earlier_lines import last_told
from aepo.application.pipeline.advise.fleet import Fleet
from aepo.application.pipeline.advise.fleet_status import FleetStatus
from aepo.application.pipeline.advise.group_advisor import Goal
from aepo.application.recordings.readings.ports import AdviceSink
from aepo.application.recordings.readings.recording import skipped_in_words
from aepo.application.recordings.stream.samples import Samples
from aepo.application.shadow.follow import Follower
from aepo.domain.errors import InvalidInputError
from aepo.entrypoints.cli import following
from aepo.entrypoints.cli.output import say, warn
from aepo.entrypoints.cli.pipeline import opening
from aepo.entrypoints.cli.pipeline.live_view import showing
from aepo.entrypoints.cli.pipeline.policies import PLANNER, policy_named
from aepo.entrypoints.cli.settings import SiteShadowSettings
from aepo.entrypoints.cli.streams import forgiving
from aepo.entrypoints.cli.telemetry import read_request
from aepo.entrypoints.shadow.container import shadow_container

AUTO = Path("auto")


def _is_auto(settings: SiteShadowSettings) -> bool:
    return settings.site == AUTO and not AUTO.is_file()


def _goal(settings: SiteShadowSettings) -> Goal:
    max_wait = settings.max_wait or (example.MAX_WAIT if settings.source == "example" else None)
    if max_wait is None:
        raise InvalidInputError("--site needs --max-wait, the longest that a message may wait")
    if settings.policy != PLANNER and _is_auto(settings):
        raise InvalidInputError("--site auto is for the planner; an agent needs a fitted site")
    runbook = opening.open_runbook(settings.runbook).named if settings.runbook else None
    for warning in runbook.diagnostics if runbook else ():
        warn(warning)
    sizes = settings.min_consumers, settings.max_consumers
    return Goal(max_wait, *sizes, settings.allow_shedding, runbook, policy_named(settings.policy))


def _counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def _in_words(summary: Mapping[str, Any]) -> str:
    readings = _counted(summary["advised"] + summary["abstained"], "reading")
    sentences = [
        f"{readings} of {_counted(summary['pipelines'], 'pipeline')}: {summary['advised']:,} with"
        f" advice, and {_counted(summary['incidents'], 'incident')}."
    ]
    if written := summary["already_written"]:
        sentences.append(f"--out already had the lines of {written:,} more.")
    if late := summary["late_values"]:
        sentences.append(f"{_counted(late, 'value')} came too late to be used.")
    if summary["skipped"]:
        sentences.append(f"Rows skipped: {skipped_in_words(summary['skipped'])}.")
    return " ".join(sentences)


def _app(follower: Follower[Samples], board: FleetStatus) -> Any:
    from aepo.adapters.server.live.routes import live_app

    return live_app(follower, board)


def run(settings: SiteShadowSettings) -> int:
    with redirect_stderr(forgiving(sys.stderr)):
        return _run(settings)


def _run(settings: SiteShadowSettings) -> int:
    if settings.source == "init":
        raise InvalidInputError("`aepo shadow init` drafts the rail's mapping, and takes no --site")
    request = read_request(settings, settings.group)
    if settings.speed and request.is_live:
        raise InvalidInputError("--speed is for a recording: a live source sets its own pace")
    following.check(settings, opening.site_path(settings.site), settings.runbook)
    goal, container = _goal(settings), shadow_container()
    sites = [] if _is_auto(settings) else opening.open_sites(settings.site)
    mapping = choose_mapping(settings.mapping, settings.group)
    in_order = not settings.source.startswith(SCHEME)
    reckoning = reckoning_of(mapping, settings.group, in_time_order=in_order)
    resumes = settings.out and settings.out != "-" and request.is_live
    told = last_told(Path(str(settings.out)), 2 * reckoning.forget_after) if resumes else {}
    board = FleetStatus(container.clock(), goal.max_wait)
    fleet = Fleet(sites, partial(watch_for, goal=goal), reckoning, board, container.clock(), told)
    with ExitStack() as stack:
        view = None
        if sys.stdout.isatty() and not settings.json:
            # First, so that the log is made to print above its table.
            redraws = request.is_live or bool(settings.speed)
            view = stack.enter_context(showing(board, mapping.timezone, live=redraws))
        follower = container.follower(fleet, warns_of_abstention=False)
        following.prepare(settings, container, stack, partial(_app, follower, board))
        after = max((each.time for each in told.values()), default=None)
        source = stack.enter_context(
            follow_samples(
                request,
                container.log(),
                latest=settings.from_latest,
                speed=settings.speed,
                after=after,
            )
        )
        if view and settings.out in (None, "-"):
            sink: AdviceSink = view
        else:
            sink = following.open_sink(settings, container, stack, source.expectations)
            sink = view.after(sink) if view else sink
        following.follow(follower, source, sink)
    summary = follower.summary()
    if settings.group and settings.source == "-" and not summary["pipelines"]:
        raise InvalidInputError(f"stdin had no reading of the group {settings.group!r:.200}")
    say(_in_words(summary), stderr=True)
    return 0
