"""What a command's flags, or a Python call's keywords, ask of a use case.

A field is named after its flag. Small files are opened before recordings, to fail early.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from aepo.adapters import example
from aepo.adapters.manifests.alert_file import AlertFile
from aepo.adapters.manifests.loader import the_one
from aepo.adapters.manifests.repository import read_files
from aepo.adapters.manifests.runbook_file import RunbookFile
from aepo.application.diagnostics import Code
from aepo.application.pipeline.advise.goal import Goal
from aepo.application.pipeline.backtest.policy_backtest import NamedPolicy
from aepo.application.pipeline.backtest.request import BacktestRequest
from aepo.application.pipeline.check.use_case import CheckRequest
from aepo.application.pipeline.fit.results import FitResult
from aepo.application.pipeline.fit.site_fit import FitOverrides
from aepo.application.pipeline.fit.use_case import FitRequest
from aepo.application.pipeline.fitted_site import FittedSite
from aepo.application.pipeline.pairing import groups_of
from aepo.application.pipeline.settings import read_settings
from aepo.application.pipeline.tune.alerts import AlertTuneRequest
from aepo.application.pipeline.tune.use_case import TuneRequest
from aepo.entrypoints.pipeline import inputs
from aepo.entrypoints.pipeline.container import pipeline_container
from aepo.entrypoints.pipeline.inputs import File, Recordings
from aepo.entrypoints.pipeline.policies import policy_named

POLICY_WITHOUT_LIMIT = Code(
    "policy-without-limit", "{--policy} needs {--max-wait}, the limit that it is to keep"
)
SIZES_WITHOUT_POLICY = Code(
    "sizes-without-policy",
    "{--min-consumers}, {--max-consumers} or {--allow-shedding} is for {--policy};"
    " a runbook has its own limits",
)
OVERRIDES_WITH_SITE = Code(
    "overrides-with-site",
    "{--partitions} and {--start-delay} are for a fit, and with {--site} there is none:"
    " edit the site file instead",
)
CHECK_WITHOUT_LIMIT = Code(
    "check-without-limit", "a check needs {--max-wait} or {--limits}, to hold the files to"
)
TUNE_WHAT = Code("tune-what", "give either {--runbook} or {--alerts}, the one file to tune")


@dataclass(frozen=True)
class FitOptions:
    partitions: int | None
    start_delay: float | None
    setting: Sequence[tuple[str, object]] = ()

    def overrides(self, recordings: Recordings) -> FitOverrides:
        partitions, delay = self.partitions, self.start_delay
        if inputs.is_the_example(recordings):
            partitions = partitions or example.PARTITIONS
            delay = example.START_DELAY if delay is None else delay
        settings = tuple(read_settings(dict(self.setting)).items())
        return FitOverrides(partitions=partitions, start_delay=delay, settings=settings)

    def sites_in(self, given: File | FitResult | None) -> list[FittedSite] | None:
        """Beside a site, a setting is an edit of it."""
        if given is None:
            return None
        if (self.partitions, self.start_delay) != (None, None):
            raise OVERRIDES_WITH_SITE.error()
        settings = read_settings(dict(self.setting))
        return [site.with_settings(settings) for site in inputs.open_sites(given)]

    def request(self, recordings: Recordings) -> FitRequest:
        return FitRequest(inputs.open_recordings(recordings), self.overrides(recordings))


@dataclass(frozen=True)
class BacktestOptions:
    site: File | FitResult | None
    fit: FitOptions
    runbook: Sequence[File]
    policy: Sequence[str]
    min_consumers: int | None
    max_consumers: int | None
    allow_shedding: bool
    traffic: float
    start_consumers: int | None
    max_wait: float | None
    alerts: Sequence[File] = ()

    def completed(self, recordings: Recordings) -> "BacktestOptions":
        """The example comes with runbooks and a limit."""
        if self.runbook or not inputs.is_the_example(recordings):
            return self
        shipped = [inputs.EXAMPLE / path.name for path in example.RUNBOOKS]
        return replace(self, runbook=shipped, max_wait=self.max_wait or example.MAX_WAIT)

    def request(self, recordings: Recordings, warn: Callable[[str], object]) -> BacktestRequest:
        sites, policies = self.fit.sites_in(self.site), self._policies(warn)
        runbooks = inputs.open_runbooks(self.runbook)
        alerts = inputs.alert_rules(self.alerts).rules if self.alerts else None
        return BacktestRequest(
            inputs.open_recordings(recordings),
            [*runbooks, *policies],
            alerts=alerts,
            sites=sites,
            overrides=self.fit.overrides(recordings),
            traffic=self.traffic,
            start_consumers=self.start_consumers,
            max_wait=self.max_wait,
        )

    def _policies(self, warn: Callable[[str], object]) -> list[NamedPolicy]:
        if not self.policy:
            if self.min_consumers or self.max_consumers or self.allow_shedding:
                raise SIZES_WITHOUT_POLICY.error()
            return []
        makers = {name: policy_named(name, warn) for name in dict.fromkeys(self.policy)}
        if self.max_wait is None:
            raise POLICY_WITHOUT_LIMIT.error()
        goal = Goal(self.max_wait, self.min_consumers or 1, self.max_consumers, self.allow_shedding)
        in_charge = pipeline_container().policy_in_charge
        return [in_charge(name, replace(goal, policy=make)) for name, make in makers.items()]


@dataclass(frozen=True)
class TuneOptions:
    site: File | FitResult | None
    fit: FitOptions
    traffic: float
    max_wait: float
    max_consumers: int | None
    start_consumers: int | None

    def request(self, recordings: Recordings, files: Sequence[RunbookFile]) -> TuneRequest:
        """It is for the one of `files` that sizes a recorded group."""
        sites, histories = self.fit.sites_in(self.site), inputs.open_recordings(recordings)
        return TuneRequest(
            histories,
            the_one(files, groups_of(histories)),
            sites=sites,
            overrides=self.fit.overrides(recordings),
            traffic=self.traffic,
            max_wait=self.max_wait,
            max_consumers=self.max_consumers,
            start_consumers=self.start_consumers,
        )

    def for_alerts(self, recordings: Recordings, file: AlertFile) -> AlertTuneRequest:
        return AlertTuneRequest(inputs.open_recordings(recordings), file, self.max_wait)


@dataclass(frozen=True)
class CheckOptions:
    paths: Sequence[File]
    base: Sequence[File]
    max_wait: float | None
    limits: File | None
    site: File | FitResult | None
    fit: FitOptions
    traffic: float
    strict: bool

    def request(self, recordings: Recordings) -> CheckRequest:
        if (limits := inputs.wait_limits(self.limits, self.max_wait)) is None:
            raise CHECK_WITHOUT_LIMIT.error()
        sites = self.fit.sites_in(self.site)
        files = read_files([inputs.runbook_path(it) for it in self.paths])
        base = read_files([inputs.runbook_path(it) for it in self.base], is_base=True)
        return CheckRequest(
            inputs.open_recordings(recordings),
            files,
            limits,
            base=base,
            sites=sites,
            overrides=self.fit.overrides(recordings),
            traffic=self.traffic,
            strict=self.strict,
        )
