"""Fits a site to each group of some recordings."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from aepo.application.pipeline.fit.results import FitResult, GroupFit
from aepo.application.pipeline.fit.search import Solver
from aepo.application.pipeline.fit.site_fit import FitOverrides, by_series, fit
from aepo.application.pipeline.groups import fingerprint, for_each_group
from aepo.application.pipeline.pacing import PacedSimulator
from aepo.application.pipeline.ports import UNATTENDED, Memory, Progress
from aepo.application.pipeline.simulation import Simulator
from aepo.application.recordings.history import History


@dataclass(frozen=True)
class FitRequest:
    recordings: Sequence[History]
    """Those of one group are fitted together."""
    overrides: FitOverrides = field(default_factory=FitOverrides)


@dataclass(frozen=True)
class Fit:
    simulator: Simulator
    solve: Solver

    def __call__(
        self, request: FitRequest, progress: Progress = UNATTENDED, memory: Memory = UNATTENDED
    ) -> FitResult:
        """A group that can't be fitted, such as an idle one, is left out, unless none can."""
        groups, overrides = by_series(request.recordings), request.overrides
        simulator = PacedSimulator(self.simulator, progress.pause)

        def fitted(place: int) -> GroupFit:
            def advance(share: float) -> None:
                progress.progress("Fitting", (place + share) / len(groups))

            histories = groups[place]
            site = memory.remembered(
                ("site", *map(fingerprint, histories), overrides),
                lambda: fit(histories, overrides, simulator, self.solve, progress=advance),
            )
            return GroupFit(histories, site)

        return FitResult(*for_each_group([it[0] for it in groups], "fitted", fitted))
