"""What a backtest is asked."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field

from aepo.application.pipeline.alerts.rules import AlertRules
from aepo.application.pipeline.backtest.policy_backtest import NamedPolicy
from aepo.application.pipeline.backtest.rows import POINTS
from aepo.application.pipeline.fit.site_fit import FitOverrides
from aepo.application.pipeline.fitted_site import FittedSite
from aepo.application.pipeline.paging import only_pages
from aepo.application.pipeline.runbooks import NamedRunbook
from aepo.application.recordings.history import History


@dataclass(frozen=True)
class BacktestRequest:
    recordings: Sequence[History]
    runbooks: Sequence[NamedRunbook | NamedPolicy] = ()
    _: KW_ONLY
    alerts: AlertRules | None = None
    """They are played on what was recorded, and under each runbook."""
    sites: Sequence[FittedSite] | None = None
    """Without them, the recordings are fitted first, with `overrides`."""
    overrides: FitOverrides = field(default_factory=FitOverrides)
    traffic: float = 1.0
    """It applies to the runbooks alone."""
    start_consumers: int | None = None
    max_wait: float | None = None
    infer_slowdowns: bool = True
    """Whether a backlog that the site can't explain is put down to a slower downstream call."""
    points: int = POINTS
    """The most in a row's series. No figure depends on it."""
    first_look: bool = False
    """A row that isn't remembered is then one run of the likeliest site, with no intervals."""

    @property
    def needs_no_model(self) -> bool:
        """Whether it asks only what would have paged, so that no site has to be fitted."""
        paging = [isinstance(it, NamedRunbook) and only_pages(it.runbook) for it in self.runbooks]
        return self.sites is None and all(paging) and (bool(paging) or self.alerts is not None)
