"""`aepo fit`, `aepo backtest` and `aepo tune`, from Python.

Keywords are the commands' flags, and a length of time is seconds or text such as "30s". Each
result has `groups` and `diagnostics`, and its `document()` is the command's JSON. No file is
written.
"""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any, overload

from threadpoolctl import threadpool_limits

from aepo.adapters.sources.mappings.units import seconds_in
from aepo.application.diagnostics import DiagnosedError, Diagnostic, FrontEnd
from aepo.application.pipeline.backtest.results import BacktestResult
from aepo.application.pipeline.check.results import CheckResult
from aepo.application.pipeline.fit.results import FitResult
from aepo.application.pipeline.fitted_site import MAX_PARTITIONS
from aepo.application.pipeline.runbooks import MAX_CONSUMERS
from aepo.application.pipeline.scan.results import ScanResult
from aepo.application.pipeline.tune.alerts import AlertTuneResult
from aepo.application.pipeline.tune.results import TuneResult
from aepo.application.recordings.history import History
from aepo.application.recordings.request import Location, ReadRequest
from aepo.domain.errors import InvalidInputError
from aepo.entrypoints.pipeline.container import pipeline_container
from aepo.entrypoints.pipeline.inputs import (
    File,
    Recordings,
    alert_file,
    open_recordings,
    runbook_files,
)
from aepo.entrypoints.pipeline.options import (
    TUNE_WHAT,
    BacktestOptions,
    CheckOptions,
    FitOptions,
    TuneOptions,
)
from aepo.entrypoints.pipeline.scanning import ScanOptions

__all__ = [
    "AlertTuneResult",
    "BacktestResult",
    "CheckResult",
    "Diagnostic",
    "FitResult",
    "History",
    "ScanResult",
    "TuneResult",
    "backtest",
    "check",
    "fit",
    "read",
    "scan",
    "tune",
]

Given = Location | History | Sequence[Location] | Sequence[History]
_LONGEST_SECONDS = 3650 * 86_400


def read(
    *sources: Location | Sequence[Location],
    mapping: File | Mapping[str, Any] | None = None,
    group: str | Sequence[str] | None = None,
    exclude_group: str | Sequence[str] | None = None,
    start: str | None = None,
    end: str | None = None,
    step: str | None = None,
    header: str | Sequence[str] = (),
    kafka_config: File | None = None,
) -> Sequence[History]:
    """One history for each group of each recording.

    A source is a file, a Prometheus URL, kafka://HOST:PORT/TOPIC, "example", or arrays by their
    columns' names, as in a data frame. `mapping` is a file, or what one holds.
    """
    request = ReadRequest(
        [source for each in sources for source in _listed(each)],
        Path(mapping) if isinstance(mapping, str | PathLike) else mapping,
        group,
        start,
        end,
        step,
        _listed(header),
        None if kafka_config is None else Path(kafka_config),
        exclude_group,
    )
    with _as_a_command():
        return open_recordings(request)


def fit(
    recordings: Given,
    *,
    partitions: int | None = None,
    start_delay: float | str | None = None,
    setting: Mapping[str, object] | None = None,
) -> FitResult:
    """Fits a site to each group. `recordings` is what `read` returns, or what it takes."""
    with _as_a_command():
        request = _fit_options(partitions, start_delay, setting).request(_recordings(recordings))
        return pipeline_container().fit()(request)


def backtest(
    recordings: Given,
    runbook: File | Sequence[File] = (),
    *,
    alerts: File | Sequence[File] = (),
    site: File | FitResult | None = None,
    max_wait: float | str | None = None,
    traffic: float = 1.0,
    start_consumers: int | None = None,
    policy: File | Sequence[File] = (),
    min_consumers: int | None = None,
    max_consumers: int | None = None,
    allow_shedding: bool = False,
    partitions: int | None = None,
    start_delay: float | str | None = None,
    setting: Mapping[str, object] | None = None,
) -> BacktestResult:
    """Plays the recordings under each runbook and policy. With no `site`, it fits them first."""
    given = _recordings(recordings)
    options = BacktestOptions(
        site=None if site is None else _site(site),
        fit=_fit_options(partitions, start_delay, setting),
        runbook=[_file("runbook", each) for each in _listed(runbook)],
        alerts=[_file("alerts", each) for each in _listed(alerts)],
        policy=list(map(str, _listed(policy))),
        min_consumers=_whole("min_consumers", min_consumers, 1),
        max_consumers=_whole("max_consumers", max_consumers, 1),
        allow_shedding=allow_shedding,
        traffic=_number("traffic", traffic, 0.001, 1000),
        start_consumers=_whole("start_consumers", start_consumers, 0),
        max_wait=None if max_wait is None else _seconds("max_wait", max_wait),
    )
    with _as_a_command():
        request = options.completed(given).request(given, warnings.warn)
        return pipeline_container().backtest()(request)


@overload
def tune(
    recordings: Given,
    runbook: File,
    *,
    site: File | FitResult | None = None,
    max_wait: float | str,
    traffic: float = 1.0,
    max_consumers: int | None = None,
    start_consumers: int | None = None,
    partitions: int | None = None,
    start_delay: float | str | None = None,
    setting: Mapping[str, object] | None = None,
) -> TuneResult: ...


@overload
def tune(recordings: Given, *, alerts: File, max_wait: float | str) -> AlertTuneResult: ...


def tune(
    recordings: Given,
    runbook: File | None = None,
    *,
    alerts: File | None = None,
    site: File | FitResult | None = None,
    max_wait: float | str,
    traffic: float = 1.0,
    max_consumers: int | None = None,
    start_consumers: int | None = None,
    partitions: int | None = None,
    start_delay: float | str | None = None,
    setting: Mapping[str, object] | None = None,
) -> TuneResult | AlertTuneResult:
    """Finds a runbook's cheapest numbers that keep `max_wait`, or each alert's threshold and `for`.

    The result's `text` is the new file.
    """
    options = TuneOptions(
        site=None if site is None else _site(site),
        fit=_fit_options(partitions, start_delay, setting),
        traffic=_number("traffic", traffic, 0.001, 1000),
        max_wait=_seconds("max_wait", max_wait),
        max_consumers=_whole("max_consumers", max_consumers, 1),
        start_consumers=_whole("start_consumers", start_consumers, 0),
    )
    with _as_a_command():
        if (runbook is None) == (alerts is None):
            raise TUNE_WHAT.error()
        if alerts is not None:
            file = alert_file(_file("alerts", alerts))
            return pipeline_container().tune_alerts()(
                options.for_alerts(_recordings(recordings), file)
            )
        request = options.request(
            _recordings(recordings), runbook_files([_file("runbook", runbook)])
        )
        return pipeline_container().tune()(request)


def check(
    recordings: Given,
    paths: File | Sequence[File],
    *,
    max_wait: float | str | None = None,
    limits: File | None = None,
    base: File | Sequence[File] = (),
    strict: bool = False,
    site: File | FitResult | None = None,
    traffic: float = 1.0,
    partitions: int | None = None,
    start_delay: float | str | None = None,
    setting: Mapping[str, object] | None = None,
) -> CheckResult:
    """Holds each autoscaler and alert rule in `paths` to its group's limit. See `passed`."""
    options = CheckOptions(
        paths=[_file("paths", each) for each in _listed(paths)],
        base=[_file("base", each) for each in _listed(base)],
        max_wait=None if max_wait is None else _seconds("max_wait", max_wait),
        limits=None if limits is None else _file("limits", limits),
        site=None if site is None else _site(site),
        fit=_fit_options(partitions, start_delay, setting),
        traffic=_number("traffic", traffic, 0.001, 1000),
        strict=strict,
    )
    with _as_a_command():
        return pipeline_container().check()(options.request(_recordings(recordings)))


def scan(
    recordings: Given,
    manifests: File | Sequence[File] = (),
    *,
    max_wait: float | str | None = None,
    limits: File | None = None,
    traffic: float = 1.0,
    partitions: int | None = None,
    start_delay: float | str | None = None,
    setting: Mapping[str, object] | None = None,
    workers: int = 1,
) -> ScanResult:
    """Every group, worst first. More than one of `workers` start processes, so guard your main."""
    options = ScanOptions(
        fit=_fit_options(partitions, start_delay, setting),
        max_wait=None if max_wait is None else _seconds("max_wait", max_wait),
        limits=None if limits is None else _file("limits", limits),
        traffic=_number("traffic", traffic, 0.001, 1000),
        workers=_whole("workers", workers, 1),
    )
    with _as_a_command():
        paths = [_file("manifests", it) for it in _listed(manifests)]
        return options.scan(_recordings(recordings), paths)


@contextmanager
def _as_a_command() -> Iterator[None]:
    """With one BLAS thread, as a command has, and with errors that name keywords and not flags."""
    try:
        with threadpool_limits(1, "blas"):
            yield
    except DiagnosedError as error:
        raise DiagnosedError(error.diagnostic, FrontEnd.PYTHON) from None


def _listed(given: Any) -> list[Any]:
    return given if isinstance(given, list) else list(given) if type(given) is tuple else [given]


def _recordings(given: Given) -> Recordings:
    each = _listed(given)
    return each if each and all(isinstance(it, History) for it in each) else ReadRequest(each)


def _file(name: str, given: object) -> File:
    if not isinstance(given, str | PathLike):
        raise InvalidInputError(f"{name} must be a file's path, not {given!r:.40}")
    return given


def _site(given: File | FitResult) -> File | FitResult:
    return given if isinstance(given, FitResult) else _file("site", given)


def _fit_options(
    partitions: int | None,
    start_delay: float | str | None,
    setting: Mapping[str, object] | None = None,
) -> FitOptions:
    if not isinstance(setting, Mapping | None):
        raise InvalidInputError(f"setting must map names to values, not {setting!r:.40}")
    return FitOptions(
        _whole("partitions", partitions, 1, MAX_PARTITIONS),
        None if start_delay is None else _seconds("start_delay", start_delay, least=0),
        [(str(name), value) for name, value in (setting or {}).items()],
    )


def _whole(name: str, given: Any, least: int, most: int = MAX_CONSUMERS) -> int | None:
    if given is not None and not isinstance(given, Integral):
        raise InvalidInputError(f"{name} must be a whole number, not {given!r:.40}")
    return None if given is None else int(_number(name, given, least, most))


def _number(name: str, given: Any, least: float, most: int) -> float:
    if isinstance(given, bool) or not (isinstance(given, Real) and least <= float(given) <= most):
        raise InvalidInputError(f"{name} must be from {least} to {most:,}, not {given!r:.40}")
    return float(given)


def _seconds(name: str, given: float | str, least: float = 0.001) -> float:
    if isinstance(given, str):
        try:
            given = 0 if given in ("0", "0s") else seconds_in(given)
        except ValueError as error:
            raise InvalidInputError(f"{name}: {error}") from None
    return _number(name, given, least, _LONGEST_SECONDS)
