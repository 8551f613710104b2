"""The fit: what it found, how well that matches the recording, and what it couldn't learn."""

from functools import partial
from typing import Any

from aepo.adapters.console.backtest import texts
from aepo.adapters.console.backtest.comparing import series_of
from aepo.adapters.console.backtest.paced import Paced, refuse_too_long
from aepo.adapters.console.backtest.reading import Reading
from aepo.adapters.console.backtest.requests import FitRequest
from aepo.adapters.console.backtest.wording import WORDING, for_the_page
from aepo.adapters.console.forms import typed
from aepo.adapters.console.forms.plots import listed
from aepo.adapters.console.forms.wording import about, only_about
from aepo.adapters.reports.fit_numbers import site_numbers
from aepo.adapters.reports.provenance import in_seconds
from aepo.adapters.simulation.pipeline.scipy_solver import solve_least_squares
from aepo.adapters.storage.site_file import sites_text
from aepo.application.pipeline.backtest.use_case import title_of
from aepo.application.pipeline.findings import findings
from aepo.application.pipeline.fit.charts import replay_of, throughput_curve
from aepo.application.pipeline.fit.site_fit import FitOverrides
from aepo.application.pipeline.fit.use_case import fit_each
from aepo.application.pipeline.fitted_site import MAX_PARTITIONS, FittedSite, site_for
from aepo.application.pipeline.trials import RUNS
from aepo.application.pipeline.trust import trust
from aepo.application.recordings.history import History
from aepo.application.screens import RunningJob


def _fitted(request: FitRequest, reading: Reading, job: RunningJob) -> dict[str, Any]:
    given = FitOverrides(
        partitions=typed.whole_number("partitions", request.partitions, 1, MAX_PARTITIONS),
        start_delay=typed.length_of_time("start_delay", request.start_delay, may_be_zero=True),
    )
    histories = reading.assembled.histories
    refuse_too_long(histories, given.partitions or max(it.partitions or 1 for it in histories))

    def text() -> str:
        simulator, progress = Paced(job, "Fitting").simulator, partial(job.progress, "Fitting")
        with about("files", WORDING):
            fits = fit_each(histories, given, simulator, solve_least_squares, progress)
            return sites_text([it.site for it in fits.each])

    flags = {"--partitions": given.partitions, "--start-delay": in_seconds(given.start_delay)}
    return {
        "site": job.memory.remembered(("fit", reading.key, given), text),
        "command": reading.provenance("fit", {**flags, "--out": texts.SITE_NAME}).command,
    }


def _replay(history: History, site: FittedSite, job: RunningJob) -> dict[str, Any]:
    paced = Paced(job, f"Replaying {history.name}", RUNS + 1)
    result = replay_of(history, site, paced.simulator)
    return {
        "title": title_of(history),
        "zone": history.timezone or "UTC",
        "x": (history.times[0] + result.times).tolist(),
        "rows": list(map(series_of, result.rows)),
    }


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
    with about("files"):
        replays = [_replay(history, site, job) for history in own]
    return made | {
        "trust": trust(site)._asdict(),
        "findings": findings(site),
        "unknown": for_the_page(site.warnings),
        "numbers": site_numbers(site),
        "replays": replays,
        "throughput": {key: listed(it) for key, it in vars(throughput_curve(site, own)).items()},
        "starters": texts.starters(site),
    }
