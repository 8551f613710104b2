"""What a fit found."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from aepo.application.diagnostics import (
    Diagnostic,
    documented,
)
from aepo.application.pipeline.findings import findings
from aepo.application.pipeline.fitted_site import UNITS, FittedSite, labels
from aepo.application.pipeline.groups import left_out_in_words, of_all_groups
from aepo.application.recordings.history import History


@dataclass(frozen=True)
class GroupFit:
    histories: Sequence[History]
    site: FittedSite

    @property
    def title(self) -> str:
        names = ", ".join(dict.fromkeys(history.name for history in self.histories))
        return f"{names} ({labels(self.site.series)})" if self.site.series else names

    @property
    def findings(self) -> Sequence[str]:
        return findings(self.site)

    @property
    def repairs(self) -> list[Diagnostic]:
        """What was repaired, left out or assumed in reading the recordings."""
        several = len(self.histories) > 1
        return [
            each.about(history.name).under(history.name if several else "")
            for history in self.histories
            for each in history.diagnostics
        ]

    @property
    def blind_spots(self) -> list[Diagnostic]:
        return [each.about(self.title) for each in self.site.diagnostics]

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return [*self.blind_spots, *self.repairs]

    def document(self) -> dict[str, Any]:
        site = self.site
        return {
            "series": dict(site.series),
            "recordings": [history.name for history in self.histories],
            "partitions": site.partitions,
            "protocol": site.protocol,
            "speed_from": site.speed_from,
            "settings": {
                name: {"value": value, "source": str(source)}
                for name, (value, source) in site.settings.items()
            },
            "findings": list(self.findings),
            "numbers": {
                name: {
                    "value": estimate.value,
                    "unit": UNITS[name],
                    "interval": [estimate.low, estimate.high],
                    "source": str(estimate.source),
                }
                for name, estimate in site.estimates.items()
            },
            "held_out": site.held_out and asdict(site.held_out),
            **documented(self.diagnostics),
        }


@dataclass(frozen=True)
class FitResult:
    groups: tuple[GroupFit, ...]
    left_out: tuple[Diagnostic, ...]
    """Why some of the groups have no site."""

    @property
    def sites(self) -> list[FittedSite]:
        return [group.site for group in self.groups]

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        return of_all_groups([(it.title, it.diagnostics) for it in self.groups], self.left_out)

    def document(self) -> dict[str, Any]:
        """For JSON."""
        return {
            "sites": [it.document() for it in self.groups],
            "left_out": left_out_in_words(self.left_out),
            **documented(self.diagnostics),
        }
