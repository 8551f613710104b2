"""Fits a site to each pipeline of some recordings."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from aepo.application.pipeline.findings import findings
from aepo.application.pipeline.fit.search import Solver
from aepo.application.pipeline.fit.site_fit import FitOverrides, by_series, fit
from aepo.application.pipeline.fitted_site import UNITS, FittedSite, labels
from aepo.application.pipeline.simulation import Simulator
from aepo.application.recordings.history import History
from aepo.domain.errors import InvalidInputError


@dataclass(frozen=True)
class Fit:
    histories: Sequence[History]
    site: FittedSite

    @property
    def title(self) -> str:
        names = ", ".join(dict.fromkeys(history.name for history in self.histories))
        return f"{names} ({labels(self.site.series)})" if self.site.series else names

    @property
    def findings(self) -> Sequence[str]:
        return findings(self.site)

    @property
    def repairs(self) -> list[str]:
        """What was repaired, left out or assumed in reading the recordings."""
        several = len(self.histories) > 1
        return [
            f"{history.name}: {warning}" if several else warning
            for history in self.histories
            for warning in map(str, history.diagnostics)
        ]

    def document(self) -> dict[str, Any]:
        site = self.site
        return {
            "series": dict(site.series),
            "recordings": [history.name for history in self.histories],
            "partitions": site.partitions,
            "findings": list(self.findings),
            "numbers": {
                name: {
                    "value": estimate.value,
                    "unit": UNITS[name],
                    "interval": [estimate.low, estimate.high],
                    "source": str(estimate.source),
                }
                for name, estimate in site.estimates.items()
            },
            "held_out": site.held_out and asdict(site.held_out),
            "warnings": [*site.warnings, *self.repairs],
        }


@dataclass(frozen=True)
class Fits:
    each: tuple[Fit, ...]
    left_out: tuple[str, ...]
    """Why some of the pipelines have no site."""

    def document(self) -> dict[str, Any]:
        """For JSON."""
        return {"sites": [it.document() for it in self.each], "left_out": list(self.left_out)}


def fit_each(
    histories: Sequence[History],
    given: FitOverrides,
    simulator: Simulator,
    solve: Solver,
    progress: Callable[[float], None] = lambda _share: None,
) -> Fits:
    """A pipeline that can't be fitted, such as an idle one, is left out, unless none can."""
    groups, fits, refusals = by_series(histories), [], []

    def fitted(done: int, group: Sequence[History]) -> FittedSite:
        def advance(share: float) -> None:
            progress((done + share) / len(groups))

        return fit(group, given, simulator, solve, progress=advance)

    for done, group in enumerate(groups):
        try:
            fits.append(Fit(group, fitted(done, group)))
        except InvalidInputError as error:
            if len(groups) == 1:
                raise
            refusals.append(f"{labels(group[0].series)}: {error}")
    if not fits:
        raise InvalidInputError(f"none of {len(groups)} series can be fitted; {refusals[0]}")
    return Fits(tuple(fits), tuple(f"Left out {why}." for why in refusals))
