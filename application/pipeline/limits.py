"""How long a message may wait in each group."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from aepo.application.recordings.selection import GroupSelection, group_in


@dataclass(frozen=True)
class WaitLimits:
    otherwise: float
    """Seconds, for a group that no pattern fits."""
    by_pattern: Sequence[tuple[GroupSelection, float]] = ()
    """The first that fits counts."""

    def of(self, series: Mapping[str, str]) -> float:
        """A pattern is for the group's name. Where no label holds that, any label may fit."""
        group = group_in(series)
        names = list(series.values()) if group is None else [group]
        return next(
            (wait for groups, wait in self.by_pattern if groups.takes(names)), self.otherwise
        )
