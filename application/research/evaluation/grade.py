"""Grades named policies on tasks of any environments. The command and the library both call it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from aepo.application.research.episodes.ports import RandomSource
from aepo.application.research.episodes.seeds import checked_seed
from aepo.application.research.evaluation.evaluate import (
    DEFAULT_FIRST_SEED,
    Evaluate,
    Evaluation,
    Result,
    sample_seeds,
)
from aepo.application.research.evaluation.passing import PASS
from aepo.application.research.evaluation.report import evaluation_json
from aepo.application.research.evaluation.statistics import estimate
from aepo.application.research.evaluation.suite import (
    FIGURES,
    SUITE_EPISODES,
    Case,
    SuiteTask,
    Yardstick,
)
from aepo.application.research.evaluation.training_seeds import interquartile_mean
from aepo.application.research.policies.base import Policy
from aepo.domain.environments.core.task import AnyTask
from aepo.domain.errors import InvalidInputError

MOST_RUNS = 200

Row = Sequence[Result]
"""One policy's result on each case."""


@dataclass(frozen=True)
class Grade:
    evaluate: Evaluate
    randomness: RandomSource
    baseline: Callable[[str, AnyTask], Policy | None]
    """The policy or script that a published figure names, if it can be played."""

    def __call__(
        self,
        cases: Sequence[Case],
        policies_for: Callable[[AnyTask], Mapping[str, Policy]],
        episodes: int,
        first_seed: int | None,
        methods: Mapping[str, Sequence[str]],
    ) -> dict[str, Any]:
        """The report as JSON. A method names the policies that differ only by training seed."""
        for name, runs in methods.items():
            if not 2 <= len(runs) <= MOST_RUNS:
                raise InvalidInputError(
                    f"an interquartile mean needs from 2 to {MOST_RUNS} training runs,"
                    f" and {name} has {len(runs)}"
                )
        # All are found first, so that a missing one doesn't waste the others' episodes.
        players = [policies_for(case.task) for case in cases]
        pooled = {run for runs in methods.values() for run in runs}
        whole = Evaluation([], [], None if first_seed is None else checked_seed(first_seed))
        for (task, _), named in zip(cases, players, strict=True):
            part = self.evaluate([task], [*named.values()], episodes, first_seed, [*named])
            whole.results.extend(part.results)
            whole.differences.extend(
                each for each in part.differences if pooled.isdisjoint((each.policy, each.baseline))
            )
        report = evaluation_json(whole)
        rows = {name: [r for r in whole.results if r.policy == name] for name in players[0]}
        published = [
            self._yardstick(task, figures, episodes, first_seed)
            for task, figures in cases
            if figures
        ]
        if published:
            report["suite"] = _suite_json(cases, published, rows)
        if methods:
            report["iqm"] = [
                entry
                for name, runs in methods.items()
                for entry in self._iqm_json(name, [rows[run] for run in runs], published)
            ]
        return report

    def _yardstick(
        self, task: AnyTask, published: SuiteTask, episodes: int, first_seed: int | None
    ) -> Yardstick:
        """A few episodes can be far easier or harder than the published ones."""
        figures = {kind: getattr(published, kind) for kind in FIGURES}
        if (episodes, first_seed) == (SUITE_EPISODES, DEFAULT_FIRST_SEED):
            return Yardstick(published, {kind: each.score for kind, each in figures.items()})
        seeds, play = sample_seeds(task, episodes, first_seed), self.evaluate.runner.play
        scores = {
            source: float(play(task, policy, seeds).scores.mean())
            for source in dict.fromkeys(each.source for each in figures.values())
            if (policy := self.baseline(source, task)) is not None
        }
        return Yardstick(
            published,
            {kind: scores[it.source] for kind, it in figures.items() if it.source in scores},
        )

    def _iqm_json(
        self, method: str, runs: Sequence[Row], published: Sequence[Yardstick]
    ) -> list[dict[str, Any]]:
        """For each task, and then for all together: on the suite, of the normalized scores."""
        scores = np.array([[result.score.mean for result in run] for run in runs])
        parts: list[tuple[str | None, str | None, Any]] = [
            (result.task.env, result.task.name, scores[:, [column]])
            for column, result in enumerate(runs[0])
        ]
        if published:
            columns = zip(published, scores.T, strict=True)
            parts.append((None, None, np.transpose([p.normalized(c) for p, c in columns])))
        elif len(parts) > 1:
            parts.append((None, None, scores))
        entries = []
        for env, task, table in parts:
            iqm, *bounds = interquartile_mean(table, self.randomness.generator(0))
            names = {"env": env, "task": task, "policy": method}
            entries.append(names | {"runs": len(runs), "iqm": iqm, "ci95": bounds})
        return entries


def _suite_json(
    cases: Sequence[Case], published: Sequence[Yardstick], rows: Mapping[str, Row]
) -> dict[str, Any]:
    lowest, highest = (float(np.mean([p.normalized(end) for p in published])) for end in (0, 1))
    scores = []
    for name, row in rows.items():
        by_task = [p.normalized(result.scores) for p, result in zip(published, row, strict=True)]
        # Averaged seed by seed, since tasks of one environment share their luck.
        mean, *bounds = estimate(np.mean(by_task, axis=0), lowest, highest)
        passed = sum(result.sample_verdict == PASS for result in row)
        scores.append({"policy": name, "normalized": mean, "ci95": bounds, "tasks_passed": passed})
    tasks = [
        {"env": case.task.env, "task": case.task.name}
        | {
            kind: {
                "score": figures.score(kind),
                "source": getattr(figures.published, kind).source,
                "same_seeds": kind in figures.replayed,
            }
            for kind in FIGURES
        }
        for case, figures in zip(cases, published, strict=True)
    ]
    return {"tasks": tasks, "scores": scores}
