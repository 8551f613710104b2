"""Turns an environment's numbers and times back into those that the user's own graphs show."""

from collections.abc import Mapping
from datetime import UTC, datetime
from types import MappingProxyType
from typing import NamedTuple
from zoneinfo import ZoneInfo


class SiteUnit(NamedTuple):
    """How a site writes one measure."""

    worth: float = 1.0
    """What one of the site's units is in the environment's."""
    name: str = ""
    scale_given: bool = False
    """Whether the mapping says how large the site is, with `critical` or `scale`."""

    def words(self, value: float) -> str:
        """A value in the environment's units, as a person at the site would write it."""
        raw = value / self.worth
        is_whole = abs(raw) >= 100 or (self.worth <= 1 and not self.name)
        return f"{raw:{',.0f' if is_whole else '.3g'}} {self.name}".rstrip()


class SiteUnits(NamedTuple):
    """A site's units, by measure, and its time zone."""

    by_measure: Mapping[str, SiteUnit] = MappingProxyType({})
    timezone: str | None = None

    def of(self, measure: str) -> SiteUnit:
        return self.by_measure.get(measure, SiteUnit())

    def clock(self, seconds: float, layout: str = "%Y-%m-%d %H:%M:%S %Z") -> str:
        zone = ZoneInfo(self.timezone) if self.timezone else UTC
        return datetime.fromtimestamp(seconds, zone).strftime(layout)
