"""Inspect, narrow down, fix."""

from typing import cast

from aepo.domain.environments.core.task import AnyTask
from aepo.domain.environments.root_cause.symptoms import Clue
from aepo.domain.environments.root_cause.system import (
    CLEAR_CACHE,
    COMPONENTS,
    REPAIR_DATABASE,
    WAIT,
    Component,
    Move,
    Verb,
    downstream,
)
from aepo.domain.environments.root_cause.task import RootCauseTask, Symptoms, in_order

_LOOKS_UNWELL, _LOOKS_DOWN = 0.25, 0.58


def _revive(component: Component) -> Move:
    return CLEAR_CACHE if component is Component.CACHE else Move(Verb.RESTART_SERVICE, component)


class Engineer:
    """Plays one episode. It knows how many root causes there are and how far they reach."""

    def __init__(self, task: AnyTask) -> None:
        self._root_count = len(cast(RootCauseTask, task).classic_roots)
        self._reach = len(cast(RootCauseTask, task).cascade.reach)
        self._treated: set[Component] = set()
        self._stress: dict[Component, float] = {}
        self._last = WAIT

    def __call__(self, symptoms: Symptoms) -> Move:
        self._weigh(symptoms)
        self._last = self._cure_roots(symptoms) or self._mop_up()
        return self._last

    def _weigh(self, symptoms: Symptoms) -> None:
        """Averages out the noise, but forgets how a component looked before it was worked on."""
        if self._last.target and self._last.verb is not Verb.INSPECT:
            del self._stress[self._last.target]
        for component, seen in zip(COMPONENTS, symptoms.metrics, strict=True):
            now = (seen.error_rate + seen.queue_load) / 2
            if component in symptoms.restoring or now < _LOOKS_UNWELL / 2:
                self._stress[component] = 0.0
            else:
                self._stress[component] = (now + (self._stress.get(component) or now)) / 2

    def _cure_roots(self, symptoms: Symptoms) -> Move | None:
        if len(self._treated) == self._root_count:
            return None
        clues = dict(zip(COMPONENTS, symptoms.clues, strict=True))
        untreated = [each for each in COMPONENTS if each not in self._treated]
        for component in untreated:
            if clues[component] is Clue.LOCAL_FAULT:
                self._treated.add(component)
                return REPAIR_DATABASE if component is Component.DATABASE else _revive(component)

        def suspicion(component: Component) -> float:
            # Trouble flows downstream, so a root looks bad and what feeds it doesn't.
            upstream, victim = downstream(component, -1), downstream(component)
            return self._stress[component] + 0.3 * (self._stress[victim] - self._stress[upstream])

        cleared = (Clue.KNOCK_ON, Clue.NOTHING_WRONG)
        suspects = [each for each in untreated if clues[each] not in cleared]
        return Move(Verb.INSPECT, max(suspects, key=suspicion))

    def _mop_up(self) -> Move:
        # Whatever else looks unwell is only a spike in its metrics.
        victims = {downstream(root, n + 1) for root in self._treated for n in range(self._reach)}
        worst = max(in_order(frozenset(victims)), key=self._stress.__getitem__)
        if self._stress[worst] < _LOOKS_UNWELL:
            return WAIT
        scaled_in_vain = self._last == Move(Verb.SCALE_UP, worst)
        if self._last == CLEAR_CACHE and worst is Component.CACHE:
            return Move(Verb.SCALE_UP, worst)
        if self._stress[worst] >= _LOOKS_DOWN or scaled_in_vain:
            return _revive(worst)
        return Move(Verb.SCALE_UP, worst)
