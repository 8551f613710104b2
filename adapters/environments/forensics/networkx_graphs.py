"""The graphs port.

Most analyses read a few dozen payments, on which building NetworkX's graph costs more than the
search. So those searches are made here, with the same answers to the last bit.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from aepo.domain.environments.forensics.ports import Edge

_FEW_EDGES = 120


def _from_lowest(cycle: list[int]) -> list[int]:
    start = cycle.index(min(cycle))
    return cycle[start:] + cycle[:start]


def _successors(edges: Sequence[Edge]) -> dict[int, list[int]]:
    onward: dict[int, list[int]] = {node: [] for edge in edges for node in edge}
    for start, end in edges:
        onward[start].append(end)
    return onward


def _add_paths_from(source: int, onward: Mapping[int, list[int]], scores: list[float]) -> None:
    """One round of Brandes's algorithm: each node's share of the shortest paths from `source`."""
    depth, paths, through = [0] * len(scores), [0.0] * len(scores), [0.0] * len(scores)
    reached, depth[source], paths[source] = [source], 1, 1.0
    before: dict[int, list[int]] = {}
    for node in reached:
        deeper = depth[node] + 1
        for other in onward[node]:
            if not depth[other]:
                reached.append(other)
                depth[other], paths[other], before[other] = deeper, paths[node], [node]
            elif depth[other] == deeper:
                paths[other] += paths[node]
                before[other].append(node)
    for node in reached[:0:-1]:
        each_path = (1 + through[node]) / paths[node]
        for other in before[node]:
            through[other] += paths[other] * each_path
        scores[node] += through[node]


def _cycles_in(onward: Mapping[int, list[int]], longest: int) -> Iterator[list[int]]:
    paths = [[node] for node in onward if onward[node]]
    while paths:
        path = paths.pop()
        for node in onward[path[-1]]:
            if node == path[0]:
                yield path
            elif node > path[0] and onward[node] and len(path) < longest and node not in path:
                paths.append([*path, node])


class NetworkxGraphs:
    def betweenness(self, edges: Sequence[Edge]) -> Mapping[int, float]:
        onward = _successors(edges)
        scores = [0.0] * (max(onward, default=0) + 1)
        for source in filter(onward.get, onward):
            _add_paths_from(source, onward, scores)
        scale = 1 / max(1, (len(onward) - 1) * (len(onward) - 2))
        return {node: scores[node] * scale for node in onward}

    def cycles(self, edges: Sequence[Edge], longest: int, most: int) -> Sequence[Sequence[int]]:
        if len(edges) <= _FEW_EDGES:
            found = list(islice(_cycles_in(_successors(edges), longest), most))
            # Which ones are left out of too many depends on NetworkX's order.
            if len(found) < most:
                return sorted(found)
        import networkx

        cycles = networkx.simple_cycles(networkx.DiGraph(edges), length_bound=longest)
        return sorted(map(_from_lowest, islice(cycles, most)))
