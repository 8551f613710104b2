"""Signs that a mapping gives the rail the wrong numbers."""

from dataclasses import dataclass

import numpy as np

from aepo.application.arrays import Floats
from aepo.application.rail.lag_model import LAG, RISK
from aepo.application.recordings.readings.site_units import SiteUnits
from aepo.domain.environments.rail.priced import PRICED_RULES

_CRASH_LAG = PRICED_RULES.queue.crash_lag
_OUT_OF_SCALE = 10 * _CRASH_LAG


@dataclass
class MappingEvidence:
    """What the readings so far say about their mapping."""

    rows: int = 0
    lags: int = 0
    lags_over: int = 0
    top_lag: float = 0.0
    top_risk: float = 0.0

    def add(self, values: Floats) -> None:
        self.rows += len(values)
        self.lags += int((~np.isnan(values[:, LAG])).sum())
        self.lags_over += int((values[:, LAG] > _CRASH_LAG).sum())
        self.top_lag = np.fmax.reduce(values[:, LAG], initial=self.top_lag)
        self.top_risk = np.fmax.reduce(values[:, RISK], initial=self.top_risk)

    def doubts(self, units: SiteUnits, fewest_rows: int) -> dict[str, str]:
        """By signal. What is usual isn't judged from fewer than `fewest_rows`."""
        doubts, lag, enough = {}, units.of("kafka_lag"), self.rows >= fewest_rows
        if enough and 0 < self.top_risk <= 1:
            # A probability read as a score would have every payment approved.
            doubts["risk_score"] = (
                "risk_score never passes 1 of 100: if it is a probability, map it with"
                ' unit = "fraction"'
            )
        mostly_over = enough and self.lags_over > self.lags / 2
        if not lag.scale_given and (mostly_over or self.top_lag > _OUT_OF_SCALE):
            doubts["kafka_lag"] = (
                f"The lag's scale was never set, so any lag over {lag.words(_CRASH_LAG)} counts as"
                f" a crash, and yours reaches {lag.words(self.top_lag)}: set critical, under"
                " [signals.kafka_lag] in the mapping, to the lag at which your system is down"
            )
        elif mostly_over:
            doubts["kafka_lag"] = (
                f"Most readings are over the crash line of {lag.words(_CRASH_LAG)}: check the"
                " mapping's critical lag"
            )
        return doubts
