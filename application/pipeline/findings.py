"""What a fit found, in plain sentences."""

import numpy as np

from aepo.application.pipeline.fitted_site import FittedSite, interval
from aepo.application.pipeline.settings import BATCH, CLIENT
from aepo.application.words import figure
from aepo.domain.pipeline.site import pause_seconds, sustainable_rate, throughput, useful_pods

_MOST_SIZES = 128
_WORTH_TELLING = 1.25


def _between(low: float, high: float) -> str:
    """Nothing if the ends read the same."""
    return "" if figure(low) == figure(high) else f" ({figure(low)} to {figure(high)})"


def sizes_to_show(partitions: int) -> list[int]:
    return sorted({round(size) for size in np.linspace(1, partitions, _MOST_SIZES).tolist()})


def findings(site: FittedSite) -> tuple[str, ...]:
    return (*_speed(site), *_members(site), *_rescaling(site), *_keys(site), *_check(site))


def _speed(site: FittedSite) -> list[str]:
    best = site.best()
    one = "consumer" if best.members_per_pod == 1 else f"pod of {best.members_per_pod} members"
    alone = np.array([throughput(each, 1, each.downstream) for each in site.plausible()])
    low, high = interval(alone)
    if site.speed_is_lower_bound:
        return [f"One {one} handles at least {figure(alone.min())} messages a second."]
    said = [f"One {one} handles {figure(alone[0])} messages a second{_between(low, high)}."]
    sizes = sizes_to_show(useful := useful_pods(best))
    rates = [sustainable_rate(best, size, best.downstream) for size in sizes]
    most, size = max(rates), sizes[int(np.argmax(rates))]
    if site.assumes("crowding"):
        many = "consumers" if best.members_per_pod == 1 else "pods"
        return [*said, f"More than {useful} {many} won't help: each needs a partition."]
    if size == useful:
        why = "each needs a partition"
    elif rates[-1] < 0.97 * most:
        why = "they get in each other's way"
    else:
        why = "the busiest partition has a consumer to itself"
    return [
        *said,
        f"A group of {size} keeps up with {figure(most)} a second, and more won't help: {why}.",
    ]


def _members(site: FittedSite) -> list[str]:
    best, said = site.best(), []
    if not site.assumes(CLIENT) and not best.prefetches:
        batches = "" if site.assumes(BATCH) else f", in batches of {best.max_poll_records:,.0f}"
        said.append(f"Members take their partitions in turns{batches}.")
    if best.leaves_silently:
        said.append(f"A pod that goes leaves its partitions for {figure(best.session_timeout)} s.")
    return said


def _rescaling(site: FittedSite) -> list[str]:
    if site.assumes("rebalance"):
        return []
    best, pause = site.best(), site.estimates["rebalance"]
    who = "the partitions that move" if best.cooperative else "every consumer"
    said = f"A rebalance stops {who} for {figure(pause.value)} s"
    said += _between(pause.low, pause.high) + " beyond the batches in hand" * (not best.prefetches)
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
