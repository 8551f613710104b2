"""What the operator did, and what is assumed where nobody wrote that down."""

import numpy as np

from aepo.application.arrays import Floats, Ints
from aepo.application.rail.lag_model import RISK
from aepo.application.recordings.readings.ports import UNKNOWN
from aepo.domain.environments.rail import decisions
from aepo.domain.environments.rail.heuristic import REJECT_ABOVE_RISK

# It puts the least work on the queue, so no policy is credited with relief that it didn't earn.
_HANDS_OFF = decisions.Decision(
    decisions.APPROVE,
    decisions.SKIP_VERIFY,
    decisions.NORMAL,
    decisions.FAIL_FAST,
    decisions.STANDARD_SYNC,
    decisions.BALANCED,
)


def logged_or_default(logged: Ints, signals: Floats) -> Ints:
    assumed = np.tile(np.array(_HANDS_OFF, np.int64), (len(logged), 1))
    assumed[signals[:, RISK] > REJECT_ABOVE_RISK, 0] = decisions.REJECT
    return np.where(logged == UNKNOWN, assumed, logged)
