"""The fewest steps that earn full marks, by breadth-first search over the real rules."""

from functools import cache
from itertools import count

from aepo.domain.environments.root_cause.system import (
    MOVES,
    Cascade,
    Component,
    System,
    advance,
    broken_by,
    health,
    is_needless,
    newly_identified,
)


@cache
def optimal_steps(roots: frozenset[Component], cascade: Cascade) -> int:
    """For a player who knows the truth, yet must still inspect each root before repairing it."""
    frontier: set[tuple[System, frozenset[Component]]] = {(broken_by(roots, cascade), frozenset())}
    steps = count(1)
    while True:
        step = next(steps)
        frontier = {
            (advance(system, move, step, cascade), identified | newly_identified(system, move))
            for system, identified in frontier
            for move in MOVES
            if not is_needless(system, move)
        }
        if any(identified == roots and health(system) == 1.0 for system, identified in frontier):
            return step
