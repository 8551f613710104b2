"""Says where a result leans on something that the site's recordings didn't show."""

from collections.abc import Iterator

import numpy as np

from aepo.application.arrays import Floats
from aepo.application.diagnostics import Code, Diagnostic, Severity
from aepo.application.pipeline.layout import partitions_of
from aepo.application.pipeline.pods import has_replicas
from aepo.application.pipeline.settings import MEMBERS_PER_POD
from aepo.application.pipeline.simulation import Trace
from aepo.application.pipeline.trials import Trials
from aepo.application.words import counted
from aepo.domain.pipeline.group.membership import Event
from aepo.domain.pipeline.scaling.runbook import Runbook

UNKNOWN_RANGE = Code(
    "unknown-fitted-range",
    "The site doesn't say what it was fitted to, so this may lie far outside that.",
)
LEANS_ON_SPEED = Code(
    "leans-on-speed", "It leans on a consumer's speed, of which the fit saw only a lower bound."
)
LEANS_ON_CROWDING = Code(
    "leans-on-crowding", "It leans on how consumers slow each other, which the fit couldn't see."
)
LEANS_ON_REBALANCE = Code(
    "leans-on-rebalance", "It leans on the cost of a rebalance, which the fit couldn't see."
)
LEANS_ON_START_DELAY = Code(
    "leans-on-start-delay", "It leans on the start delay, which was assumed.", control="start_delay"
)
LARGER_RESCALE = Code(
    "rescale-beyond-fit",
    "It adds {added} consumers at once, and the fit saw at most {fitted} join, "
    "so the rebalance may take longer.",
)
OTHER_SIZES = Code(
    "sizes-beyond-fit", "It runs {consumers:range} consumers; the fit saw {fitted:range}."
)
MORE_TRAFFIC = Code(
    "traffic-beyond-fit",
    "Traffic reaches {peak_rate:figure} a second; the fit saw {fitted_rate:figure}.",
)
SLOWDOWN_INFERRED = Code(
    "slowdown-inferred",
    "For {seconds:figure} s the group consumed about {factor:figure} times slower than the site "
    "should. That was inferred from this recording's backlog and is applied to every row, so "
    "`replayed` is no independent check.",
)
SPEED_INFERRED = Code(
    "speed-inferred",
    "This recording's backlog shows members {change:.0%} {way} than the site says, which is within"
    " its doubt. Every row uses that, so `replayed` is no independent check.",
    Severity.INFO,
)
SLOWER_CALLS = Code(
    "calls-beyond-fit",
    "The downstream call reaches {slowest_s:ms} ms, and the fit saw {fitted_s:ms} ms.",
)
CALL_SHARE_INFERRED = Code(
    "call-share-inferred",
    SLOWER_CALLS.text + " This recording's backlog shows that the call is usually {share:.0%} "
    "of a message's time, and every row uses that.",
)
RECORDING_GAPS = Code(
    "gaps-evened-out",
    "The recording has no rows for {seconds:figure} s; traffic there is evened out.",
)
SITE_UNCHECKED = Code(
    "site-unchecked", "The recording doesn't show the group's size, so it couldn't check the site."
)
OTHER_PARTITIONS = Code(
    "partitions-differ", "The recording has {recorded} partitions, and the site {fitted}."
)
MEMBERS_OR_PODS = Code(
    "members-or-pods",
    "It allows {pods} pods, and the recording always had more members. If that is this very"
    " manifest, each pod runs {members_per_pod}; the interval allows for both. Record the"
    " replicas, or give members_per_pod with {--setting}.",
    console="It allows {pods} pods, and the recording always had more members. If that is this very"
    " manifest, each pod runs {members_per_pod}; the interval allows for both. Record the"
    " replicas, or set members_per_pod in the site.",
)
MISHAPS_MET = Code(
    "mishaps-met-again",
    "The recording shows {mishaps:list}, which every row meets again.",
    Severity.INFO,
)
_BEYOND, _WORTH_SAYING = 1.2, 0.02


def members_that_would_fit(trials: Trials, runbook: Runbook) -> int | None:
    """The members a pod with which the recording could have been made under this autoscaler."""
    timeline = trials.timeline
    if not (runbook.autoscaled and timeline.has_sizes and trials.site.assumes(MEMBERS_PER_POD)):
        return None
    sizes = timeline.row_sizes
    each, left = divmod(int(sizes.max()), max(runbook.most, 1))
    fits = not left and 1 < runbook.most < sizes.min() and not has_replicas(timeline.history)
    return each if fits and np.mean(sizes % each == 0) > 0.9 else None


def caveats(trials: Trials, trace: Trace, traffic: float) -> Iterator[Diagnostic]:
    site, recorded = trials.site, trials.site.recorded
    jumps = np.diff(trace.consumers)
    fewest, most = int(trace.consumers.min()), int(trace.consumers.max())
    if recorded is None:
        yield UNKNOWN_RANGE()
        return
    if site.speed_is_lower_bound:
        yield LEANS_ON_SPEED()
    elif site.assumes("crowding") and {fewest, most} != set(recorded.backlogged_consumers or ()):
        yield LEANS_ON_CROWDING()
    if jumps.any() and site.assumes("rebalance"):
        yield LEANS_ON_REBALANCE()
    elif (largest := jumps.max(initial=0)) > 2 * recorded.largest_rescale > 0:
        yield LARGER_RESCALE(added=largest, fitted=recorded.largest_rescale)
    if fewest < recorded.consumers[0] or most > recorded.consumers[1]:
        yield OTHER_SIZES(consumers=(fewest, most), fitted=recorded.consumers)
    if (rate := trials.timeline.peak_rate() * traffic) > _BEYOND * recorded.peak_rate:
        yield MORE_TRAFFIC(peak_rate=rate, fitted_rate=recorded.peak_rate)
    yield from _slow_calls(trials, recorded.downstream)


def _slow_calls(trials: Trials, fitted: tuple[float, float] | None) -> Iterator[Diagnostic]:
    calls, share = trials.timeline.downstream, trials.call_share
    if trials.slowdowns is not None and (slow := trials.slowdowns[trials.slowdowns > 1]).size:
        yield SLOWDOWN_INFERRED(seconds=len(slow), factor=np.median(slow))
    elif (
        calls is not None and fitted and (slowest := np.quantile(calls, 0.98)) > _BEYOND * fitted[1]
    ):
        if share is None:
            yield SLOWER_CALLS(slowest_s=slowest, fitted_s=fitted[1])
        else:
            yield CALL_SHARE_INFERRED(slowest_s=slowest, fitted_s=fitted[1], share=share)


def _mishaps(events: Floats) -> list[str]:
    stuck = len(set(events[events[:, 1] == Event.STICK, 2]))
    down = events[np.isin(events[:, 1], (Event.CRASH, Event.RESTART))]
    lost = down[np.diff(down[:, 2], prepend=0) > 0, 1]
    found = (
        (stuck, "stuck partition", ""),
        (np.sum(lost == Event.CRASH), "failure", " of pods"),
        (np.sum(lost == Event.RESTART), "restart", " of pods"),
        (np.sum(events[:, 1] == Event.REWIND), "rewind", " of offsets"),
    )
    return [counted(int(count), name) + rest for count, name, rest in found if count]


def flaws(trials: Trials) -> Iterator[Diagnostic]:
    """Of the recording, whatever the runbook."""
    timeline, partitions = trials.timeline, trials.site.partitions
    if len(timeline.gaps):
        yield RECORDING_GAPS(seconds=np.diff(timeline.rows)[timeline.gaps].sum())
    if mishaps := _mishaps(trials.events):
        yield MISHAPS_MET(mishaps=mishaps)
    if (day := trials.day_speed) and (change := abs(day.factor - 1)) > _WORTH_SAYING:
        yield SPEED_INFERRED(change=change, way="faster" if day.factor > 1 else "slower")
    if not timeline.has_sizes:
        yield SITE_UNCHECKED()
    if (recorded := partitions_of(timeline.history)) not in (None, partitions):
        yield OTHER_PARTITIONS(recorded=recorded, fitted=partitions)
