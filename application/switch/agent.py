"""An agent that was trained on the pipeline's environment, in charge of a pipeline's rows.

Lag, sizes and a call's time say nothing of fraud, shards or rails, so those decisions are held.
"""

from collections.abc import Callable

from aepo.application.pipeline.advise.goal import Estimate, Goal, View
from aepo.application.pipeline.advise.measures import Measures
from aepo.application.pipeline.advise.outlook import Recommendation
from aepo.application.pipeline.advise.planning import is_overdue, refusal
from aepo.application.pipeline.advise.reasons import balance
from aepo.application.research.policies.base import Actor
from aepo.application.words import figure
from aepo.domain.environments.switch.dashboard import (
    Observation,
    Scrape,
    first_observation,
    next_observation,
)
from aepo.domain.environments.switch.decisions import (
    ADMITTED,
    NOTHING,
    STEP_SECONDS,
    Decisions,
    size_after,
)
from aepo.domain.pipeline.site import Site, message_seconds, sustainable_rate

HELD = (
    "The agent only sizes the group, and sheds if allowed. Its decisions on fraud, retries, "
    "shards, challenges and rails are held, since the telemetry shows none of them."
)
# The middle of the usual days that training draws for a site.
_STAFFING, _UTILISATION = 0.3, 0.65
# A row that comes this share of the rows' spacing early still counts as on time.
_JITTER = 0.1


def usual_day(site: Site, patience: float) -> Observation:
    """It follows from the site alone, so a start in mid-surge doesn't take the surge as usual."""
    partitions = len(site.shares)
    size = max(1, round(partitions * _STAFFING))
    rate = _UTILISATION * sustainable_rate(site, size, site.downstream)
    return first_observation(partitions, size, rate, site.downstream, patience)


def _scrape(now: Measures, estimate: Estimate) -> Scrape:
    """No row shows the database's contention, so it is the site's for this much work."""
    site, call, size = estimate.model.site, estimate.situation.downstream, now.consumers or 0
    busy = now.consumed_per_s * message_seconds(site, size, call) / site.concurrency
    contention = 1.0 - (call + site.own) / message_seconds(site, min(busy, size), call)
    rates = max(now.offered.value, now.produced_per_s), now.produced_per_s, now.consumed_per_s
    return Scrape(now.lag, now.wait, *rates, float(size), call, contention)


class Agent:
    """It decides every 15 s, as in training. Its customers' patience is the limit on the wait."""

    def __init__(self, start: Callable[[], Actor], goal: Goal) -> None:
        self._act, self._goal = start(), goal
        self._seen: Observation | None = None
        self._decided, self._size = NOTHING, 0
        self._due = self._waiting_since = 0.0

    def advise(self, view: View, *, worded: bool) -> Recommendation | str:
        now, estimate = view.measures, view.estimate
        if (why := refusal(view)) or estimate is None:
            return why
        if self._seen is None or now.time + _JITTER * now.spacing >= self._due:
            self._decide(now, estimate)
        admit = ADMITTED[self._decided.admit]
        return Recommendation(self._size, admit, self._why(estimate, admit) if worded else ())

    def _decide(self, now: Measures, estimate: Estimate) -> None:
        site, goal, members = estimate.model.site, self._goal, max(now.consumers or 0, 1)
        last = self._seen or usual_day(site, goal.max_wait)
        # Its moves count from its own advice until that has clearly not been followed.
        if last.consumers != now.consumers:
            self._waiting_since = now.time
        unheeded = self._seen is None or is_overdue(site, now, self._waiting_since)
        asked = members if unheeded else self._size
        seen = next_observation(last, _scrape(now, estimate), self._decided)
        self._seen = seen = seen._replace(asked=float(asked))
        wanted: Decisions = self._act(seen).action
        size = max(size_after(wanted.consumers, asked, len(site.shares)), goal.min_consumers)
        self._size = min(size, goal.max_consumers or size)
        if asked == members:
            self._waiting_since = now.time
        self._decided = Decisions(
            wanted.consumers if self._size != asked else NOTHING.consumers,
            wanted.admit if goal.allow_shedding else NOTHING.admit,
        )
        on_time = now.time - self._due < STEP_SECONDS
        self._due = (self._due if on_time else now.time) + STEP_SECONDS

    def _why(self, estimate: Estimate, admit: float) -> tuple[str, ...]:
        shedding = f" and lets in {admit:.0%}" if admit < 1 else ""
        return (
            balance(estimate.model.site, estimate.situation),
            f"The agent asks for {self._size}{shedding}. It aims for money, takes customers' "
            f"patience to be {figure(self._goal.max_wait)} s, and gives no reasons.",
        )
