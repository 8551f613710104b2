"""The jobs on a recording, as a front end is handed them."""

from typing import NamedTuple

from aepo.application.pipeline.backtest.use_case import Backtest
from aepo.application.pipeline.fit.use_case import Fit
from aepo.application.pipeline.scan.use_case import Scan
from aepo.application.pipeline.tune.alerts import TuneAlerts
from aepo.application.pipeline.tune.use_case import Tune


class UseCases(NamedTuple):
    fit: Fit
    backtest: Backtest
    tune: Tune
    tune_alerts: TuneAlerts
    scan: Scan
