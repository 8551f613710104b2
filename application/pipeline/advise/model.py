"""The port through which live advice plays a site's rules."""

from collections.abc import Callable
from typing import Protocol

from aepo.application.arrays import Floats
from aepo.domain.pipeline.following import Followed, Interval
from aepo.domain.pipeline.scaling.projection import Projection, Situation, Trial
from aepo.domain.pipeline.site import Site


class Model(Protocol):
    """The domain's functions of these names, for one site. Each array is by partition."""

    @property
    def site(self) -> Site: ...

    def follow(
        self, past: Interval, before: Floats, arrived: Floats, after: Floats
    ) -> tuple[Followed, Floats]: ...

    def project(self, lags: Floats, waits: Floats, now: Situation, trial: Trial) -> Projection: ...


ModelOf = Callable[[Site], Model]
