"""Searches for the best list of actions that is played whatever is observed.

A schedule is a table with a row for each step and a column for each decision. One that is shorter
than the episode repeats, so a constant action is a schedule of one row.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from math import prod

import numpy as np

from aepo.application.arrays import Floats, Ints
from aepo.application.research.evaluation.schedule_trials import ScheduleTrials

MOST_CONSTANTS = 512
# Rounds without a gain, after which a search gives up.
PATIENCE = 12
_NO_GAIN = 1e-9


def in_words(schedule: Ints) -> str:
    """Such as `0,1 x3 then 2,0`."""
    runs = [(action, len(list(run))) for action, run in groupby(schedule.tolist())]
    return " then ".join(",".join(map(str, action)) + f" x{n}" * (n > 1) for action, n in runs)


@dataclass(frozen=True)
class ScheduleSearch:
    """Each round tries many edits on a few episodes, and only the best of them on many."""

    trials: ScheduleTrials
    option_counts: Sequence[int]
    generator: np.random.Generator

    def constants(self) -> Ints:
        """Every constant schedule, or a sample if there are too many."""
        counts = self.option_counts
        if prod(counts) <= MOST_CONSTANTS:
            return np.array(list(np.ndindex(*counts)))[:, None]
        return self.generator.integers(counts, size=(MOST_CONSTANTS, 1, len(counts)))

    def best_of(self, schedules: Ints) -> tuple[float, Ints]:
        """With its score on all the search's episodes. The first is never dropped early."""
        for heat in self.trials.heats[1:]:
            if len(schedules) > heat.schedules:
                ranked = np.argsort(-self._scores(schedules, heat.chosen_on)[1:], kind="stable")
                schedules = schedules[[0, *ranked[: heat.schedules - 1] + 1]]
        scores = self._scores(schedules, self.trials.episodes)
        return float(scores.max()), schedules[scores.argmax()]

    def improved(self, schedule: Ints, steps: float) -> tuple[float, Ints]:
        """Stops once it has played about so many steps, or when edits no longer help."""
        limit, idle = self.trials.steps_played + steps, 0
        best, _ = self.best_of(schedule[None])
        while self.trials.steps_played < limit and idle < PATIENCE:
            score, edited = self.best_of(self._promising_edits(schedule))
            idle += 1
            if score > best + _NO_GAIN:
                best, schedule, idle = score, edited, 0
        return best, schedule

    def _promising_edits(self, schedule: Ints) -> Ints:
        """The schedule, its best edits, and those edits made together."""
        first, second, *_ = self.trials.heats
        edits = np.unique([self._edited(schedule) for _ in range(first.schedules)], axis=0)
        scores = self._scores(np.array([schedule, *edits]), second.chosen_on)
        gains = scores[1:] - scores[0]
        ranked = np.argsort(-gains, kind="stable")
        ranked = ranked[gains[ranked] != 0][: second.schedules // 2]
        together, merged = schedule, []
        for edit in edits[ranked[gains[ranked] > 0]]:
            together = np.where(edit != schedule, edit, together)
            merged.append(together)
        return np.array([schedule, *edits[ranked], *merged[1:]])

    def _edited(self, schedule: Ints) -> Ints:
        draw, counts, edit = self.generator.integers, self.option_counts, schedule.copy()
        steps = len(schedule)
        # As many short stretches as long ones.
        length = int((steps + 1) ** (self.generator.random() ** 1.5))
        start = max(0, int(draw(1 - length, steps)))
        stretch = edit[start : start + length]
        decision = int(draw(len(counts)))
        match draw(8):
            case 0:
                stretch[:] = draw(counts)
            case 1:
                stretch[:] = np.roll(schedule, draw(steps), axis=0)[: len(stretch)]
            case 2:  # One decision comes a step sooner or later.
                stretch[:, decision] = np.roll(stretch[:, decision], 2 * draw(2) - 1)
            case 3:  # A step is put in, or taken out.
                edit[start:] = np.roll(schedule[start:], shift := 2 * draw(2) - 1, axis=0)
                edit[start] = draw(counts) if shift > 0 else edit[start]
            case 4:  # Two changes, of which one may pay for the other.
                stretch[:, decision] = draw(counts[decision])
                other = int(draw(len(counts)))
                edit[start + draw(len(stretch)) :][:length, other] = draw(counts[other])
            case 5:
                stretch[:: draw(2, 5), decision] = draw(counts[decision])
            case _:
                stretch[:, decision] = draw(counts[decision])
        return edit

    def _scores(self, schedules: Ints, episodes: int) -> Floats:
        chosen = self.generator.choice(self.trials.episodes, episodes, replace=False)
        return self.trials.scores(schedules, np.sort(chosen))
