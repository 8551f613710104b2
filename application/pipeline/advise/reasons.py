"""Why the planner advises what it does, in messages, consumers and seconds."""

from math import isfinite
from typing import NamedTuple

from aepo.application.pipeline.advise.goal import Estimate
from aepo.application.words import figure
from aepo.domain.pipeline.scaling.planner import Limits, Plan, Standing, patience
from aepo.domain.pipeline.scaling.projection import Situation
from aepo.domain.pipeline.site import Site, sustainable_rate, throughput, useful_pods

_WORTH_TELLING = 1.25


class Needs(NamedTuple):
    """The sizes that the traffic calls for, whatever the backlog."""

    first: int
    """The fewest that keep up."""
    ready: int
    """The fewest that could meet a rise to `surge` in time."""
    surge: float
    can_be_held: bool


def reasons(
    estimate: Estimate,
    now: Situation,
    limits: Limits,
    needs: Needs,
    wanted: Plan,
    advised: Standing,
) -> tuple[str, ...]:
    site, is_bound = estimate.model.site, estimate.speed_is_bound
    said = [balance(site, now, "at least " * is_bound), *_causes(site, now, is_bound=is_bound)]
    if advised.consumers > wanted.consumers:
        said.append(
            f"{wanted.consumers} would do for now; fewer are advised once that has held for "
            f"{figure(patience(site))} s."
        )
    else:
        said += [_outcome(now, limits, wanted), *_other_sizes(site, now, limits, wanted)]
    if wanted.consumers == needs.ready > needs.first:
        said.append(
            f"{needs.first} would keep up, but traffic has risen to {figure(needs.surge)} a second "
            f"before, and from fewer than {needs.ready} new consumers would come too late."
        )
    if advised.admit < 1:
        said.append(
            f"No size keeps the wait under {limits.max_wait:g} s, so let in {advised.admit:.0%} "
            f"and shed {figure(now.offered * (1 - advised.admit))} a second."
        )
    return tuple(said)


def _handled(site: Site, now: Situation, size: int) -> float:
    return sustainable_rate(site, size, now.downstream) * now.speed


def balance(site: Site, now: Situation, bound: str = "") -> str:
    arrive = f"{figure(now.offered)} a second arrive"
    if not now.pods:
        return f"{arrive} and there is no consumer."
    group = "1 consumer handles" if now.pods == 1 else f"{now.pods} consumers handle"
    most = throughput(site, now.pods, now.downstream) * now.speed
    even = _handled(site, now, now.pods)
    if most > 1.1 * even and now.offered > even:
        uneven = f"but the busiest falls behind above {figure(even)}"
        return f"{arrive} and {group} {figure(most)}, {uneven}."
    return f"{arrive} and {group} {bound}{figure(most if now.offered > most else even)}."


def _causes(site: Site, now: Situation, *, is_bound: bool) -> list[str]:
    said = []
    if (rise := now.offered_trend * now.trend_for) > 0.1 * now.offered:
        said.append(f"Traffic is rising, so the plan allows for {figure(now.offered + rise)}.")
    if now.downstream > _WORTH_TELLING * site.downstream > 0:
        said.append(
            f"The downstream call takes {figure(now.downstream * 1000)} ms, "
            f"against the usual {figure(site.downstream * 1000)}."
        )
    if now.speed * _WORTH_TELLING < 1 and not is_bound:
        said.append(f"Consumers are working at {now.speed:.0%} of their usual speed.")
    return said


def _outcome(now: Situation, limits: Limits, wanted: Plan) -> str:
    size, longest = wanted.consumers, figure(wanted.longest_wait)
    if wanted.drained_in <= 1 and wanted.longest_wait <= limits.max_wait:
        return f"With {size}, the wait stays under {limits.max_wait:g} s."
    if isfinite(wanted.drained_in):
        return (
            f"With {size}, the backlog drains in {figure(wanted.drained_in)} s "
            f"and the wait peaks at {longest} s."
        )
    return f"With {size}, a backlog remains for now and the wait reaches {longest} s."


def _other_sizes(site: Site, now: Situation, limits: Limits, wanted: Plan) -> list[str]:
    size, partitions, said = wanted.consumers, len(site.shares), []
    if size > now.pods + 1:
        fewer = size - 1
        same = fewer
        while same > max(fewer - 16, 1) and (
            _handled(site, now, same - 1) >= 0.93 * _handled(site, now, fewer)
        ):
            same -= 1
        if same < fewer and partitions <= 64:
            said.append(f"With {fewer}, the slowest partitions drain no sooner than with {same}.")
    if wanted.longest_wait > limits.max_wait:
        hottest = max(site.shares)
        alone = throughput(site, 1, now.downstream) * now.speed / site.members_per_pod
        if hottest * now.offered > alone and hottest * partitions > 1.5:
            said.append(
                f"More can't help the busiest partition: it gets {figure(hottest * now.offered)} "
                f"a second, and one member handles {figure(alone)}."
            )
        elif size >= useful_pods(site):
            said.append(f"More can't help, since each needs one of the {partitions} partitions.")
        elif size >= limits.most:
            said.append(f"No more than {limits.most} are allowed.")
        else:
            said.append("More would hardly shorten the wait.")
    return said
