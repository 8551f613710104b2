"""How far a site's replay of a recording lies from what was recorded."""

import numpy as np

from aepo.application.diagnostics import Code, Severity
from aepo.application.pipeline.trials import Trials

LARGEST_FAIR_ERROR = 0.3
POOR_REPLAY = Code(
    "poor-replay",
    "The site replays this recording poorly: a peak lag of {replayed_peak:figure}, a mean of "
    "{replayed_mean:figure} and a longest wait of {replayed_wait_s:figure} s, against "
    "{recorded_peak:figure}, {recorded_mean:figure} and {recorded_wait_s:figure} s. "
    "Unless you edited it, fit it again with this recording.",
    Severity.ERROR,
)
_LARGEST_ERROR = 1.5
# Rows in step with the commits see at most twice the mean lag.
_MOST_IN_STEP, _FEWEST_MESSAGES = 3.0, 0.5


def replay_error(
    trials: Trials, recorded: tuple[float, float, float], replayed: tuple[float, float, float]
) -> float:
    """From the peak lag, the mean lag and the longest wait. It is a logarithm: 0.1 is about 10%.

    What rows can't resolve is no error: where they fall between commits, or a peak between them.
    """
    timeline, commit_interval = trials.timeline, trials.site.best().commit_interval
    unresolved = timeline.calm_wait
    rate = max(float(timeline.produced.mean()), 1e-9)
    floors = np.array([timeline.peak_rate() * unresolved, rate * unresolved / 2, unresolved])
    floors += (4.0, 2.0, timeline.spacing)
    errors = np.abs(np.log((replayed + floors) / (recorded + floors)))
    wait = 0.0 if timeline.history.wait_is_estimate else errors[2]
    # Where both are calm, too much lag only errs on the safe side.
    if max(recorded[2], replayed[2]) <= unresolved and replayed[1] >= recorded[1]:
        errors[:2] = wait = 0.0
    # A calm group's lag is the messages in hand, so it does show members that are far slower.
    # Not so where transactions leave a lag even at rest: those that are open count too.
    at_rest = timeline.history.lag[1:][np.diff(timeline.history.produced) == 0]
    in_hand = 0.0 if len(at_rest) and at_rest.all() else recorded[1] - timeline.history.lag.min()
    explained = _MOST_IN_STEP * (replayed[1] + rate * commit_interval / 2) + _FEWEST_MESSAGES
    slower = LARGEST_FAIR_ERROR * in_hand / explained if in_hand > explained else 0.0
    return float(min(_LARGEST_ERROR, max(np.sqrt(np.mean(errors[:2] ** 2)), wait, slower)))
