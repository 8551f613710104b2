"""Many trainings: every combination of settings, on every seed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any, NamedTuple, Protocol

import numpy as np

from aepo.application.research.evaluation.statistics import estimate
from aepo.application.workers import Workers
from aepo.domain.errors import InvalidInputError

MAX_RUNS = 10_000

# A result travels as file contents, since a worker may share no disk with us.
Files = Mapping[str, bytes]


class TrainingRun(NamedTuple):
    """Plain values, so that it can be sent to another machine."""

    env: str
    task: str | None
    options: Mapping[str, Any]
    agent: str
    settings: Mapping[str, str]
    seed: int
    episodes: int
    device: str = "cpu"

    @property
    def label(self) -> str:
        return " ".join(f"{name}={value}" for name, value in self.settings.items()) or "defaults"


class SweepStore(Protocol):
    def finished(self, run: TrainingRun) -> Mapping[str, Any] | None:
        """The metrics of this run, if it was ever kept."""

    def keep(self, run: TrainingRun, files: Files) -> None: ...
    def place(self, run: TrainingRun) -> str: ...


def grid(
    base: TrainingRun, choices: Mapping[str, Sequence[str]], seeds: Sequence[int]
) -> list[TrainingRun]:
    axes = [list(dict.fromkeys(values)) for values in choices.values()]
    if (count := prod(map(len, axes)) * len(set(seeds))) > MAX_RUNS:
        raise InvalidInputError(f"that is {count:,} runs; a sweep may have {MAX_RUNS:,}")
    return [
        base._replace(settings=dict(zip(choices, values, strict=True)), seed=seed)
        for values in product(*axes)
        for seed in dict.fromkeys(seeds)
    ]


@dataclass(frozen=True)
class Sweep:
    workers: Workers[TrainingRun, Files]
    store: SweepStore

    def __call__(self, runs: Sequence[TrainingRun], tell: Callable[[str], None]) -> dict[str, Any]:
        waiting = [run for run in runs if self.store.finished(run) is None]
        tell(f"{len(runs)} runs, of which {len(runs) - len(waiting)} finished earlier")
        failures = []
        for number, (run, outcome) in enumerate(
            self.workers.carry_out(waiting) if waiting else (), 1
        ):
            if isinstance(outcome, str):
                failures.append({"settings": run.label, "seed": run.seed, "error": outcome})
            else:
                self.store.keep(run, outcome)
            ending = f"failed: {outcome}" if isinstance(outcome, str) else "done"
            tell(f"{number}/{len(waiting)} {run.label}, seed {run.seed}: {ending}")
        return {"results": self._summary(runs), "failures": failures}

    def _summary(self, runs: Sequence[TrainingRun]) -> list[dict[str, Any]]:
        groups: dict[tuple[str, str], list[dict[str, Any]]] = {}
        for run in runs:
            for result in (self.store.finished(run) or {}).get("results", ()):
                if result["policy"] == "trained":
                    each = {
                        "seed": run.seed,
                        "score": result["score"],
                        "policy": self.store.place(run),
                    }
                    groups.setdefault((run.label, result["task"]), []).append(each)
        summary = []
        for (label, task), group in groups.items():
            mean, *interval = estimate(np.array([each["score"] for each in group]))
            summary.append(
                {"settings": label, "task": task, "score": mean, "ci95": interval, "runs": group}
            )
        return summary
