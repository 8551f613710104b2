"""Whether a site still fits its pipeline, and where advice leans on what the fit didn't see."""

from math import exp, log

from aepo.application.pipeline.advise.goal import View
from aepo.application.pipeline.advise.learning import ASSUMED_START_DELAY
from aepo.application.pipeline.advise.outlook import Recommendation, Record
from aepo.application.pipeline.advise.tracker import Tracker
from aepo.application.pipeline.fitted_site import FittedSite
from aepo.application.words import figure

# The seconds of backlog that are needed to judge the speed, and that are remembered.
_EVIDENCE_SECONDS, _MEMORY_SECONDS = 60.0, 180.0
# Doubt begins at the first factor, and ends under the second.
_OFF, _BACK = 1.3, 1.15
_LEAST_SCORED_SECONDS = 600.0
# A forecast that misses by fewer seconds of traffic is good, whatever a guess would have done.
_SMALL_MISS_SECONDS = 3.0
_BEYOND = 1.2
_REFIT = "Fit it again on a recent recording."


class Trust:
    def __init__(self, site: FittedSite) -> None:
        self._partitions = site.partitions
        self._seconds = self._log_speed = 0.0
        self._slow = self._beaten = False

    def judge(
        self, view: View, tracker: Tracker, record: Record | None
    ) -> tuple[bool | None, list[str]]:
        """Whether the site fits, or None with no evidence yet; and if not, why."""
        now, said = view.measures, []
        if tracker.showed_speed and view.estimate:
            seconds = min(now.elapsed, now.spacing)
            self._seconds = min(self._seconds + seconds, max(_MEMORY_SECONDS, seconds))
            self._log_speed += (log(tracker.speed) - self._log_speed) * seconds / self._seconds
        tested = self._seconds >= _EVIDENCE_SECONDS
        self._slow = tested and abs(self._log_speed) > log(_BACK if self._slow else _OFF)
        if self._slow:
            said.append(
                f"The site no longer fits: in the latest backlogs, consumers worked at "
                f"{round(exp(self._log_speed), 1):.0%} of the speed that it says. The advice "
                f"allows for that during a backlog. If it wasn't a passing slowdown, fit again."
            )
        if record and record.forecasts * max(now.spacing, 2.0) >= _LEAST_SCORED_SECONDS:
            tested, guess = True, min(record.no_change_error, record.straight_line_error)
            allowed = max(guess, _SMALL_MISS_SECONDS * now.offered.value, now.markers)
            self._beaten = record.error > allowed * (_BACK if self._beaten else _OFF)
            if self._beaten:
                said.append(
                    f"The site no longer fits: a simple guess has lately beaten its forecasts. "
                    f"{_REFIT}"
                )
        if view.partitions != self._partitions:
            said.append(
                f"The site no longer fits: it has {self._partitions} partitions, and the "
                f"pipeline {view.partitions}. {_REFIT}"
            )
        return (False if said else tested or None), said


def leanings(site: FittedSite | None, view: View, advice: Recommendation) -> list[str]:
    """For advice that came from the model."""
    members, said = view.measures.consumers or 0, []
    if advice.consumers == members:
        return []
    if site is None:
        said.append(
            "The advice leans on a site learned from these rows, with even partitions and an "
            f"assumed start delay of {ASSUMED_START_DELAY:g} s. `aepo fit` gives a better one."
        )
        if not view.partitions:
            said.append("The partitions weren't read, and are taken to be --max-consumers.")
        return said
    if advice.consumers > members and site.assumes("start_delay"):
        said.append("The advice leans on the start delay, which was assumed.")
    if (recorded := site.recorded) is None:
        return said
    if recorded.backlogged_consumers is None:
        said.append("The advice leans on a consumer's speed, of which the fit saw a lower bound.")
    if not recorded.consumers[0] <= advice.consumers <= recorded.consumers[1]:
        fewest, most = recorded.consumers
        seen = f"{fewest} to {most}" if fewest < most else f"only {most}"
        said.append(f"The advised size is outside what the fit saw, which was {seen}.")
    if view.measures.offered.value > _BEYOND * recorded.peak_rate:
        said.append(f"Traffic is above the {figure(recorded.peak_rate)} a second that the fit saw.")
    return said
