"""Every combination of recording, plausible site and traffic in which a setting must hold."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from aepo.application.pipeline.trials import Trials
from aepo.domain.pipeline.scaling.runbook import Runbook
from aepo.domain.pipeline.site import Site

SITES = 25
TRAFFICS = (1.0, 1.2, 0.8)
_ROUNDING = 1 + 1e-9


class Case(NamedTuple):
    trials: Trials
    site: Site
    traffic: float


class Outcome(NamedTuple):
    wait: float
    """The longest."""
    consumer_seconds: float
    shed: float
    rescales: int


def _as_it_is(site: Site) -> Site:
    return site


class Cases:
    """Most settings fail, and in the same few cases, so those are kept at the front of `order`."""

    def __init__(
        self, recordings: Sequence[Trials], on_run: Callable[[int], None], traffic: float = 1.0
    ) -> None:
        sites = [trials.sites(SITES) for trials in recordings]
        self.all = [
            Case(trials, its_sites[run], traffic * share)
            for share in TRAFFICS
            for run in range(SITES)
            for trials, its_sites in zip(recordings, sites, strict=True)
        ]
        self.as_recorded = range(len(recordings))
        """The best site with the recorded traffic. Cost is measured in these."""
        self.seconds = sum(len(trials.timeline.produced) for trials in recordings)
        self.order = list(range(len(self.all)))
        self.hard = 0
        """How many at the front have been the undoing of some setting."""
        self.allowed_shed = [np.inf] * len(self.all)
        self.runs, self._on_run = 0, on_run

    def play(
        self, runbook: Runbook, case: int, alter: Callable[[Site], Site] = _as_it_is
    ) -> Outcome:
        trials, site, traffic = self.all[case]
        trace = trials.run(alter(site), runbook, traffic)
        self.runs += 1
        self._on_run(self.runs)
        return Outcome(
            float(trace.wait.max()),
            float(trace.consumers.sum()),
            trace.shed,
            int(np.count_nonzero(np.diff(trace.consumers))),
        )

    def start_from(self, present: Runbook) -> list[Outcome]:
        """What the present runbook sheds in a case is the most that another may."""
        outcomes = [self.play(present, case) for case in range(len(self.all))]
        self.allowed_shed = [outcome.shed * _ROUNDING for outcome in outcomes]
        self.order.sort(key=lambda case: -outcomes[case].wait)
        self.hard = 1
        return outcomes

    def found_hard(self, case: int) -> None:
        self.hard += self.order.index(case) >= self.hard
        self.order.remove(case)
        self.order.insert(0, case)
