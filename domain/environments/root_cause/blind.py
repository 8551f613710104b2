"""Fixed orders of moves that try to repair the system without reading anything."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import chain, cycle

from aepo.domain.environments.core.task import AnyTask
from aepo.domain.environments.root_cause.system import (
    COMPONENTS,
    MOVES,
    REPAIR_DATABASE,
    WAIT,
    Move,
    Verb,
)

_RESTARTS = tuple(Move(Verb.RESTART_SERVICE, each) for each in COMPONENTS)
_SWEEP = (REPAIR_DATABASE, *_RESTARTS[1:], WAIT)
_INSPECTIONS = tuple(Move(Verb.INSPECT, each) for each in COMPONENTS)


@dataclass(frozen=True)
class InTurn:
    """Plays `first` once and then `moves` over and over, unless the task has its own order."""

    moves: tuple[Move, ...]
    first: tuple[Move, ...] = ()
    by_task: Mapping[str, tuple[int, ...]] = field(default_factory=dict)

    def __call__(self, task: AnyTask) -> Callable[[object], Move]:
        own = [MOVES[number] for number in self.by_task.get(task.name, ())]
        script = chain(self.first, cycle(own or self.moves))
        return lambda _seen: next(script)


RESTART_EVERYTHING = InTurn((*_RESTARTS, WAIT))
REPAIR_EVERYTHING = InTurn(_SWEEP)
INSPECT_AND_REPAIR_EVERYTHING = InTurn(_SWEEP, _INSPECTIONS)
# By Gymnasium's numbers, the best fixed orders that a beam search over the rules came to.
TUNED_ORDER = InTurn(
    _SWEEP,
    by_task={
        "easy": (0, 4, 3, 13, 2, 11, 13, 1, 10, 11, 14),
        "hard": (2, 11, 9, 13, 6, 1, 10, 11, 13, 0, 4, 10, 11, 14),
        "multi-root": (0, 2, 1, 4, 10, 11, 3, 13, 4, 14),
    },
)
