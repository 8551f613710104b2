"""The fit: what it found, how well that matches the recording, and what it couldn't learn."""

from typing import Any

from aepo.adapters.console.backtest import texts
from aepo.adapters.console.backtest.comparing import series_of
from aepo.adapters.console.backtest.limits import refuse_too_long
from aepo.adapters.console.backtest.reading import Reading
from aepo.adapters.console.backtest.requests import FitRequest
from aepo.adapters.console.forms import typed
from aepo.adapters.console.forms.plots import listed
from aepo.adapters.console.forms.wording import about, for_the_page, only_about
from aepo.adapters.console.jobs import RunningJob
from aepo.adapters.reports.fit_numbers import site_numbers
from aepo.adapters.reports.provenance import in_seconds
from aepo.adapters.storage.site_file import sites_text
from aepo.application.diagnostics import Severity
from aepo.application.pipeline.backtest.request import BacktestRequest
from aepo.application.pipeline.backtest.results import GroupBacktest
from aepo.application.pipeline.findings import findings
from aepo.application.pipeline.fit import use_case
from aepo.application.pipeline.fit.charts import throughput_curve
from aepo.application.pipeline.fit.site_fit import FitOverrides
from aepo.application.pipeline.fitted_site import MAX_PARTITIONS, FittedSite, site_for
from aepo.application.pipeline.groups import title_of
from aepo.application.pipeline.trust import trust


def _fitted(request: FitRequest, reading: Reading, job: RunningJob) -> dict[str, Any]:
    given = FitOverrides(
        partitions=typed.whole_number("partitions", request.partitions, 1, MAX_PARTITIONS),
        start_delay=typed.length_of_time("start_delay", request.start_delay, may_be_zero=True),
    )
    histories = reading.assembled.histories
    refuse_too_long(histories, given.partitions or max(it.partitions or 1 for it in histories))
    with about("files"):
        asked = use_case.FitRequest(histories, given, assume_partitions=True)
        result = job.use_cases.fit(asked, job, job.memory)
    # `aepo fit` assumes none, so its command must say what was assumed here.
    is_shown = any(it.partitions for it in histories)
    partitions = given.partitions if is_shown else result.sites[0].partitions
    flags = {"--partitions": partitions, "--start-delay": in_seconds(given.start_delay)}
    return {
        "site": sites_text(result.sites),
        "command": reading.provenance("fit", {**flags, "--out": texts.SITE_NAME}).command,
    }


def _replay(group: GroupBacktest) -> dict[str, Any]:
    history, table = group.history, group.table
    return {
        "title": title_of(history),
        "zone": history.timezone or "UTC",
        "x": (history.times[0] + table.times).tolist(),
        "rows": list(map(series_of, table.rows)),
    }


def _trust(site: FittedSite) -> dict[str, Any]:
    found = trust(site)
    holds = {Severity.INFO: True, Severity.ERROR: False}.get(found.severity)
    return {"holds": holds, "sentence": found.message}


def fit(request: FitRequest, job: RunningJob) -> dict[str, Any]:
    """The site is read back from its text, so that it is the one that the commands would get."""
    reading = Reading(request.recording, job)
    histories = reading.assembled.histories
    made = _fitted(request, reading, job) if request.site is None else {"site": request.site}
    sites = texts.open_sites(made["site"], job)
    with only_about("site"):
        site = site_for(sites, histories[0].series)
    own = [it for it in histories if it.series == histories[0].series]
    refuse_too_long(own, site.partitions)
    replay = BacktestRequest(own, sites=sites, infer_slowdowns=False)
    with about("files"):
        replays = job.use_cases.backtest(replay, job, job.memory)
    return made | {
        "trust": _trust(site),
        "findings": findings(site),
        "unknown": for_the_page(site.diagnostics),
        "numbers": site_numbers(site),
        "replays": list(map(_replay, replays.groups)),
        "throughput": {key: listed(it) for key, it in vars(throughput_curve(site, own)).items()},
        "starters": texts.starters(site),
    }
