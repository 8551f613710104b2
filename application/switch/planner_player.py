"""The live advice's planner, playing the pipeline's environment. It only sizes and sheds."""

from functools import partial

import numpy as np

from aepo.application.pipeline.advise.model import Model, ModelOf
from aepo.domain.environments.switch.dashboard import Observation
from aepo.domain.environments.switch.decisions import (
    STEP_SECONDS,
    Decisions,
    admit_nearest,
    move_towards,
)
from aepo.domain.environments.switch.scenario import Scenario, drawn
from aepo.domain.environments.switch.world import draw_physics, draw_shares, site_of
from aepo.domain.pipeline.scaling.planner import (
    Limits,
    Standing,
    fewest_that_keep_up,
    patience,
    plan,
    settle,
)
from aepo.domain.pipeline.scaling.projection import Situation
from aepo.domain.pipeline.site import Site, at_speed, sustainable_rate

# Each range's middle. The golden ratio spreads the busy partitions out.
_MIDDLE = (0.5,) * 13 + (0.618,)
# The limit on the wait, as a share of the customers' patience.
_LIMIT = 1.0
# The weight of one backlog's reading in the consumers' estimated speed.
_LEARNING = 0.3


def likely_site(scenario: Scenario, seen: Observation) -> Site:
    """What the dashboard shows of the site, and the middle of the task's ranges for the rest."""
    physics = draw_physics(scenario, _MIDDLE)._replace(downstream=seen.usual_call_s)
    shares = [0.0] * int(seen.partitions)
    draw_shares(scenario, _MIDDLE, shares)
    site, ranges = site_of(physics, tuple(shares), 1.0), scenario.site
    if ranges.rate.high > 0.0:
        return site
    most = seen.usual_per_s / drawn(ranges.utilisation, 0.5)
    return at_speed(site, most / sustainable_rate(site, int(seen.usual_consumers), site.downstream))


class PlannerPlayer:
    """One episode's."""

    def __init__(self, scenario: Scenario, model_of: ModelOf) -> None:
        self._scenario, self._model_of = scenario, model_of
        self._model: Model | None = None
        self._standing, self._speed = Standing(0), 1.0
        self._last: Observation | None = None

    def __call__(self, seen: Observation) -> Decisions:
        if self._model is None:
            self._model = self._model_of(likely_site(self._scenario, seen))
            self._standing = Standing(int(seen.asked))
        site, limit = self._model.site, _LIMIT * seen.patience_s
        now = self._situation(seen, site)
        shares = np.array(site.shares)
        project = partial(self._model.project, seen.lag * shares, np.full(len(shares), seen.wait_s))
        limits = Limits(limit, 1, len(site.shares), may_shed=True, every=STEP_SECONDS)
        wanted = plan(site, now, fewest_that_keep_up(site, now, limits), limits, project)
        self._standing = settle(self._standing, wanted, STEP_SECONDS, patience(site))
        move = move_towards(self._standing.consumers, now.asked, len(site.shares))
        return Decisions(move, admit_nearest(self._standing.admit))

    def _situation(self, seen: Observation, site: Site) -> Situation:
        call, last, self._last = seen.slowdown * seen.usual_call_s, self._last or seen, seen
        members = int(seen.consumers)
        if seen.calm_s == last.calm_s == 0.0 and seen.consumers == last.consumers == seen.asked:
            speed = seen.consumed * seen.usual_per_s / sustainable_rate(site, members, call)
            self._speed += _LEARNING * (speed - self._speed)
        return Situation(
            seen.lag,
            seen.wait_s,
            seen.load * seen.usual_per_s,
            call,
            members,
            int(seen.asked),
            max(0.0, site.start_delay - seen.resized_s - STEP_SECONDS),
            speed=self._speed,
        )
