"""`aepo shadow --site`."""

import sys
from collections.abc import Sequence
from contextlib import ExitStack, redirect_stderr
from functools import partial
from pathlib import Path
from typing import Any

from aepo.adapters import example
from aepo.adapters.manifests.runbook_file import RunbookFile
from aepo.adapters.reports import terminal
from aepo.adapters.sources.files import stream_settings_of
from aepo.adapters.sources.opening import follow_samples, mapping_of
from aepo.adapters.storage.earlier_lines import last_published
from aepo.application.pipeline.advise.fleet_status import FleetStatus
from aepo.application.pipeline.advise.goal import Goal
from aepo.application.pipeline.advise.use_case import AdviseRequest
from aepo.application.pipeline.limits import WaitLimits
from aepo.application.pipeline.pairing import only_one, paired
from aepo.application.pipeline.runbooks import NamedRunbook
from aepo.application.recordings.readings.ports import AdviceSink, BatchSource
from aepo.application.recordings.request import is_topic
from aepo.application.recordings.stream.samples import Samples
from aepo.application.shadow.follow import Follower
from aepo.domain.errors import InvalidInputError
from aepo.entrypoints.cli import following
from aepo.entrypoints.cli.output import say, warn
from aepo.entrypoints.cli.pipeline.live_view import showing
from aepo.entrypoints.cli.settings import SiteShadowSettings
from aepo.entrypoints.cli.streams import forgiving
from aepo.entrypoints.pipeline import inputs
from aepo.entrypoints.pipeline.policies import PLANNER, policy_named
from aepo.entrypoints.shadow.container import shadow_container

AUTO = Path("auto")


def _is_auto(settings: SiteShadowSettings) -> bool:
    return settings.site == AUTO and not AUTO.is_file()


def _limits(settings: SiteShadowSettings) -> WaitLimits:
    max_wait = settings.max_wait or (example.MAX_WAIT if settings.source == "example" else None)
    if limits := inputs.wait_limits(settings.limits, max_wait):
        return limits
    raise InvalidInputError("--site needs --max-wait, the longest that a message may wait")


def _goal(settings: SiteShadowSettings, max_wait: float) -> Goal:
    if settings.policy != PLANNER and _is_auto(settings):
        raise InvalidInputError("--site auto is for the planner; an agent needs a fitted site")
    policy = policy_named(settings.policy, warn)
    sizes = settings.min_consumers, settings.max_consumers
    return Goal(max_wait, *sizes, settings.allow_shedding, policy=policy)


def _runbooks(files: Sequence[RunbookFile]) -> list[NamedRunbook]:
    """No group may have two."""
    runbooks = [file.named for file in files]
    for group in {name for named in runbooks for name in named.origin.groups}:
        if its_own := paired(runbooks, group):
            only_one(its_own, [group])
    for warning in runbooks[0].diagnostics if len(runbooks) == 1 else ():
        warn(warning)
    return runbooks


def _app(follower: Follower[Samples], status: FleetStatus) -> Any:
    from aepo.adapters.server.live.routes import live_app

    return live_app(follower, status)


def run(settings: SiteShadowSettings) -> int:
    with redirect_stderr(forgiving(sys.stderr)):
        return _run(settings)


def _run(settings: SiteShadowSettings) -> int:
    recording = settings.recording
    if settings.source == "init":
        raise InvalidInputError("`aepo shadow init` drafts the rail's mapping, and takes no --site")
    if settings.speed and recording.is_live:
        raise InvalidInputError("--speed is for a recording: a live source sets its own pace")
    files = inputs.runbook_files([settings.runbook] if settings.runbook else [])
    read = inputs.site_path(settings.site), settings.limits, *(file.path for file in files)
    rule_files = inputs.alert_rules(settings.alerts)
    alerts = rule_files.rules if settings.alerts else None
    following.check(settings, *read, *rule_files.files)
    limits = _limits(settings)
    goal, container = _goal(settings, limits.otherwise), shadow_container()
    runbooks = _runbooks(files)
    sites = [] if _is_auto(settings) else inputs.open_sites(settings.site)
    mapping = mapping_of(recording)
    stream = stream_settings_of(
        mapping, recording.selection, in_time_order=not is_topic(settings.source)
    )
    resumes = settings.out and settings.out != "-" and recording.is_live
    published = last_published(Path(str(settings.out)), 2 * stream.forget_after) if resumes else {}
    status, view = FleetStatus(container.clock(), goal.max_wait), None

    def connect(follower: Follower[Samples]) -> tuple[BatchSource[Samples], AdviceSink]:
        following.prepare(settings, container, stack, partial(_app, follower, status))
        after = max((each.time for each in published.values()), default=None)
        source = stack.enter_context(
            follow_samples(
                recording,
                follower.log,
                latest=settings.from_latest,
                speed=settings.speed,
                after=after,
            )
        )
        if view and settings.out in (None, "-"):
            return source, view
        sink = following.open_sink(settings, container, stack, source.expectations)
        return source, view.after(sink) if view else sink

    with ExitStack() as stack:
        if sys.stdout.isatty() and not settings.json:
            # First, so that the log is made to print above its table.
            redraws = recording.is_live or bool(settings.speed)
            view = stack.enter_context(showing(status, mapping.timezone, live=redraws))
        request = AdviseRequest(goal, stream, sites, published, limits, runbooks, alerts)
        result = container.advise()(request, connect, status)
    if recording.group and settings.source == "-" and not result.summary["pipelines"]:
        raise InvalidInputError(f"stdin had no reading of the group {recording.selection}")
    say(terminal.advise(result), stderr=True)
    return 0
