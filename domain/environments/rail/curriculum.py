"""Adaptive play: promotions through the tasks, against an adversary that escalates."""

from dataclasses import dataclass, replace
from statistics import fmean
from typing import cast

from aepo.domain.environments.core.task import AnyTask
from aepo.domain.environments.rail.adversary import next_escalation
from aepo.domain.environments.rail.task import RailTask


@dataclass(frozen=True)
class RailCampaign:
    ladder: tuple[RailTask, ...]
    window: int = 5
    passes_to_promote: int = 5
    level: int = 0
    escalation: float = 0.0
    recent_scores: tuple[float, ...] = ()
    passes_running: int = 0

    def next_task(self, named: AnyTask | None) -> RailTask:
        task = cast(RailTask, named or self.ladder[self.level])
        return task.escalated(self.escalation)

    def after(self, score: float, *, may_promote: bool) -> "RailCampaign":
        scores = (*self.recent_scores, score)[-self.window :]
        if len(scores) < self.window:
            return replace(self, recent_scores=scores)

        task, mean = self.ladder[self.level], fmean(scores)
        passes = self.passes_running + 1 if may_promote and mean > task.pass_mark else 0
        if passes >= self.passes_to_promote and self.level + 1 < len(self.ladder):
            return RailCampaign(self.ladder, self.window, self.passes_to_promote, self.level + 1)
        escalation = next_escalation(self.escalation, mean, task.scenario.rules.adversary)
        return replace(self, escalation=escalation, recent_scores=scores, passes_running=passes)
