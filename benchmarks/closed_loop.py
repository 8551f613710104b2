"""Compares who was in charge of the lab, in waits, consumers and money, really and in simulation.

    python benchmarks/closed_loop.py [--agent DIRECTORY]

It reads lab/recordings/closed-loop/, whose README says how to record the runs again.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
from pipeline_accuracy import SIMULATOR, read, thinned

from aepo.adapters.manifests.loader import read_runbook
from aepo.adapters.simulation.pipeline.stepped_run import policy_in_charge
from aepo.adapters.storage.site_file import read_sites
from aepo.application.pipeline.advise.goal import Goal
from aepo.application.pipeline.simulation import Trace
from aepo.application.pipeline.timeline import Timeline
from aepo.application.pipeline.trials import Trials
from aepo.application.recordings.history import History
from aepo.domain.environments.switch.money import LOST_CUSTOMER
from aepo.domain.environments.switch.scenario import BusinessRanges
from aepo.domain.pipeline.site import throughput
from aepo.entrypoints.pipeline.policies import policy_named

FOLDER = Path(__file__).parent / "lab" / "recordings" / "closed-loop"
(FITTED,) = read_sites(FOLDER / "site.toml")
SITE = FITTED.best()
LIMIT_S, FEWEST, MOST = 15.0, 3, 12
SCRAPED_ROWS = 8
"""In the `scraped` runs, the planner was sent one row in this many."""
CONSUMER_SECOND = BusinessRanges().consumer_price.low * throughput(SITE, 1, SITE.downstream)
COLUMNS = "Traffic | In charge | Longest wait | Consumers | Money | The same, simulated | Each run"

Play = Callable[[Trials], Trace]


def money(times: np.ndarray, produced: np.ndarray, lag: np.ndarray, consumers: float) -> float:
    """The environment's, in fees, for customers whose patience is the limit and who don't retry."""
    consumed_at = np.interp(produced, np.maximum.accumulate(produced - lag), times)
    late = np.clip((consumed_at - times) / LIMIT_S - 0.5, 0, 1)[1:]
    earned = np.diff(produced) @ (1 - late - LOST_CUSTOMER * late)
    return float(earned - CONSUMER_SECOND * consumers * (times[-1] - times[0]))


def real(run: History) -> list[float]:
    size = float(np.nanmean(run.consumers))
    return [Timeline(run).waits.max(), size, money(run.times, run.produced, run.lag, size)]


def simulated(run: History, play: Play) -> list[float]:
    trials = Trials(run, FITTED, SIMULATOR, start_consumers=FEWEST)
    trace = play(trials)
    size, times = float(trace.consumers.mean()), trials.timeline.clock
    earned = money(times, np.append(0, trace.produced), np.append(0, trace.lag), size)
    return [trace.wait.max(), size, earned]


def by_runbook(path: Path) -> Play:
    return lambda trials: trials.run(SITE, read_runbook(path).runbook, 1.0)


def by_policy(name: str) -> Play:
    policy = policy_in_charge(name, Goal(LIMIT_S, FEWEST, MOST, policy=policy_named(name, print)))
    return lambda trials: policy.play(trials, SITE, 1.0)


def cells(outcomes: list[list[float]], between: str) -> str:
    wait, size, earned = np.mean(outcomes, axis=0)
    return between.join([f"{wait:.1f} s", f"{size:.2f}", f"{earned:,.0f}"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agent", default=str(FOLDER / "agent.safetensors"))
    plays = {
        "keda": by_runbook(FOLDER.parent / "runbooks" / "keda-150.yaml"),
        "tuned": by_runbook(FOLDER / "tuned.yaml"),
        "planner": by_policy("planner"),
        "scraped": by_policy("planner"),
        "agent": by_policy(parser.parse_args().agent),
    }
    print(f"| {COLUMNS} |\n" + "|---" * (COLUMNS.count("|") + 1) + "|")
    for traffic in ("sale", "slow-bank"):
        offered = [read(path) for path in sorted(FOLDER.glob(f"{traffic}-keda-*.csv"))]
        for name, play in plays.items():
            runs = [real(read(path)) for path in sorted(FOLDER.glob(f"{traffic}-{name}-*.csv"))]
            step = SCRAPED_ROWS if name == "scraped" else 1
            model = cells([simulated(thinned(run, step), play) for run in offered], ", ")
            each = "; ".join(cells([run], ", ") for run in runs)
            print(f"| {traffic} | {name} | {cells(runs, ' | ')} | {model} | {each} |")
