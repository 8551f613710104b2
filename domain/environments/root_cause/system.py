"""Four components, how faults spread among them, and how repairs work. No luck is involved."""

from enum import IntEnum, StrEnum
from functools import cache, lru_cache
from typing import NamedTuple

REPAIR_STEPS = 2
DECAY_EVERY = 5


class Component(StrEnum):
    """In a ring: each one's failure hurts the next."""

    DATABASE = "database"
    API = "api"
    QUEUE = "queue"
    CACHE = "cache"


COMPONENTS = tuple(Component)


class Status(IntEnum):
    HEALTHY = 0
    DEGRADED = 1
    DOWN = 2


_ALL_DOWN = Status.DOWN * len(COMPONENTS)


class Verb(StrEnum):
    INSPECT = "inspect"
    REPAIR_DATABASE = "repair_database"
    SCALE_UP = "scale_up"
    RESTART_SERVICE = "restart_service"
    CLEAR_CACHE = "clear_cache"
    NO_OP = "no_op"
    DIAGNOSE = "diagnose"


class Move(NamedTuple):
    verb: Verb
    target: Component | None = None
    claim: frozenset[Component] = frozenset()


WAIT = Move(Verb.NO_OP)
REPAIR_DATABASE = Move(Verb.REPAIR_DATABASE, Component.DATABASE)
CLEAR_CACHE = Move(Verb.CLEAR_CACHE, Component.CACHE)
MOVES = (
    *(Move(Verb.INSPECT, each) for each in COMPONENTS),
    REPAIR_DATABASE,
    *(Move(Verb.SCALE_UP, each) for each in COMPONENTS),
    *(Move(Verb.RESTART_SERVICE, each) for each in COMPONENTS),
    CLEAR_CACHE,
    WAIT,
)


class Cascade(NamedTuple):
    reach: tuple[Status, ...]
    """What a root cause does to the next component, the one after, and so on."""
    self_healing: bool = False


class Part(NamedTuple):
    status: Status = Status.HEALTHY
    faulty: bool = False
    """Whether it is a root cause that has not been cured."""
    steps_to_restore: int = 0
    curing: bool = False


System = tuple[Part, ...]


def downstream(component: Component, hops: int = 1) -> Component:
    return COMPONENTS[(COMPONENTS.index(component) + hops) % len(COMPONENTS)]


@cache
def health(system: System) -> float:
    return 1.0 - sum([part.status for part in system]) / _ALL_DOWN


@cache
def restoring(system: System) -> tuple[Component, ...]:
    return tuple(c for c, part in zip(COMPONENTS, system, strict=True) if part.steps_to_restore)


@cache
def broken_by(roots: frozenset[Component], cascade: Cascade) -> System:
    parts = (Part(Status.DOWN, faulty=True) if each in roots else Part() for each in COMPONENTS)
    return _spread(tuple(parts), cascade)


def _treated(part: Part, move: Move) -> Part:
    if move.verb in (Verb.REPAIR_DATABASE, Verb.RESTART_SERVICE):
        # A restart revives a database that was knocked over, but not one that is itself at fault.
        cures = move.verb is Verb.REPAIR_DATABASE or move.target is not Component.DATABASE
        return Part(Status.DOWN, part.faulty, REPAIR_STEPS, cures)
    if move.verb is Verb.CLEAR_CACHE and part.status is Status.DOWN:
        return Part()
    if move.verb is Verb.SCALE_UP and part.status is Status.DEGRADED:
        return Part()
    return part


def _spread(system: System, cascade: Cascade) -> System:
    parts = list(system)
    for place, root in enumerate(system):
        for hops, harm in enumerate(cascade.reach if root.faulty else (), 1):
            victim = (place + hops) % len(parts)
            if parts[victim].status < harm:
                parts[victim] = Part(harm)
    return tuple(parts)


def _restored(part: Part) -> Part:
    if part.steps_to_restore > 1:
        return part._replace(steps_to_restore=part.steps_to_restore - 1)
    if part.steps_to_restore == 0:
        return part
    return Part(Status.DOWN, faulty=True) if part.faulty and not part.curing else Part()


def _degraded_become(system: System, status: Status) -> System:
    return tuple(Part(status) if part.status is Status.DEGRADED else part for part in system)


def advance(system: System, move: Move, step: int, cascade: Cascade) -> System:
    """The action, then the cascade, then decay, then repairs that finish. Steps count from 1."""
    return _advanced(system, move, step % DECAY_EVERY == 0, cascade)


# Play keeps coming back to the same few systems.
@lru_cache(maxsize=2**14)
def _advanced(system: System, move: Move, decays: bool, cascade: Cascade) -> System:
    system = tuple(
        _treated(part, move) if component is move.target else part
        for component, part in zip(COMPONENTS, system, strict=True)
    )
    system = _spread(system, cascade)
    if decays and any(part.faulty for part in system):
        system = _degraded_become(system, Status.DOWN)
    system = tuple(map(_restored, system))
    if cascade.self_healing and not any(part.faulty for part in system):
        return _degraded_become(system, Status.HEALTHY)
    return system


def is_needless(system: System, move: Move) -> bool:
    """Whether it is a repair of something healthy."""
    if move.verb is Verb.INSPECT or move.target is None:
        return False
    return system[COMPONENTS.index(move.target)].status is Status.HEALTHY


def newly_identified(system: System, move: Move) -> frozenset[Component]:
    """A root cause counts as identified if it is inspected before its repair begins."""
    if move.verb is Verb.INSPECT and move.target:
        part = system[COMPONENTS.index(move.target)]
        if part.faulty and not part.curing:
            return frozenset([move.target])
    return frozenset()
