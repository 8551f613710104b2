"""Fix, revert and skip, and the damage that a premature fix does."""

from enum import StrEnum
from typing import NamedTuple

from aepo.domain.environments.ledger.books import Books, Suspect, misstated
from aepo.domain.errors import InvalidInputError


class Operation(StrEnum):
    FIX = "fix"
    REVERT = "revert"
    SKIP = "skip"


COSTS = {Operation.FIX: 10, Operation.REVERT: 5, Operation.SKIP: 0}


class Repair(NamedTuple):
    """Without an entry, it acts on the current suspect."""

    operation: Operation
    entry_id: int | None = None


class Damage(NamedTuple):
    due: int
    suspect: Suspect


class Fix(NamedTuple):
    before: Suspect
    harmed: tuple[int, ...]


class Workbench(NamedTuple):
    """The first suspect is the current one. Every other entry is posted as its source has it."""

    books: Books
    suspects: tuple[Suspect, ...]
    fewest_errors: int
    pending: tuple[Damage, ...] = ()
    fixes: tuple[Fix, ...] = ()
    step: int = 0
    cost: int = 0
    overcorrections: int = 0
    ending: str | None = None

    @property
    def errors(self) -> int:
        """Damage that has not surfaced yet is damage all the same."""
        return len(self.suspects) + len(self.pending)


def _place(bench: Workbench, entry_id: int | None) -> int:
    for place, suspect in enumerate(bench.suspects):
        if entry_id in (None, suspect.entry_id):
            return place
    raise InvalidInputError(
        "no entry is suspect" if entry_id is None else f"entry_id: {entry_id} is not suspect"
    )


def _fix(bench: Workbench, entry_id: int | None) -> Workbench:
    place, suspects = _place(bench, entry_id), bench.suspects
    fixed, others = suspects[place], suspects[place + 1 :] + suspects[:place]
    damage: tuple[Damage, ...] = ()
    dependency = bench.books.dependencies.get(fixed.entry_id)
    if dependency and any(each.entry_id == dependency.prerequisite for each in others):
        due, entries = bench.step + 1 + dependency.delay, bench.books.entries
        damage = tuple(
            Damage(due, misstated(entries[each], dependency.slip)) for each in dependency.dependants
        )
    return bench._replace(
        suspects=others,
        pending=bench.pending + damage,
        fixes=(*bench.fixes, Fix(fixed, tuple(each.suspect.entry_id for each in damage))),
        overcorrections=bench.overcorrections + bool(damage),
    )


def _revert(bench: Workbench) -> Workbench:
    if not bench.fixes:
        raise InvalidInputError("there is no fix to revert")
    before, harmed = bench.fixes[-1]
    return bench._replace(
        suspects=(before, *(each for each in bench.suspects if each.entry_id not in harmed)),
        pending=tuple(each for each in bench.pending if each.suspect.entry_id not in harmed),
        fixes=bench.fixes[:-1],
    )


def _skip(bench: Workbench, entry_id: int | None) -> Workbench:
    after = 1 if entry_id is None else _place(bench, entry_id) + 1
    return bench._replace(suspects=bench.suspects[after:] + bench.suspects[:after])


def carry_out(bench: Workbench, repair: Repair) -> Workbench:
    if repair.operation is Operation.REVERT:
        return _revert(bench)
    return (_fix if repair.operation is Operation.FIX else _skip)(bench, repair.entry_id)


def surface_damage(bench: Workbench) -> Workbench:
    surfaced = tuple(each.suspect for each in bench.pending if each.due <= bench.step)
    if not surfaced:
        return bench
    pending = tuple(each for each in bench.pending if each.due > bench.step)
    return bench._replace(suspects=bench.suspects + surfaced, pending=pending)
