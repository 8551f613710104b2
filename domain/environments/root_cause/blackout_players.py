"""A runbook for the blackout, and a player that weighs every sign."""

from collections import Counter
from itertools import combinations
from math import comb

from aepo.domain.environments.root_cause import blackout
from aepo.domain.environments.root_cause.blackout import REMEDIES, SIGNS, Ailment
from aepo.domain.environments.root_cause.symptoms import LOGS, Clue, levels_of
from aepo.domain.environments.root_cause.system import COMPONENTS, WAIT, Component, Move, Verb
from aepo.domain.environments.root_cause.task import MAX_STEPS, Symptoms


def _found_fault(last: Move, symptoms: Symptoms) -> bool:
    return last.target is not None and (
        symptoms.clues[COMPONENTS.index(last.target)] is Clue.LOCAL_FAULT
    )


class BlackoutRunbook:
    """Inspects the component that the logs point to most, and confirms a fault before it acts. It
    picks the remedy whose signs have been highest on average."""

    CONFIRMATIONS = 2

    def __init__(self) -> None:
        self._mentions: Counter[Component] = Counter()
        self._votes: Counter[Component] = Counter()
        self._signs = {each: dict.fromkeys(REMEDIES[each], 0.0) for each in COMPONENTS}
        self._last = WAIT

    def __call__(self, symptoms: Symptoms) -> Move:
        self._mentions.update(source for line in symptoms.logs for source in LOGS[line])
        for signs, seen in zip(self._signs.values(), symptoms.metrics, strict=True):
            for ailment in signs:
                rows = zip(SIGNS[ailment], levels_of(seen), strict=True)
                signs[ailment] += sum(up * level for up, level in rows)
        if self._last.target and self._last.verb is Verb.INSPECT:
            self._votes[self._last.target] += 1 if _found_fault(self._last, symptoms) else -1
        suspect = max(COMPONENTS, key=lambda each: (self._votes[each], self._mentions[each]))
        if self._votes[suspect] < self.CONFIRMATIONS:
            self._last = Move(Verb.INSPECT, suspect)
        else:
            self._votes[suspect], signs = -2, self._signs[suspect]
            self._last = REMEDIES[suspect][max(signs, key=signs.__getitem__)]
        return self._last


class BlackoutBayesian:
    """Keeps the odds of each set of uncured root causes, and of each component's ailment."""

    SURE = 0.9

    def __init__(self, *, inspects: bool = True, sure: float | None = None) -> None:
        self._inspects, self._sure = inspects, sure or self.SURE
        self._uncured = {
            frozenset(each): 1 / comb(len(COMPONENTS), size)
            for size in blackout.ROOT_COUNTS
            for each in combinations(COMPONENTS, size)
        }
        self._ailments = {each: dict.fromkeys(REMEDIES[each], 1.0) for each in COMPONENTS}
        self._last = WAIT

    def __call__(self, symptoms: Symptoms) -> Move:
        self._weigh(symptoms)
        total = sum(self._uncured.values())
        faulty = {
            each: sum(odds for roots, odds in self._uncured.items() if each in roots) / total
            for each in COMPONENTS
        }
        suspect = max(COMPONENTS, key=lambda each: faulty[each] * self._likeliest(each)[1])
        ailment, chance = self._likeliest(suspect)
        late = symptoms.step_count >= MAX_STEPS - 2
        if faulty[suspect] * chance >= (0.5 if late else self._sure):
            self._expect_cure(suspect, chance)
            self._last = REMEDIES[suspect][ailment]
        elif self._inspects:
            unsettled = [each for each in COMPONENTS if faulty[each] < 0.97]
            self._last = Move(Verb.INSPECT, max(unsettled, key=faulty.__getitem__))
        else:
            self._last = WAIT
        return self._last

    def _likeliest(self, component: Component) -> tuple[Ailment, float]:
        odds = self._ailments[component]
        ailment = max(odds, key=odds.__getitem__)
        return ailment, odds[ailment] / sum(odds.values())

    def _expect_cure(self, component: Component, chance: float) -> None:
        """If that cures the last root cause, there will be nothing left to decide."""
        for roots in [each for each in self._uncured if component in each]:
            if rest := roots - {component}:
                self._uncured[rest] += self._uncured[roots] * chance
            self._uncured[roots] *= 1.001 - chance

    def _weigh(self, symptoms: Symptoms) -> None:
        telling, wrong = blackout.TELLING_LOG_CHANCE, blackout.WRONG_CLUE_CHANCE
        found = _found_fault(self._last, symptoms)
        for roots in self._uncured:
            for line in symptoms.logs:
                share = len(roots.intersection(LOGS[line])) / len(roots)
                self._uncured[roots] *= (1 - telling) + 2 * telling * share
            if self._last.verb is Verb.INSPECT:
                self._uncured[roots] *= (
                    1 - wrong if found == (self._last.target in roots) else wrong
                )
        for odds, seen in zip(self._ailments.values(), symptoms.metrics, strict=True):
            levels = levels_of(seen)
            for ailment in odds:
                for up, level in zip(SIGNS[ailment], levels, strict=True):
                    # The metrics are rounded, so the edge is a little wider than the scatter.
                    if abs(level - blackout.STRESS - blackout.SIGN * up) > blackout.SCATTER + 0.006:
                        odds[ailment] = 0.0
