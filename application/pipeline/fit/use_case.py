"""Fits a site to each group of some recordings."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from aepo.application.diagnostics import Code
from aepo.application.pipeline.fit.results import FitResult, GroupFit
from aepo.application.pipeline.fit.site_fit import FitOverrides, by_series, fit
from aepo.application.pipeline.groups import fingerprint, for_each_group
from aepo.application.pipeline.pacing import PacedSimulator
from aepo.application.pipeline.ports import UNATTENDED, Memory, Progress
from aepo.application.pipeline.simulation import Simulator
from aepo.application.recordings.history import History

PARTITIONS_ASSUMED = Code(
    "partitions-assumed",
    "The recording doesn't show the topic's partitions, so they were taken to be {partitions:,},"
    " the most consumers that it had. More consumers than that gain nothing here."
    " Give {--partitions}.",
    control="partitions",
)


@dataclass(frozen=True)
class FitRequest:
    recordings: Sequence[History]
    """Those of one group are fitted together."""
    overrides: FitOverrides = field(default_factory=FitOverrides)
    assume_partitions: bool = False
    """Where nothing tells them, take as many as the most consumers recorded, and don't refuse."""


@dataclass(frozen=True)
class Fit:
    simulator: Simulator

    def __call__(
        self, request: FitRequest, progress: Progress = UNATTENDED, memory: Memory = UNATTENDED
    ) -> FitResult:
        """A group that can't be fitted, such as an idle one, is left out, unless none can."""
        groups = by_series(request.recordings)
        simulator = PacedSimulator(self.simulator, progress.pause)

        def fitted(place: int) -> GroupFit:
            def advance(share: float) -> None:
                progress.progress("Fitting", (place + share) / len(groups))

            histories, overrides = groups[place], request.overrides
            assumed = _partitions_to_assume(histories, request)
            if assumed:
                overrides = replace(overrides, partitions=assumed)
            site = memory.remembered(
                ("site", *map(fingerprint, histories), overrides),
                lambda: fit(histories, overrides, simulator, progress=advance),
            )
            if assumed:
                doubt = PARTITIONS_ASSUMED(partitions=assumed)
                site = replace(site, diagnostics=(doubt, *site.diagnostics))
            return GroupFit(histories, site)

        return FitResult(*for_each_group([it[0] for it in groups], "fitted", fitted))


def _partitions_to_assume(histories: Sequence[History], request: FitRequest) -> int | None:
    """The fewest that keep every consumer busy. More would credit a runbook with unseen room."""
    known = request.overrides.partitions or any(it.partitions for it in histories)
    if known or not request.assume_partitions:
        return None
    return max(1, *(round(np.nan_to_num(it.consumers).max()) for it in histories))
