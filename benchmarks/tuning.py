"""What `tune` costs on a day of 15 s rows, beside one backtest of the same runbook."""

import resource
import time

import numpy as np

from aepo.adapters import example
from aepo.adapters.manifests.loader import open_runbook
from aepo.adapters.storage.site_file import read_sites
from aepo.application.pipeline.backtest.request import BacktestRequest
from aepo.application.pipeline.tune.use_case import TuneRequest
from aepo.application.recordings.history import History
from aepo.domain.pipeline.site import Site, sustainable_rate
from aepo.entrypoints.pipeline.container import pipeline_container


def a_day(site: Site, hours: float = 24) -> History:
    """A made-up day: a slow wave, noise, and two sales that need most of the group."""
    times = np.arange(0.0, hours * 3600 + 1, 15)
    phase = times / times[-1]
    load = 0.25 - 0.12 * np.cos(2 * np.pi * phase)
    load += 0.3 * ((np.abs(phase - 0.4) < 0.01) | (np.abs(phase - 0.8) < 0.02))
    load *= np.random.default_rng(0).lognormal(0, 0.05, len(times))
    rates = load * sustainable_rate(site, len(site.shares), site.downstream)
    unknown = np.full(len(times), np.nan)
    return History(
        name="a day",
        times=times,
        produced=np.cumsum(rates * 15) - rates[0] * 15,
        lag=rates,
        shed=np.zeros(len(times)),
        consumers=np.full(len(times), 12.0),
        downstream=np.full(len(times), site.downstream),
        wait=unknown,
    )


def tuning() -> None:
    sites, container = read_sites(example.SITE), pipeline_container()
    backtest, tune = container.backtest(), container.tune()
    day = a_day(sites[0].best())
    keda, rules = map(open_runbook, example.RUNBOOKS[:2])
    backtest(BacktestRequest([a_day(sites[0].best(), 0.1)], [keda.named], sites=sites))  # Compiles.
    print("| Runbook | Limit | Met | Settings | Consumers | CPU seconds | Backtests' worth | MB |")
    print("|---|---|---|---|---|---|---|---|")
    for file, limit in ((keda, 30), (rules, 30), (rules, 0.1)):
        started = time.process_time()
        backtest(BacktestRequest([day], [file.named], sites=sites))
        between = time.process_time()
        (result,) = tune(TuneRequest([day], file, sites=sites, max_wait=limit)).groups
        seconds = time.process_time() - between
        print(
            f"| {file.path.name} | {limit} s | {result.met} | {len(result.tried)} "
            f"| {result.present.mean_consumers:.2f} to {result.best.mean_consumers:.2f} "
            f"| {seconds:.0f} | {seconds / (between - started):.0f} "
            f"| {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} |",
            flush=True,
        )
