"""The recent deploys and settings. Nothing in a change's own words tells a guilty one apart."""

from collections.abc import Sequence
from typing import NamedTuple

from aepo.domain.environments.core.draws import Draws
from aepo.domain.environments.on_call.world.faults import Cause, Fault
from aepo.domain.environments.on_call.world.system import System

STEPS_TO_BITE = 3
"""From the start of a rollout until most pods run the new version."""

_TITLES = (
    "bump dependencies",
    "refactor the payment model",
    "add merchant tier lookup",
    "new currency rounding",
    "tidy up tracing",
    "switch JSON library",
    "validate addresses",
    "cache token lookups",
    "add audit fields",
)
_NOVEL_TITLES = ("base image refresh", "split the handler", "idempotency rework", "schema v9")


class Change(NamedTuple):
    id: str
    step: int
    service: int
    title: str
    deploy: bool = True
    """Otherwise it edited the autoscaler."""


def draw_changes(
    draws: Draws, system: System, faults: Sequence[Fault], decoys: float
) -> tuple[tuple[Change, ...], tuple[Fault, ...]]:
    """With the faults, which now name theirs. `decoys` is the chance of one close to a fault."""
    count, first = len(system.services), min(fault.onset for fault in faults)
    drawn: list[tuple[int, int, Fault | None]] = [
        (first - draws.whole(60, 1400), draws.below(count), None) for _ in range(draws.whole(2, 4))
    ]
    for fault in faults:
        if fault.cause is Cause.BAD_DEPLOY:
            drawn.append((fault.onset - STEPS_TO_BITE, fault.service, fault))
        elif fault.cause is Cause.AUTOSCALER and not draws.chance(decoys):
            drawn.append((fault.onset, fault.service, fault))
        if draws.chance(decoys):
            bitten = fault.victim if fault.cause is Cause.BAD_DEPLOY else fault.service
            # Far enough from a bad deploy on the same service that the graphs tell them apart.
            before = draws.whole(16, 40) if fault.cause is Cause.BAD_DEPLOY else draws.whole(2, 24)
            drawn.append((fault.onset - before, bitten, None))
        if draws.chance(decoys) and fault.cause is not Cause.HUNG_CONSUMER:  # It would cure that.
            drawn.append((fault.onset + draws.whole(6, 10), draws.below(count), None))
    changes, named, number = [], {}, draws.whole(1000, 8000)
    for step, service, behind in sorted(drawn, key=lambda each: each[0]):
        number += draws.whole(1, 9)
        deploy = behind is None or behind.cause is Cause.BAD_DEPLOY
        title = draws.choice(_NOVEL_TITLES if system.novel else _TITLES)
        changes.append(Change(f"chg-{number}", step, service, title, deploy))
        named[behind] = changes[-1].id
    return tuple(changes), tuple(f._replace(name=named.get(f, f.name)) for f in faults)
