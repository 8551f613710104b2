"""What helps against each fault and what tempts, and the oracle that knows which it is."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from aepo.domain.environments.on_call.plant import records as at
from aepo.domain.environments.on_call.plant.stepping import profit
from aepo.domain.environments.on_call.tools.act import Act, carried_out
from aepo.domain.environments.on_call.world.faults import Cause, Fault
from aepo.domain.environments.on_call.world.incident import SHIFT_STEPS, Incident, first_columns
from aepo.domain.environments.on_call.world.orders import Key, Order, usual_value
from aepo.domain.environments.on_call.world.runs import Engine, Run, played
from aepo.domain.environments.on_call.world.system import Service, System

CHANGE_PRICE = 0.002
"""What any change costs, in review and risk, as a share of a usual shift's fees."""
_DRAINING_STEPS = 24

Plan = Sequence[tuple[int, Act]]
"""Each act comes so many steps after the page is answered."""


class Outcome(NamedTuple):
    run: Run
    """To the shift's end."""
    profit: float
    """Since the page, as a share of a usual shift's fees."""
    plan: Plan = ()


def outcome_of(incident: Incident, paged_at: int, run: Run, changes: int) -> Outcome:
    usual = incident.system.rate * SHIFT_STEPS * at.STEP_SECONDS
    earned = profit(run.scrape(paged_at + SHIFT_STEPS)) - profit(run.scrape(paged_at))
    return Outcome(run, float(earned) / usual - CHANGE_PRICE * changes)


def followed(engine: Engine, incident: Incident, paged: Run, plan: Plan) -> Outcome:
    orders: list[Order] = []
    for delay, act in plan:
        orders += carried_out(incident, orders, act, paged.step + delay).orders
    run = played(engine, incident, paged, orders, paged.step + SHIFT_STEPS)
    return outcome_of(incident, paged.step, run, len(plan))._replace(plan=plan)


def _sized(service: Service, least: int, most: int) -> Act:
    if service.autoscaled:
        return Act("set", service.name, f"{Key.LEAST}={least},{Key.MOST}={most}")
    return Act("scale", service.name, str(least))


def _all_pods(service: Service, times: int = 1) -> Act:
    return _sized(service, times * len(service.shares), times * len(service.shares))


def remedy(system: System, fault: Fault) -> list[Act]:
    """A storm's is to shed and then to stop, which takes a plan."""
    service = system.services[fault.service]
    name = service.name
    match fault.cause:
        case Cause.SALE:
            return [_all_pods(service)]
        case Cause.BANK:
            return [Act("reroute", "", "85"), Act("set", name, "retries=1")]
        case Cause.AUTOSCALER:
            keys = (Key.LEAST, Key.MOST, Key.THRESHOLD, Key.WINDOW)
            usual = (f"{key}={usual_value(system, key, fault.service):.0f}" for key in keys)
            return [Act("set", name, ",".join(usual))]
    simple = {
        Cause.BOTNET: Act("block", fault.name),
        Cause.BAD_DEPLOY: Act("rollback", fault.name),
        Cause.POISON: Act("dead_letter", name, str(fault.partition)),
        Cause.HOT_MERCHANT: Act("spread", fault.name),
        Cause.CRASH_LOOP: Act("set", name, f"{Key.MEMORY}={2 * service.memory_limit}"),
        Cause.POLL_TIMEOUT: Act("set", name, f"{Key.BATCH}=200"),
        Cause.DATABASE: Act("failover"),
        Cause.CERTIFICATE: Act("renew_certificate", name),
        Cause.HUNG_CONSUMER: Act("restart", name),
    }
    return [simple[fault.cause]] if fault.cause in simple else []


def temptations(incident: Incident, fault: Fault) -> dict[str, Act]:
    """By name. A storm's is to wait, which is what nobody does."""
    service = incident.system.services[fault.service]
    name, more = service.name, {"more pods": _all_pods(service)}
    innocent = [
        each.id
        for each in incident.changes
        if each.deploy and each.id != fault.name and each.step < fault.onset
    ]
    restart = {"restart": Act("restart", name)}
    return {
        Cause.SALE: {"block the busy network": Act("block", fault.name)},
        Cause.BOTNET: more | {"full verification": Act("verify")},
        Cause.BANK: more,
        Cause.BAD_DEPLOY: {"roll back an innocent change": Act("rollback", innocent[-1])},
        Cause.POISON: {"reset offsets": Act("reset_offsets", name)},
        Cause.HOT_MERCHANT: {"more pods": _all_pods(service, 2)},
        Cause.CRASH_LOOP: restart,
        Cause.POLL_TIMEOUT: restart,
        Cause.AUTOSCALER: {"scale by hand": Act("scale", name, str(len(service.shares)))},
        Cause.FALSE_PAGE: more | restart,
        Cause.DATABASE: more,
        Cause.CERTIFICATE: {"reroute": Act("reroute", "", "100")},
        Cause.HUNG_CONSUMER: {"reset offsets": Act("reset_offsets", name)},
    }.get(fault.cause, {})


def _additions(incident: Incident, paged: Run) -> Iterator[Plan]:
    """Ways to be rid of a backlog sooner: shedding for a while, and pods for a while."""
    system, scrape = incident.system, paged.scrape(paged.step)
    more: list[tuple[int, Act]] = []
    sized = [system.services[f.service].name for f in incident.faults if f.cause is Cause.SALE]
    longest = 0.0
    for service, first in zip(system.services, first_columns(system), strict=False):
        partitions = len(service.shares)
        lag = sum(scrape[first + at.OFFSETS + 3 * each + 2] for each in range(partitions))
        if lag > 20 * system.rate:
            longest = max(longest, lag * service.seconds / partitions)
        # A backlog that is let go becomes the next service's.
        slow_to_grow = service.cautious or not service.autoscaled
        if longest and slow_to_grow and service.pods < partitions and service.name not in sized:
            back = _sized(service, service.pods, partitions)
            more += [(0, _all_pods(service)), (_DRAINING_STEPS, back)]
    if more:
        yield more
    if longest:
        steps = min(SHIFT_STEPS // 2, math.ceil(longest / at.STEP_SECONDS))
        yield [(0, Act("shed", "", "100")), (steps, Act("shed", "", "0"))]


def oracle(engine: Engine, incident: Incident, paged: Run) -> Outcome:
    """It makes every remedy at once, and keeps each addition that it foresees will pay."""
    plan = [(0, act) for fault in incident.faults for act in remedy(incident.system, fault)]
    best = followed(engine, incident, paged, plan)
    if incident.faults[0].cause is Cause.FALSE_PAGE:
        return best
    for addition in _additions(incident, paged):
        tried = followed(engine, incident, paged, [*best.plan, *addition])
        best = tried if tried.profit > best.profit else best
    return best
