"""Says where a result leans on something that the site's recordings didn't show."""

from collections.abc import Iterator

import numpy as np

from aepo.application.diagnostics import Code, Diagnostic
from aepo.application.pipeline.simulation import Trace
from aepo.application.pipeline.trials import Trials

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
_BEYOND = 1.2


def caveats(trials: Trials, trace: Trace, traffic: float) -> Iterator[Diagnostic]:
    site, recorded = trials.site, trials.site.recorded
    jumps = np.diff(trace.consumers)
    fewest, most = int(trace.consumers.min()), int(trace.consumers.max())
    if recorded is None:
        yield UNKNOWN_RANGE()
        return
    if recorded.backlogged_consumers is None:
        yield LEANS_ON_SPEED()
    elif site.assumes("crowding") and {fewest, most} != set(recorded.backlogged_consumers):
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


def flaws(trials: Trials) -> Iterator[Diagnostic]:
    """Of the recording, whatever the runbook."""
    timeline, partitions = trials.timeline, trials.site.partitions
    if len(timeline.gaps):
        yield RECORDING_GAPS(seconds=np.diff(timeline.rows)[timeline.gaps].sum())
    if not timeline.has_sizes:
        yield SITE_UNCHECKED()
    if timeline.history.partitions not in (None, partitions):
        yield OTHER_PARTITIONS(recorded=timeline.history.partitions, fitted=partitions)
