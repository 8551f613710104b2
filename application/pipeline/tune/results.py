"""What tuning found."""

from dataclasses import asdict, dataclass
from typing import Any

from aepo.application.diagnostics import (
    Diagnostic,
    documented,
)
from aepo.application.pipeline.backtest.keeping import Doubt, Verdict
from aepo.application.pipeline.runbooks import TunableParameter, TunableRunbook
from aepo.application.pipeline.tune.candidate_values import Values
from aepo.application.pipeline.tune.cases import SITES, TRAFFICS
from aepo.application.pipeline.tune.remedies import Remedy


@dataclass(frozen=True, kw_only=True)
class Tried:
    """All but `worst_wait_s` are for the best site and the recorded traffic."""

    values: Values
    mean_consumers: float
    max_wait_s: float
    worst_wait_s: float
    """The longest in any case. Unless `complete`, it is at least this."""
    shed: float
    rescales: int
    complete: bool
    """Whether it was played in every case."""
    sheds_more: bool


@dataclass(frozen=True, kw_only=True)
class Tuning:
    """For one group."""

    limit_s: float
    parameters: tuple[TunableParameter, ...]
    present: Tried
    best: Tried
    """The numbers to write if `met`, and otherwise those that came closest."""
    frontier: tuple[Tried, ...]
    """The cheapest found for other limits, in the order of their cost."""
    tried: tuple[Tried, ...]
    remedies: tuple[Remedy, ...]
    diagnostics: tuple[Diagnostic, ...]
    verdict: Verdict = Verdict.KEEPS
    """What a backtest says of `best`, on the recording where it says the worst."""
    doubt: Doubt | None = None
    """Why nothing was searched, if so."""
    obstacles: tuple[str, ...] = ()
    traffic: float = 1.0

    @property
    def met(self) -> bool:
        return self.verdict is Verdict.KEEPS and self.best.worst_wait_s <= self.limit_s

    def changes(self, tried: Tried) -> list[tuple[TunableParameter, float]]:
        pairs = zip(self.parameters, tried.values, strict=True)
        return [(parameter, value) for parameter, value in pairs if value != parameter.value]

    def document(self) -> dict[str, Any]:
        """For JSON."""

        def described(tried: Tried) -> dict[str, Any]:
            figures = ("mean_consumers", "max_wait_s", "worst_wait_s", "shed", "rescales")
            changes = [
                {"name": parameter.name, "from": parameter.value, "to": value}
                for parameter, value in self.changes(tried)
            ]
            return {name: round(getattr(tried, name), 2) for name in figures} | {"changes": changes}

        return {
            "met": self.met,
            "limit_s": self.limit_s,
            "verdict": self.verdict.value,
            "present": described(self.present),
            "tuned": described(self.best) if self.met else None,
            "closest": None if self.met else described(self.best),
            "frontier": [described(each) for each in self.frontier],
            "remedies": [asdict(remedy) for remedy in self.remedies],
            "settings_tried": len(self.tried),
            "sites": SITES,
            "traffics": sorted(self.traffic * it for it in TRAFFICS),
            **documented(self.diagnostics),
        }


@dataclass(frozen=True)
class TuneResult:
    runbook: TunableRunbook
    groups: tuple[Tuning, ...]
    """Of the groups that the runbook sizes. Both of today's formats size exactly one."""

    @property
    def met(self) -> bool:
        return all(group.met for group in self.groups)

    @property
    def text(self) -> str | None:
        """The runbook with its new numbers, if the limit was met."""
        return self.runbook.rewritten(self.groups[0].best.values) if self.met else None

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        return tuple(each for group in self.groups for each in group.diagnostics)

    def document(self) -> dict[str, Any]:
        """For JSON."""
        (group,) = self.groups
        return group.document()
