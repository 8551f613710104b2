"""What a fit found, and what its recordings couldn't show, in plain sentences."""

from collections.abc import Sequence

import numpy as np

from aepo.application.pipeline.fitted_site import FittedSite, Origin, interval
from aepo.application.pipeline.timeline import Timeline
from aepo.application.recordings.history import History
from aepo.application.words import figure
from aepo.domain.pipeline.site import pause_seconds, sustainable_rate, throughput

_MOST_SIZES = 128
_WORTH_TELLING = 1.25


def _between(low: float, high: float) -> str:
    """Nothing if the ends read the same."""
    return "" if figure(low) == figure(high) else f" ({figure(low)} to {figure(high)})"


def sizes_to_show(partitions: int) -> list[int]:
    return sorted({round(size) for size in np.linspace(1, partitions, _MOST_SIZES).tolist()})


def findings(site: FittedSite) -> tuple[str, ...]:
    return (*_speed(site), *_rescaling(site), *_keys(site), *_check(site))


def _speed(site: FittedSite) -> list[str]:
    best, recorded = site.best(), site.recorded
    alone = np.array([throughput(each, 1, each.downstream) for each in site.plausible()])
    low, high = interval(alone)
    if recorded and recorded.backlogged_consumers is None:
        return [f"One consumer handles at least {figure(alone.min())} messages a second."]
    said = [f"One consumer handles {figure(alone[0])} messages a second{_between(low, high)}."]
    sizes = sizes_to_show(site.partitions)
    rates = [sustainable_rate(best, size, best.downstream) for size in sizes]
    most, size = max(rates), sizes[int(np.argmax(rates))]
    if site.assumes("crowding"):
        return [*said, f"More than {site.partitions} consumers won't help: each needs a partition."]
    if size == site.partitions:
        why = "each needs a partition"
    elif rates[-1] < 0.97 * most:
        why = "they get in each other's way"
    else:
        why = "the busiest partition has a consumer to itself"
    return [
        *said,
        f"A group of {size} keeps up with {figure(most)} a second, and more won't help: {why}.",
    ]


def _rescaling(site: FittedSite) -> list[str]:
    if site.assumes("rebalance"):
        return []
    best, pause = site.best(), site.estimates["rebalance"]
    who = "the partitions that move" if site.cooperative else "every consumer"
    said = f"A rebalance stops {who} for {figure(pause.value)} s"
    said += _between(pause.low, pause.high)
    if site.recorded and (moved := site.recorded.largest_rescale) > 1:
        said += f", or {figure(pause_seconds(best, moved))} s when {moved} join at once"
    return [f"{said}."]


def _keys(site: FittedSite) -> list[str]:
    busiest = max(site.best().shares) * site.partitions
    if site.assumes("skew"):
        return []
    if busiest < _WORTH_TELLING:
        return ["Messages are spread about evenly over the partitions."]
    return [f"The busiest partition gets {figure(busiest)} times an even share of the messages."]


def _check(site: FittedSite) -> list[str]:
    if (held := site.held_out) is None:
        return []
    return [
        f"Fitted without the last third, the model missed that part's change in lag over "
        f"{figure(held.horizon_s)} s by {figure(held.error)} messages on average; "
        f"guessing no change missed it by {figure(held.no_change_error)}."
    ]


def blind_spots(
    site: FittedSite, histories: Sequence[History], parts: Sequence[Timeline]
) -> tuple[str, ...]:
    """`parts` are what the fit played of the histories."""
    said = []
    recorded, held = site.recorded, site.held_out
    assert recorded is not None
    if recorded.backlogged_consumers is None:
        said.append(
            "There was never a backlog, so a consumer's speed has only a lower bound, "
            "and how consumers slow each other is unknown."
        )
    elif site.assumes("crowding"):
        said.append(
            f"Only a group of {recorded.backlogged_consumers[0]} had a backlog, "
            "so how consumers slow each other at other sizes is unknown."
        )
    if site.assumes("rebalance"):
        why = "The rescales left no clear mark" if recorded.rescales else "The size never changed"
        said.append(f"{why}, so what a rebalance costs is unknown.")
    if site.assumes("start_delay"):
        delay = site.estimates["start_delay"]
        said.append(
            f"No recording shows how long a new consumer takes to start, so {figure(delay.low)} "
            f"to {figure(delay.high)} s is assumed. Give it with --start-delay."
        )
    if site.assumes("downstream"):
        said.append("No downstream time was recorded, so it counts as the consumer's own work.")
    elif site.estimates["concurrency"].source is Origin.ASSUMED:
        said.append(
            "The downstream time hardly varied during a backlog, so how much a slower call costs "
            "is only roughly known."
        )
    if held is None:
        said.append("The recording is too short to test the fit on a part that it didn't see.")
    elif recorded.backlogged_consumers and held.error > held.no_change_error:
        said.append("On the part that it wasn't fitted to, the model did no better than a guess.")
    for timeline in map(Timeline, histories):
        name, gaps = timeline.history.name, len(timeline.gaps)
        if not timeline.has_sizes:
            said.append(f"{name} doesn't show the number of consumers, and was left out.")
        elif gaps:
            said.append(f"The fit left out {gaps} gap{'s' * (gaps > 1)} in {name}.")
        if timeline.history.partitions not in (None, site.partitions):
            said.append(
                f"{name} shows {timeline.history.partitions} partitions, "
                f"but {site.partitions} were given."
            )
    if (played := sum(part.rows[-1] for part in parts)) < recorded.seconds / 2:
        said.append(
            f"The fit used the {figure(played / 3600)} hours that show the most, "
            f"out of {figure(recorded.seconds / 3600)}."
        )
    return tuple(said)
