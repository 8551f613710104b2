"""Whether a site still fits its pipeline, and where advice leans on what the fit didn't see."""

from collections.abc import Iterator
from math import exp, log

from aepo.application.diagnostics import Code, Diagnostic
from aepo.application.pipeline.advise.goal import View
from aepo.application.pipeline.advise.learning import ASSUMED_START_DELAY
from aepo.application.pipeline.advise.outlook import Recommendation, Record
from aepo.application.pipeline.advise.tracker import Tracker
from aepo.application.pipeline.fitted_site import FittedSite

# The seconds of backlog that are needed to judge the speed, and that are remembered.
_EVIDENCE_SECONDS, _MEMORY_SECONDS = 60.0, 180.0
# Doubt begins at the first factor, and ends under the second.
_OFF, _BACK = 1.3, 1.15
_LEAST_SCORED_SECONDS = 600.0
# A forecast that misses by fewer seconds of traffic is good, whatever a guess would have done.
_SMALL_MISS_SECONDS = 3.0
_BEYOND = 1.2
_STALE, _REFIT = "The site no longer fits: ", " Fit it again on a recent recording."
SPEED_CHANGED = Code(
    "speed-changed",
    _STALE + "in the latest backlogs, consumers worked at {speed:.0%} of the speed that it says. "
    "The advice allows for that during a backlog. If it wasn't a passing slowdown, fit again.",
)
FORECASTS_BEATEN = Code(
    "forecasts-beaten", _STALE + "a simple guess has lately beaten its forecasts." + _REFIT
)
PARTITIONS_CHANGED = Code(
    "partitions-changed", _STALE + "it has {fitted} partitions, and the pipeline {now}." + _REFIT
)
LEARNED_SITE = Code(
    "advice-on-learned-site",
    "The advice leans on a site learned from these rows, with an "
    "assumed start delay of {start_delay_s:g} s. `aepo fit` gives a better one.",
)
PARTITIONS_UNREAD = Code(
    "partitions-unread", "The partitions weren't read, and are taken to be {--max-consumers}."
)
LEANS_ON_START_DELAY = Code(
    "advice-leans-on-start-delay", "The advice leans on the start delay, which was assumed."
)
LEANS_ON_SPEED = Code(
    "advice-leans-on-speed",
    "The advice leans on a consumer's speed, of which the fit saw a lower bound.",
)
OTHER_SIZE = Code(
    "advised-size-beyond-fit",
    "The advised size is outside what the fit saw, which was {fitted:range}.",
)
MORE_TRAFFIC = Code(
    "live-traffic-beyond-fit",
    "Traffic is above the {fitted_rate:figure} a second that the fit saw.",
)


class Trust:
    def __init__(self, site: FittedSite) -> None:
        self._partitions = site.partitions
        self._is_bound = site.speed_is_lower_bound
        self._seconds = self._log_speed = 0.0
        self._slow = self._beaten = False

    def judge(
        self, view: View, tracker: Tracker, record: Record | None
    ) -> tuple[bool | None, list[Diagnostic]]:
        """Whether the site fits, or None with no evidence yet; and if not, why."""
        now, said = view.measures, []
        if tracker.showed_speed and view.estimate and not self._is_bound:
            seconds = min(now.elapsed, now.spacing)
            self._seconds = min(self._seconds + seconds, max(_MEMORY_SECONDS, seconds))
            self._log_speed += (log(tracker.speed) - self._log_speed) * seconds / self._seconds
        tested = self._seconds >= _EVIDENCE_SECONDS
        self._slow = tested and abs(self._log_speed) > log(_BACK if self._slow else _OFF)
        if self._slow:
            said.append(SPEED_CHANGED(speed=round(exp(self._log_speed), 1)))
        if record and record.forecasts * max(now.spacing, 2.0) >= _LEAST_SCORED_SECONDS:
            tested, guess = True, min(record.no_change_error, record.straight_line_error)
            allowed = max(guess, _SMALL_MISS_SECONDS * now.offered.value, view.partitions or 1)
            self._beaten = record.model_error > allowed * (_BACK if self._beaten else _OFF)
            if self._beaten:
                said.append(FORECASTS_BEATEN())
        if view.partitions != self._partitions:
            said.append(PARTITIONS_CHANGED(fitted=self._partitions, now=view.partitions))
        return (False if said else tested or None), said


def leanings(site: FittedSite | None, view: View, advice: Recommendation) -> Iterator[Diagnostic]:
    """For advice that came from the model."""
    members = view.measures.consumers or 0
    if advice.consumers == members:
        return
    if site is None:
        yield LEARNED_SITE(start_delay_s=ASSUMED_START_DELAY)
        if not view.partitions:
            yield PARTITIONS_UNREAD()
        return
    if advice.consumers > members and site.assumes("start_delay"):
        yield LEANS_ON_START_DELAY()
    if (recorded := site.recorded) is None:
        return
    if view.estimate and view.estimate.speed_is_bound:
        yield LEANS_ON_SPEED()
    if not recorded.consumers[0] <= advice.consumers <= recorded.consumers[1]:
        yield OTHER_SIZE(fitted=recorded.consumers)
    if view.measures.offered.value > _BEYOND * recorded.peak_rate:
        yield MORE_TRAFFIC(fitted_rate=recorded.peak_rate)
