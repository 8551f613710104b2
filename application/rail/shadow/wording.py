"""The rail's numbers in a site's own units."""

from aepo.application.recordings.readings.site_units import SiteUnit, SiteUnits


def unit_of(signal: str, units: SiteUnits) -> SiteUnit:
    """A latency that is read as it stands is in milliseconds."""
    unit = units.of(signal)
    is_plain_latency = signal in ("api_latency", "rolling_p99") and unit[:2] == (1, "")
    return unit._replace(name="ms") if is_plain_latency else unit
