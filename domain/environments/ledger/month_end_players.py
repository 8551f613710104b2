"""A runbook for month end, and a player that keeps every order that could still be the one."""

from abc import ABC, abstractmethod
from collections import Counter
from functools import cache
from itertools import permutations

from aepo.domain.environments.ledger.month_end import KINDS, batch_and_kind
from aepo.domain.environments.ledger.repair import Operation, Repair
from aepo.domain.environments.ledger.task import Audit

Batches = dict[int, frozenset[int]]
"""The kinds that are still faulty in each batch."""


class _Learner(ABC):
    """Reverts each fix that does damage, and learns from every fix."""

    def __init__(self) -> None:
        self._tried: tuple[int, frozenset[int], int] | None = None

    @abstractmethod
    def choose(self, batches: Batches) -> tuple[int, int]:
        """The batch and the kind to fix."""

    @abstractmethod
    def learn(self, kind: int, among: frozenset[int], *, safe: bool) -> None: ...

    def __call__(self, audit: Audit) -> Repair:
        if self._tried:
            (kind, among, errors), self._tried = self._tried, None
            self.learn(kind, among, safe=audit.num_errors < errors)
            if audit.num_errors >= errors:
                return Repair(Operation.REVERT)
        batches: Batches = {}
        for batch, kind in (batch_and_kind(each.entry_id) for each in audit.suspects):
            batches[batch] = batches.get(batch, frozenset()) | {kind}
        batch, kind = self.choose(batches)
        self._tried = kind, batches[batch], audit.num_errors
        return Repair(Operation.FIX, batch * len(KINDS) + kind)


class MonthEndRunbook(_Learner):
    """Finishes one batch at a time. It notes which kinds were safe to fix before which, and tries
    first the kind that no other is known to precede and that has done damage least often."""

    def __init__(self) -> None:
        super().__init__()
        self._precedes: set[tuple[int, int]] = set()
        self._failed: set[tuple[int, frozenset[int]]] = set()
        self._record: Counter[int] = Counter()

    def choose(self, batches: Batches) -> tuple[int, int]:
        batch = min(batches, key=lambda each: len(batches[each]))
        among = batches[batch]

        def doubt(kind: int) -> tuple[bool, bool, int]:
            waits = any((other, kind) in self._precedes for other in among - {kind})
            return (kind, among) in self._failed, waits, -self._record[kind]

        return batch, min(sorted(among), key=doubt)

    def learn(self, kind: int, among: frozenset[int], *, safe: bool) -> None:
        if safe:
            self._precedes.update((kind, other) for other in among)
            self._record[kind] += len(among) - 1
        else:
            self._failed.add((kind, among))
            self._record[kind] -= 1


class Forgetful(MonthEndRunbook):
    """Never repeats a mistake within a batch, but carries nothing from one batch to the next."""

    def learn(self, kind: int, among: frozenset[int], *, safe: bool) -> None:
        self._failed = set() if safe else self._failed | {(kind, among)}


@cache
def _orders_with(first: int, second: int) -> int:
    """A set of orders, as one bit for each permutation of the kinds."""
    bits = (each.index(first) <= each.index(second) for each in permutations(range(len(KINDS))))
    return int("".join("01"[bit] for bit in bits), 2)


@cache
def _orders_led_by(kind: int, among: frozenset[int]) -> int:
    orders = -1
    for other in among:
        orders &= _orders_with(kind, other)
    return orders


class MonthEndBayesian(_Learner):
    """Makes whichever fix, in any batch, is safe under the most orders that are still possible."""

    def __init__(self) -> None:
        super().__init__()
        self._possible = _orders_with(0, 0)

    def choose(self, batches: Batches) -> tuple[int, int]:
        def safety(fix: tuple[int, int]) -> int:
            return (self._possible & _orders_led_by(fix[1], batches[fix[0]])).bit_count()

        return max(
            ((b, kind) for b, kinds in batches.items() for kind in sorted(kinds)), key=safety
        )

    def learn(self, kind: int, among: frozenset[int], *, safe: bool) -> None:
        led = _orders_led_by(kind, among)
        self._possible &= led if safe else ~led
