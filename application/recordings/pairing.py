"""Which deployment or application runs which group: their series don't name one."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from aepo.application.diagnostics import Diagnostic
from aepo.application.recordings import codes
from aepo.application.recordings.selection import group_in
from aepo.application.recordings.time_series import SeriesKey

Reported = TypeVar("Reported")


@dataclass(frozen=True)
class Pairing:
    """A group runs in the workload of its own name, unless `workloads` gives it others."""

    workloads: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By group, each as NAME or NAMESPACE/NAME. For each measure, the first that has it counts."""
    chosen: Collection[str] = ()
    """Measures that the user's own mapping picked, so that a lone workload needs no pairing."""

    def names_for(self, group: str) -> list[str]:
        return [*self.workloads.get(group, ()), group]


def bare(workload: str) -> str:
    return workload.rpartition("/")[2]


class Workloads(Generic[Reported]):
    """A source's series that are about pods, by measure, name and namespace."""

    def __init__(self, pairing: Pairing, series: Iterable[tuple[SeriesKey, Reported]]) -> None:
        self._pairing = pairing
        self._held: dict[str, dict[str, dict[str, list[tuple[SeriesKey, Reported]]]]] = {}
        for key, each in series:
            named = self._held.setdefault(key.measure, {}).setdefault(bare(key.workload), {})
            named.setdefault(key.workload, []).append((key, each))

    def of(self, series: Mapping[str, str]) -> tuple[list[Reported], list[Diagnostic]]:
        group = group_in(series)
        found: list[Reported] = []
        doubts: list[Diagnostic] = []
        for measure, named in self._held.items():
            names = [it for it in self._pairing.names_for(group or "") if bare(it) in named]
            if not names and len(named) == 1 and (not group or measure in self._pairing.chosen):
                names = list(named)
            if not names:
                continue
            name, places = names[0], named[bare(names[0])]
            fitting = [it for it in places if "/" not in name or it in (name, bare(name))]
            if len(fitting) > 1:
                own = f"{series.get('namespace')}/{bare(name)}"
                if own not in fitting:
                    doubts = [codes.WHICH_WORKLOAD(group or name, workloads=sorted(fitting)[:5])]
                fitting = [it for it in fitting if it == own]
            for workload in fitting:
                found += [it for key, it in places[workload] if {*key.series} <= series.items()]
        if self._held and not (found or doubts):
            some = sorted({name for named in self._held.values() for name in named})[:5]
            doubts = [codes.NO_WORKLOAD(group or "the group", workloads=some)]
        return found, doubts
