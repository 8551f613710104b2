"""The port through which live advice plays a site's rules."""

from collections.abc import Callable
from typing import Protocol

from aepo.application.arrays import Floats
from aepo.domain.pipeline.following import Followed, Interval
from aepo.domain.pipeline.scaling.planner import Limits, Plan
from aepo.domain.pipeline.scaling.projection import Projection, Situation
from aepo.domain.pipeline.site import Site


class Model(Protocol):
    """The domain's functions of these names, for one site. `queues` has one cell a partition."""

    @property
    def site(self) -> Site: ...

    def follow(self, past: Interval, queues: Floats) -> tuple[Followed, Floats]: ...

    def project(
        self, now: Situation, queues: Floats, size: int, seconds: int, limit: float
    ) -> Projection: ...

    def plan(self, now: Situation, queues: Floats, limits: Limits) -> Plan: ...


ModelOf = Callable[[Site], Model]
