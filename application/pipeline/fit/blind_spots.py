"""What a fit's recordings couldn't show. A site file keeps these, by their codes."""

from collections.abc import Iterator, Sequence

from aepo.application.diagnostics import Code, Diagnostic, Severity
from aepo.application.pipeline.fitted_site import FittedSite, Origin
from aepo.application.pipeline.layout import partitions_of
from aepo.application.pipeline.settings import CLIENT, PROTOCOL
from aepo.application.pipeline.timeline import Timeline
from aepo.application.recordings.history import History

NO_BACKLOG = Code(
    "no-backlog",
    "There was never a backlog, so a consumer's speed has only a lower bound, "
    "and how consumers slow each other is unknown.",
)
ROWS_TOO_FAR_APART = Code(
    "rows-too-far-apart",
    "The lag reached {peak_lag:figure}, but the rows are too far apart ({spacing_s:figure} s) to "
    "show a group of one size working through it, so a consumer's speed has only a lower bound.",
)
BACKLOG_UNWORKED = Code(
    "backlog-unworked",
    "The wait reached {wait_s:figure} s, but no group of one size was seen working through a "
    "backlog, so a consumer's speed has only a lower bound.",
)
EXPIRY_LEFT_OUT = Code(
    "expiry-left-out",
    "About {messages:figure} messages of {subject} were lost unread. The fit left those rows out.",
)
CLIENT_ASSUMED = Code(
    "client-assumed",
    "The recording doesn't show whether members take their partitions in turns, as the Java client"
    " does, so the intervals allow for both. Give the setting client as java or librdkafka.",
    Severity.INFO,
)
PROTOCOL_ASSUMED = Code(
    "protocol-assumed",
    "The recording doesn't show whether a rebalance stops every partition, so the intervals allow"
    " for both. Give the setting protocol as eager or cooperative.",
    Severity.INFO,
)
ONE_SIZE_BACKLOGGED = Code(
    "one-size-backlogged",
    "Only a group of {consumers} had a backlog, "
    "so how consumers slow each other at other sizes is unknown.",
)
NO_RESCALE = Code("no-rescale", "The size never changed, so what a rebalance costs is unknown.")
UNCLEAR_RESCALES = Code(
    "unclear-rescales", "The rescales left no clear mark, so what a rebalance costs is unknown."
)
_START_DELAY = (
    "No recording shows how long a new consumer takes to start, so {low_s:figure} to "
    "{high_s:figure} s is assumed."
)
START_DELAY_ASSUMED = Code(
    "start-delay-assumed",
    _START_DELAY + " Give it with {--start-delay}.",
    console=_START_DELAY + " Give yours under Start delay.",
    control="start_delay",
)
NO_DOWNSTREAM = Code(
    "no-downstream", "No downstream time was recorded, so it counts as the consumer's own work."
)
STEADY_DOWNSTREAM = Code(
    "steady-downstream",
    "The downstream time hardly varied during a backlog, so how much a slower call costs "
    "is only roughly known.",
)
NOTHING_HELD_OUT = Code(
    "nothing-held-out", "The recording is too short to test the fit on a part that it didn't see."
)
NO_BETTER_THAN_A_GUESS = Code(
    "no-better-than-a-guess",
    "On the part that it wasn't fitted to, the model did no better than a guess.",
    Severity.ERROR,
)
RECORDING_LEFT_OUT = Code(
    "recording-left-out", "{subject} doesn't show the number of consumers, and was left out."
)
GAPS_LEFT_OUT = Code(
    "gaps-left-out", "The fit left out {gaps:count gap} in {subject}.", Severity.INFO
)
PARTITIONS_OVERRIDDEN = Code(
    "partitions-overridden", "{subject} shows {recorded} partitions, but {given} were given."
)
PART_FITTED = Code(
    "part-fitted",
    "The fit used the {used_hours:figure} hours that show the most, out of {hours:figure}.",
    Severity.INFO,
)
CODES = {code.name: code for code in list(globals().values()) if isinstance(code, Code)}

_SEEN_WITHIN_SECONDS = 45.0


def _speed_unseen(timelines: Sequence[Timeline]) -> Iterator[Diagnostic]:
    worst = max(timelines, key=lambda it: it.waits.max() / it.calm_wait)
    peak, wait = worst.history.lag.max(), worst.waits.max()
    if wait <= 4 * worst.calm_wait or peak < 50:
        yield NO_BACKLOG()
    elif worst.spacing > _SEEN_WITHIN_SECONDS:
        yield ROWS_TOO_FAR_APART(peak_lag=peak, spacing_s=worst.spacing)
    else:
        yield BACKLOG_UNWORKED(wait_s=wait)


def blind_spots(
    site: FittedSite,
    histories: Sequence[History],
    timelines: Sequence[Timeline],
    parts: Sequence[Timeline],
) -> Iterator[Diagnostic]:
    """`parts` are what the fit played of the histories."""
    recorded, held = site.recorded, site.held_out
    assert recorded is not None
    if recorded.backlogged_consumers is None:
        yield from _speed_unseen(timelines) if site.speed_is_lower_bound else ()
    elif site.assumes("crowding"):
        yield ONE_SIZE_BACKLOGGED(consumers=recorded.backlogged_consumers[0])
    if site.assumes("rebalance"):
        yield UNCLEAR_RESCALES() if recorded.rescales else NO_RESCALE()
    if site.assumes("start_delay"):
        delay = site.estimates["start_delay"]
        yield START_DELAY_ASSUMED(low_s=delay.low, high_s=delay.high)
    if site.assumes("downstream"):
        yield NO_DOWNSTREAM()
    elif site.estimates["concurrency"].source is Origin.ASSUMED:
        yield STEADY_DOWNSTREAM()
    if site.assumes(CLIENT):
        yield CLIENT_ASSUMED()
    if site.assumes(PROTOCOL):
        yield PROTOCOL_ASSUMED()
    if held is None and recorded.backlogged_consumers:
        yield NOTHING_HELD_OUT()
    elif held and held.error > held.no_change_error:
        yield NO_BETTER_THAN_A_GUESS()
    for history in histories:
        timeline = Timeline(history)
        if not timeline.has_sizes:
            yield RECORDING_LEFT_OUT(history.name)
        elif gaps := len(timeline.gaps):
            yield GAPS_LEFT_OUT(history.name, gaps=gaps)
        if history.skipped is not None and history.skipped[-1]:
            yield EXPIRY_LEFT_OUT(history.name, messages=history.skipped[-1])
        if partitions_of(history) not in (None, site.partitions):
            yield PARTITIONS_OVERRIDDEN(
                history.name, recorded=partitions_of(history), given=site.partitions
            )
    if (played := sum(part.rows[-1] for part in parts)) < recorded.seconds / 2:
        yield PART_FITTED(used_hours=played / 3600, hours=recorded.seconds / 3600)
