"""What a fit found, in plain sentences."""

import numpy as np

from aepo.application.pipeline.fitted_site import FittedSite, interval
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
