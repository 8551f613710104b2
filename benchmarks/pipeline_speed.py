"""What a week of one 48-partition group costs to fit and to backtest, beside a release.

    python benchmarks/pipeline_speed.py [COMMIT]

The times are those of the whole commands by the clock, the best of three, once everything is
compiled. Starting takes over a second whatever the recording, so each is also given less the time
of the same command on three hours. The long steps are then held against second-by-second ones.
"""

import sys
import time
from itertools import product
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from released import aepo_at

from aepo import pipeline as library
from aepo.adapters.manifests.loader import read_runbook
from aepo.adapters.simulation.pipeline.simulator import PipelineSimulator
from aepo.application.pipeline.simulation import Load
from aepo.application.pipeline.trials import Summary, Trials
from aepo.domain.pipeline.site import Site

DAY, WEEK, SPACING, PARTITIONS = 86_400, 604_800, 15, 48
JAVA = {"prefetches": False, "max_poll_records": 500.0, "fetch_records": 1e4}
SITE = Site((1 / PARTITIONS,) * PARTITIONS, 1.0, 0.0, 0.025, 1e-5, 0.0, 20.0, 3.0, 0.2, 5.0, **JAVA)
KEDA = """\
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: payments}
spec:
  minReplicaCount: 12
  maxReplicaCount: 48
  triggers: [{type: kafka, metadata: {lagThreshold: "400"}}]
"""
ROUNDS = 3
MAPPING = ("--mapping", "kafka-exporter")


def write_recording(path: Path, seconds: int, keda: Path) -> None:
    """A daily wave, with a rush of ten minutes in every three hours."""
    random, clock = np.random.default_rng(0), np.arange(seconds)
    rate = 240 - 120 * np.cos(2 * np.pi * clock / DAY) + 400 * (clock % 10_800 > 10_200)
    counts = random.poisson(rate[::SPACING, None] * SPACING / PARTITIONS, (seconds // SPACING, 48))
    offered = np.repeat(counts.sum(axis=1) / SPACING, SPACING)
    shares, ends = counts / counts.sum(axis=1, keepdims=True), clock[SPACING::SPACING] * 1.0
    load = Load(offered, np.zeros(seconds), 0.0, shares, ends)
    site = SITE._replace(commit_interval=5.01)
    trace = PipelineSimulator().run(site, load, read_runbook(keda).runbook, 12, SPACING)
    labels = [f'topic=""payments"",partition=""{it}""' for it in range(PARTITIONS)]
    names = [
        "time",
        '"kafka_consumergroup_members{consumergroup=""payments""}"',
        *(f'"kafka_topic_partition_current_offset{{{it}}}"' for it in labels),
        *(
            f'"kafka_consumergroup_current_offset{{consumergroup=""payments"",{it}}}"'
            for it in labels
        ),
    ]
    rows = clock[::SPACING]
    table = np.column_stack(
        [1_790_000_000 + rows, trace.members[rows], trace.ends[:-1], trace.commits[:-1]]
    )
    np.savetxt(path, table.round(), "%d", ",", header=",".join(names), comments="")


def seconds_to_fit_and_backtest(
    commit: str | None, recordings: list[Path], keda: Path
) -> np.ndarray:
    """A row for each command, and a column for each recording."""
    commands = (
        ("fit", "--start-delay", "20s"),
        ("backtest", "--site", "site.toml", "--runbook", keda),
    )
    best = np.full((len(commands), len(recordings)), np.inf)
    with aepo_at(commit) as aepo:
        for _, (at, recording), (row, (name, *flags)) in product(
            range(ROUNDS), enumerate(recordings), enumerate(commands)
        ):
            began = time.perf_counter()
            assert aepo(name, recording, *MAPPING, *flags)
            best[row, at] = min(best[row, at], time.perf_counter() - began)
    return best


def difference_from_seconds(week: Path, keda: Path) -> None:
    (history,) = library.read(week, mapping="kafka-exporter")
    (site,), runbook = library.fit(history, start_delay=20).sites, read_runbook(keda).runbook
    medians = []
    for long_steps in (True, False):
        trials = Trials(history, site, PipelineSimulator(long_steps=long_steps))
        runs = [trials.summary(trials.run(it, runbook, 1.0)) for it in trials.sites(trials.runs)]
        medians.append(np.median(runs, axis=0))
    for name, long, short in zip(Summary._fields, *medians, strict=True):
        print(f"- {name}: {long:,.2f} with long steps, and {short:,.2f} second by second")


def pipeline(commit: str = "5ad933e") -> None:
    with TemporaryDirectory() as folder:
        short, week, keda = (Path(folder, it) for it in ("short.csv", "week.csv", "keda.yaml"))
        keda.write_text(KEDA)
        write_recording(short, 10_800, keda)
        write_recording(week, WEEK, keda)
        now, then = (seconds_to_fit_and_backtest(it, [short, week], keda) for it in (None, commit))
        print(f"| Seconds | Now | {commit} | Times as fast |\n|---|---|---|---|")
        for name, ours, theirs in zip(("Fit", "Backtest"), now, then, strict=True):
            for label, of in ((name, itemgetter(1)), (f"{name}, less the short one", np.ptp)):
                print(
                    f"| {label} | {of(ours):.2f} | {of(theirs):.2f} | {of(theirs) / of(ours):.1f} |"
                )
        difference_from_seconds(week, keda)


if __name__ == "__main__":
    pipeline(*sys.argv[1:])
