"""Finds the best of many settings with few runs.

Another case can only make a setting look worse. So only the setting that looks best so far is
ever played further, and one that still looks best after its last case is the best.
"""

import heapq
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from aepo.application.pipeline.tune.candidate_values import Values
from aepo.application.pipeline.tune.cases import Cases, Outcome
from aepo.domain.pipeline.scaling.runbook import Runbook


@dataclass(eq=False)
class Setting:
    values: Values
    runbook: Runbook
    changes: tuple[int, int]
    outcomes: dict[int, Outcome] = field(default_factory=dict)
    cost: float = 0.0
    """Mean consumers, as recorded."""
    wait: float = 0.0
    """The longest in the cases played so far."""
    sheds_more: bool = False

    def shortfall(self, max_wait: float) -> float:
        """Zero if it has held so far. It is coarse, so that cost decides between near equals."""
        if self.sheds_more:
            return math.inf
        return math.ceil(100 * math.log(self.wait / max_wait)) if self.wait > max_wait else 0


Rank = Callable[[Setting], tuple[Any, ...]]


class CandidateSearch:
    def __init__(
        self,
        cases: Cases,
        build: Callable[[Values], Runbook],
        changes: Callable[[Values], tuple[int, int]],
    ) -> None:
        self._cases, self._build, self._changes = cases, build, changes
        self.settings: dict[Values, Setting] = {}
        self._rank: Rank = lambda _setting: ()
        self._heap: list[tuple[tuple[Any, ...], Values]] = []

    def rank_by(self, rank: Rank) -> None:
        """Lowest first. A setting's rank must never fall as it plays more cases."""
        self._rank = rank
        self._heap = sorted((rank(setting), values) for values, setting in self.settings.items())

    def enter(self, entrants: Iterable[Values], played: Sequence[Outcome] = ()) -> None:
        cases = self._cases
        for values in entrants:
            if values in self.settings:
                continue
            setting = Setting(values, self._build(values), self._changes(values))
            outcomes = played or [cases.play(setting.runbook, case) for case in cases.as_recorded]
            for case, outcome in enumerate(outcomes):
                self._note(setting, case, outcome)
            spent = sum(outcomes[case].consumer_seconds for case in cases.as_recorded)
            setting.cost = spent / cases.seconds
            self.settings[values] = setting
            heapq.heappush(self._heap, (self._rank(setting), values))

    def leader(self, *, in_every_case: bool) -> Setting:
        """The best in every case, or in those that have proved hard."""
        cases = self._cases
        while True:
            rank, values = self._heap[0]
            setting = self.settings[values]
            due = cases.order if in_every_case else cases.order[: cases.hard]
            for case in [case for case in due if case not in setting.outcomes]:
                self._note(setting, case, cases.play(setting.runbook, case))
                if self._rank(setting) > rank:
                    cases.found_hard(case)
                    heapq.heapreplace(self._heap, (self._rank(setting), values))
                    break
            else:
                return setting

    def _note(self, setting: Setting, case: int, outcome: Outcome) -> None:
        setting.outcomes[case] = outcome
        setting.wait = max(setting.wait, outcome.wait)
        setting.sheds_more |= outcome.shed > self._cases.allowed_shed[case]
