"""What the rules borrow from libraries. Both are pure: the same question, the same answer."""

from collections.abc import Mapping, Sequence
from typing import Protocol

Edge = tuple[int, int]


class Names(Protocol):
    def person(self, number: int) -> str: ...
    def company(self, number: int) -> str: ...


class Graphs(Protocol):
    def betweenness(self, edges: Sequence[Edge]) -> Mapping[int, float]: ...

    def cycles(self, edges: Sequence[Edge], longest: int, most: int) -> Sequence[Sequence[int]]:
        """Up to `most` simple cycles of at most `longest` nodes, each from its lowest node."""
