"""What helps against each fault and what tempts, and the oracle that knows which it is."""

from collections.abc import Sequence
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
_PATIENCE = at.PATIENCE_STEPS * at.STEP_SECONDS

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


def _orders_of(incident: Incident, paged_at: int, plan: Plan) -> list[Order]:
    orders: list[Order] = []
    for delay, act in sorted(plan, key=lambda each: each[0]):
        orders += carried_out(incident, orders, act, paged_at + delay).orders
    return orders


def followed(engine: Engine, incident: Incident, paged: Run, plan: Plan) -> Outcome:
    orders = _orders_of(incident, paged.step, plan)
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


def _with_more_pods(incident: Incident, run: Run, paged_at: int) -> Plan:
    """For each service that is slow to grow, and that a backlog reaches in this run."""
    system, plan = incident.system, list[tuple[int, Act]]()
    scrapes = [run.scrape(step) for step in range(paged_at + 8, paged_at + SHIFT_STEPS, 8)]
    sized = [each.service for each in incident.faults if each.cause is Cause.SALE]
    for place, first in enumerate(first_columns(system)[:-1]):
        service, partitions = system.services[place], len(system.services[place].shares)
        slow = (service.cautious or not service.autoscaled) and service.pods < partitions
        waits = [scrape[first + at.WAIT] for scrape in scrapes]
        if slow and place not in sized and max(waits) > _PATIENCE:
            plan.append((0, _all_pods(service)))
            if waits[-1] < _PATIENCE:
                plan.append((_DRAINING_STEPS, _sized(service, service.pods, partitions)))
    return plan


def _with_shedding(engine: Engine, incident: Incident, paged: Run, plan: Plan) -> Plan:
    """Everything is turned away, until no topic keeps anyone waiting too long."""
    shedding = [*plan, (0, Act("shed", "", "100"))]
    orders, run = _orders_of(incident, paged.step, shedding), paged
    system, partitions = incident.system, [len(each.shares) for each in incident.system.services]
    lags = [
        first + at.OFFSETS + 3 * partition + 2
        for first, count in zip(first_columns(system), partitions, strict=False)
        for partition in range(count)
    ]
    for delay in range(1, SHIFT_STEPS // 2):
        if run.step < (step := paged.step + delay + 1):
            run = played(engine, incident, run, orders, step + 11)
        scrape = run.scrape(step)
        if sum(scrape[column] for column in lags) < _PATIENCE * system.rate:
            break
    return [*shedding, (delay, Act("shed", "", "0"))]


def oracle(engine: Engine, incident: Incident, paged: Run) -> Outcome:
    """It makes every remedy at once, and keeps more pods, or shedding, if it foresees a gain."""
    plan = [(0, act) for fault in incident.faults for act in remedy(incident.system, fault)]
    tried = [followed(engine, incident, paged, plan)]
    if more := _with_more_pods(incident, tried[0].run, paged.step):
        tried.append(followed(engine, incident, paged, [*plan, *more]))
    best = max(tried, key=lambda each: each.profit)
    if max(best.run.scrape(paged.step + delay)[at.LATE] for delay in (4, 12)) > 0.5:
        shedding = _with_shedding(engine, incident, paged, best.plan)
        tried.append(followed(engine, incident, paged, shedding))
    return max(tried, key=lambda each: each.profit)
