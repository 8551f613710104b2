"""Replaces what a site only assumed with what the recording under test shows."""

from aepo.application.pipeline import settings as keys
from aepo.application.pipeline.fitted_site import FittedSite, Origin
from aepo.application.pipeline.pods import members_per_pod
from aepo.application.pipeline.settings import SETTINGS, Value
from aepo.application.pipeline.shown.batches import batch_settings
from aepo.application.pipeline.shown.leaving import leaving_settings
from aepo.application.pipeline.timeline import Timeline
from aepo.application.recordings.history import History


def with_what_is_shown(site: FittedSite, history: History) -> FittedSite:
    def is_open(name: str) -> bool:
        """An edit may have left the word `assumed` beside its value."""
        return site.assumes(name) and site.setting(name) == SETTINGS[name].default

    timeline, shown = Timeline(history), dict[str, Value]()
    if members := members_per_pod(history):
        shown[keys.MEMBERS_PER_POD] = members
    if is_open(keys.STATIC) and timeline.has_sizes:
        leaving = leaving_settings([timeline])
        shown |= leaving if leaving.get(keys.STATIC) else {}
    if site.setting(keys.CLIENT) == "java" and all(
        map(is_open, (keys.FETCH_BYTES, keys.MESSAGE_BYTES))
    ):
        shown |= batch_settings([timeline])
    shown.pop(keys.BATCH, None)  # The speed was fitted with the batch, and depends on it.
    return site.with_settings(
        {name: it for name, it in shown.items() if is_open(name)}, Origin.FITTED
    )
