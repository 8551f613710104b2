"""How far a fitted site can be relied on, in one diagnostic."""

from aepo.application.diagnostics import Code, Diagnostic, Severity
from aepo.application.pipeline.fitted_site import FittedSite

_UNSEEN = "on rows that it wasn't fitted to"
_ERROR = _UNSEEN + ", its error was {error_share:.0%} of that of guessing no change."
SPEED_UNSEEN = Code(
    "speed-unseen", "The group always kept up, so the fit can't tell how fast it could go."
)
UNTESTED = Code("site-untested", "This site has not been tested " + _UNSEEN + ".")
UNRELIABLE = Code(
    "site-unreliable",
    "Don't rely on the model: " + _UNSEEN + ", it did no better than a guess.",
    Severity.ERROR,
)
FITS_ROUGHLY = Code("site-fits-roughly", "The model fits only roughly: " + _ERROR)
FITS = Code("site-fits", "The model fits: " + _ERROR, Severity.INFO)
_CLEARLY_SMALLER = 0.75


def trust(site: FittedSite) -> Diagnostic:
    held = site.held_out
    if site.speed_is_lower_bound:
        return SPEED_UNSEEN()
    if held is None or not held.no_change_error:
        return UNTESTED()
    share = max(held.error / held.no_change_error, 0.01)
    if share >= 1:
        return UNRELIABLE()
    return FITS_ROUGHLY(error_share=share) if share > _CLEARLY_SMALLER else FITS(error_share=share)
