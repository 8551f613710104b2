"""What simulating, fitting and backtesting a pipeline cost, in processor time with a warm cache."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from stepping import CARTPOLE, vector_stepper
from timing import compare

from aepo.adapters import example
from aepo.adapters.manifests.loader import read_runbook
from aepo.adapters.simulation.pipeline.simulator import PipelineSimulator
from aepo.application.pipeline.backtest.request import BacktestRequest
from aepo.application.pipeline.fit.site_fit import FitOverrides, fit
from aepo.application.pipeline.simulation import Load
from aepo.application.recordings.history import History
from aepo.domain.pipeline.site import Site
from aepo.entrypoints.pipeline.container import pipeline_container

DAY, WEEK, SPACING = 86_400, 604_800, 15
SIMULATOR = PipelineSimulator()
SITE = Site((1 / 12,) * 12, 1.0, 0.04, 0.008, 0.001, 0.00002, 10.0, 4.0, 0.2, 2.0)
KEDA = read_runbook(example.RUNBOOKS[0])


def load(seconds: int) -> Load:
    """A daily wave, with a rush of ten minutes in every three hours."""
    clock = np.arange(seconds)
    rate = 60 - 30 * np.cos(2 * np.pi * clock / DAY) + 90 * (clock % 10_800 < 600)
    offered = np.random.default_rng(0).poisson(rate).astype(np.float64)
    return Load(offered, np.full(seconds, SITE.downstream), 0.0)


def history(seconds: int) -> History:
    trace = SIMULATOR.run(SITE, load(seconds), KEDA.runbook, 3, slowest=False)
    rows = np.arange(0, seconds, SPACING)
    return History(
        name="made up",
        times=rows.astype(np.float64),
        produced=trace.produced[rows] - trace.produced[0],
        lag=trace.lag[rows] * np.random.default_rng(1).lognormal(0, 0.03, len(rows)),
        shed=np.zeros(len(rows)),
        consumers=trace.consumers[rows].astype(np.float64),
        downstream=np.full(len(rows), SITE.downstream),
        wait=np.full(len(rows), np.nan),
        partitions=12,
    )


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    started = time.process_time()
    return work(), time.process_time() - started


def pipeline() -> None:
    copies, steps = 4096, 20
    ours = partial(SIMULATOR.run, SITE, load(copies * steps), KEDA.runbook, 3, slowest=False)
    mine, other, ratio = compare(ours, vector_stepper(CARTPOLE, copies, steps), time.process_time)
    each = 1e9 / (copies * steps)
    print(
        f"A second of 12 partitions under KEDA takes {mine * each:.0f} ns, and a step of "
        f"{copies:,} CartPoles {other * each:.0f} ns each: {1 / ratio:.2f} times the cost.\n"
    )
    print("| Rows | Seconds to fit | To backtest one runbook |\n|---|---|---|")
    costs = []
    for seconds in (1800, WEEK // 10, WEEK):
        recording = history(seconds)
        site, fitting = timed(partial(fit, [recording], FitOverrides(), SIMULATOR))
        request = BacktestRequest([recording], [KEDA], sites=[site])
        _, testing = timed(partial(pipeline_container().backtest(), request))
        if seconds > 1800:  # The first warms the cache.
            costs.append(np.array([fitting, testing]))
            print(f"| {len(recording.times):,} | {fitting:.1f} | {testing:.1f} |", flush=True)
    print("| Ten times the rows, as a ratio | {:.1f} | {:.1f} |".format(*costs[1] / costs[0]))
