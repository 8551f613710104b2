"""A site's numbers as a person reads them."""

from aepo.application.pipeline.fitted_site import MEANINGS, UNITS, Estimate, FittedSite
from aepo.application.words import figure


def _number(name: str, estimate: Estimate) -> dict[str, str]:
    unit, size = ("s" if UNITS[name] == "s" else ""), 1.0
    if unit == "s" and 0 < estimate.high < 0.5:
        unit, size = "ms", 1e-3
    value, low, high = (figure(it / size) for it in (estimate.value, estimate.low, estimate.high))
    return {
        "name": name,
        "meaning": MEANINGS[name],
        "value": f"{value} {unit}",
        "interval": "-" if low == high else f"{low} to {high}",
        "source": str(estimate.source),
    }


def site_numbers(site: FittedSite) -> list[dict[str, str]]:
    names = (name for name in UNITS if name != "skew" or site.shares is None)
    return [_number(name, site.estimates[name]) for name in names]
