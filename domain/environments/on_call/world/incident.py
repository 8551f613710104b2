"""One shift's system and its faults, and the numbers that they come to at any step."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from aepo.domain.environments.core.draws import Draws, Span
from aepo.domain.environments.on_call.plant.records import (
    BANK,
    DATABASE,
    NEVER,
    SYSTEM_COLUMNS,
    Dependency,
    Edge,
    Plant,
    Stage,
    stage_columns,
)
from aepo.domain.environments.on_call.world.changes import Change, draw_changes
from aepo.domain.environments.on_call.world.faults import (
    REPLAY_STEPS,
    Cause,
    Fault,
    draw_fault,
    is_active,
    misconfiguration,
)
from aepo.domain.environments.on_call.world.orders import Key, Order, Settings
from aepo.domain.environments.on_call.world.system import MEBIBYTE, Service, System, draw_system
from aepo.domain.pipeline.scaling.hpa import Behavior, RateLimit, Scaling
from aepo.domain.pipeline.site import Site

ONSET = 240
"""The step at which the first fault starts, after an hour of history."""
LATEST_PAGE, SHIFT_STEPS = ONSET + 52, 120
LONGEST_WINDOW = 900.0
THREADS = 8.0
# The shares of a message's time that its calls usually take.
BANK_SHARE, DATABASE_SHARE = 0.7, 0.4
POD_PRICE = 0.008
"""In fees, for each message that a pod could handle."""
REGRESSION, DISORDER = 0.04, 0.005
"""The errors that rolling back a good change brings back, and those of spreading a key."""

_QUICK_UP = Behavior().up
_SLOW_UP = Scaling(0.0, (RateLimit(False, 1, 300.0),))
# These share the service with least to spare, or would hide each other for good.
_RIVALS = (Cause.SALE, Cause.BOTNET, Cause.RETRY_STORM, Cause.AUTOSCALER, Cause.HOT_MERCHANT)


class Level(NamedTuple):
    chains: Sequence[Sequence[str]]
    causes: Sequence[Cause]
    faults: int = 1
    decoys: float = 0.0
    """The chance of each misleading thing: an innocent change, a stale note, an alarming line."""
    novel: bool = False
    persistence: Span = (0.2, 0.3)
    """The share of the customers who try again. The more, the longer a backlog feeds itself."""


class Incident(NamedTuple):
    system: System
    faults: tuple[Fault, ...]
    changes: tuple[Change, ...]
    orders: tuple[Order, ...]
    """What others did and will do."""
    demand: Sequence[float]
    """For each step, as a multiple of the usual traffic."""
    decoys: float


def draw_incident(draws: Draws, level: Level) -> Incident:
    system = draw_system(draws, level.chains, level.persistence, level.novel)
    faults: list[Fault] = []
    while len(faults) < level.faults:
        cause, onset = draws.choice(level.causes), ONSET + len(faults) * draws.whole(0, 5)
        shaped, fault = draw_fault(draws, system, cause, onset, plain=not level.decoys)
        if not any(
            each.cause is cause
            or each.service == fault.service
            or (each.cause in _RIVALS and cause in _RIVALS)
            for each in faults
        ):
            system, faults = shaped, [*faults, fault]
    changes, named = draw_changes(draws, system, faults, level.decoys)
    orders = [Order(c.step, Key.RESTART, c.service) for c in changes if c.deploy and c.step > 0]
    orders += [order for fault in named for order in misconfiguration(system, fault)]
    phase, uniform = draws.between((0.0, math.tau)), draws.uniform
    demand = [
        0.96 + 0.04 * math.sin(phase + step / 45) + 0.08 * uniform()
        for step in range(LATEST_PAGE + SHIFT_STEPS)
    ]
    return Incident(system, named, changes, tuple(orders), demand, level.decoys)


def first_columns(system: System) -> list[int]:
    """Each stage's, and then the width of a scrape."""
    firsts = [SYSTEM_COLUMNS]
    for service in system.services:
        firsts.append(firsts[-1] + stage_columns(len(service.shares)))
    return firsts


def _database_latency(system: System) -> float:
    users = [each.seconds for each in system.services if each.uses_database]
    return DATABASE_SHARE * THREADS * min(users, default=0.01)


def _dependencies(system: System, faults: Sequence[Fault], settings: Settings) -> list[Dependency]:
    query, call = _database_latency(system), system.services[system.switch].seconds
    call *= BANK_SHARE * THREADS
    users = max(1, sum(each.uses_database for each in system.services))
    usual = [
        Dependency(query, 4.0 * system.rate * users * query),
        Dependency(call, 6.0 * system.rate * call, 0.004),
        Dependency(1.1 * call, system.backup_capacity * system.rate * 1.1 * call, 0.008),
    ]
    for fault in faults:
        if fault.cause is Cause.BANK:
            slowed, errors = (2.5, 0.02) if fault.kind == "slow" else (1.3, 0.3)
            capacity = fault.size * (1.0 if fault.kind == "slow" else 1.8) * system.rate
            usual[BANK] = Dependency(slowed * call, capacity * slowed * call, errors)
        elif fault.cause is Cause.DATABASE:
            usual[DATABASE] = usual[DATABASE]._replace(latency=fault.size * query)
    if settings.value(Key.DATABASE_DOWN):
        usual[DATABASE] = usual[DATABASE]._replace(errors=1.0)
    return usual


def _edge(system: System, faults: Sequence[Fault], settings: Settings, step: int) -> Edge:
    blocked, limited = settings.names(Key.BLOCK), settings.names(Key.LIMIT)
    fields: dict[str, Any] = {"customers": system.rate}
    shares = dict(system.networks)
    for fault in faults:
        if fault.cause is Cause.SALE:
            surge = fault.size if step >= fault.onset + 3 else (1.0 + fault.size) / 2
            fields["customers"] = system.rate * surge
            shares = network_shares(system, fault)
        elif fault.cause is Cause.BOTNET:
            fields |= {"bots": system.rate * fault.size, "bots_blocked": fault.name in blocked}
        elif fault.cause is Cause.HOT_MERCHANT:
            fields |= {"hot": system.rate * fault.size, "hot_limited": fault.name in limited}
        elif fault.kind == "dead exporter":
            fields["exporter_up"] = False
    refused = sum(shares[name] for name in blocked)
    refused += sum(share / 2 for name, share in system.merchants if name in limited)
    return Edge(
        **fields,
        persistence=system.persistence,
        shed=settings.value(Key.SHED),
        blocked=min(1.0, refused),
        verifying=bool(settings.value(Key.VERIFY)),
    )


def network_shares(system: System, surge: Fault) -> dict[str, float]:
    """A botnet comes from one network, and most of a sale's shoppers do too."""
    extra, focus = (surge.size - 1.0, 0.8) if surge.cause is Cause.SALE else (surge.size, 1.0)
    return {
        name: (share + extra * (focus * (name == surge.name) + (1 - focus) * share)) / (1 + extra)
        for name, share in system.networks
    }


def _afflictions(
    system: System, place: int, faults: Sequence[Fault], settings: Settings, step: int
) -> dict[str, Any]:
    """Fields of its stage, and `slowdown` and `shares` for its site."""
    service, fields = system.services[place], dict[str, Any]()
    for fault in faults:
        if place != (fault.victim if fault.cause is Cause.BAD_DEPLOY else fault.service):
            continue
        match fault.cause, fault.kind:
            case Cause.BAD_DEPLOY, kind:
                named = {"slow": "slowdown", "errors": "errors", "queries": "database_calls"}
                fields[named[kind]] = fault.size
            case Cause.POISON | Cause.HUNG_CONSUMER, _:
                fields |= {"first_stuck": fault.partition, "stuck": int(fault.size) or 1}
            case Cause.POLL_TIMEOUT, _:
                fields["stuck"] = len(service.shares)
            case Cause.RETRY_STORM, _:
                fields["slowdown"] = 5.0
            case Cause.CERTIFICATE, _:
                fields["errors"] = 0.7
            case Cause.CRASH_LOOP, _:
                batch = settings.value(Key.BATCH, place) / service.batch
                wanted = 0.85 + (fault.size - 0.85) * batch
                fields["memory"] = wanted * service.memory_limit * MEBIBYTE
            case Cause.HOT_MERCHANT, _:
                if fault.name not in settings.names(Key.SPREAD) + settings.names(Key.LIMIT):
                    fields["shares"] = tuple(
                        (share + fault.size * (at == fault.partition)) / (1.0 + fault.size)
                        for at, share in enumerate(service.shares)
                    )
            case Cause.FALSE_PAGE, "markers":
                fields["side_rate"] = 2.0 * (step < fault.onset + REPLAY_STEPS)
                fields["side_markers"] = 1.0
            case Cause.FALSE_PAGE, "replay":
                fields["side_rate"] = 2.5 * system.rate * (step < fault.onset + REPLAY_STEPS)
                fields["side_speed"] = 0.12 * system.rate
    return fields


def _site(system: System, service: Service, batch: float, extra: float, shares: Any) -> Site:
    calls = BANK_SHARE * THREADS * service.seconds * service.calls_bank
    calls += _database_latency(system) * service.uses_database
    return Site(
        shares=shares,
        concurrency=THREADS,
        downstream=calls,
        own=THREADS * service.seconds * (1.0 + extra) - calls,
        start_delay=service.start_delay,
        rebalance=3.0,
        commit_interval=5.0,
        cooperative=service.cooperative,
        even_assignor=service.cooperative,
        max_poll_records=batch,
        fetch_records=max(1000.0, batch),
        poll=0.01,
        prefetches=False,
        phase=0.07,  # Scrapes come half-way between commits.
    )


def _stage(
    incident: Incident, place: int, faults: Sequence[Fault], settings: Settings, step: int
) -> Stage:
    system, value = incident.system, settings.value
    service = system.services[place]
    fields: dict[str, Any] = {
        "database_calls": float(service.uses_database),
        "memory": service.memory_used * service.memory_limit * MEBIBYTE,
        "side_rate": 2.0,
        "side_speed": 20.0,
    } | _afflictions(system, place, faults, settings, step)
    culprits = {fault.name for fault in incident.faults}
    regressions = len(set(settings.names(Key.ROLLED_BACK, place)) - culprits)
    disorder = len(settings.names(Key.SPREAD)) * (place == system.keyed)
    errors = fields.pop("errors", 0.0) + 0.001 + REGRESSION * regressions + DISORDER * disorder
    extra = fields.pop("slowdown", 1.0) - 1.0 + 0.8 * value(Key.VERIFY) * (place == 0)
    shares = fields.pop("shares", service.shares)
    scaled, restarted, reset = (
        settings.last(key, place) for key in (Key.SCALE, Key.RESTART, Key.RESET_OFFSETS)
    )
    # An autoscaler's memory is laid out at step 0, for the longest window that it may be given.
    down = Behavior().down._replace(window=value(Key.WINDOW, place) if step else LONGEST_WINDOW)
    return Stage(
        site=_site(system, service, value(Key.BATCH, place), extra, shares),
        behavior=Behavior(True, _SLOW_UP if service.cautious else _QUICK_UP, down),
        pods=service.pods,
        pod_price=POD_PRICE / service.seconds,
        first_column=first_columns(system)[place],
        calls_bank=service.calls_bank,
        retries=int(value(Key.RETRIES, place)),
        rerouted=value(Key.REROUTE),
        errors=min(1.0, errors),
        autoscaled=service.autoscaled,
        least=int(value(Key.LEAST, place)),
        most=int(value(Key.MOST, place)),
        lag_threshold=value(Key.THRESHOLD, place),
        poll_interval=value(Key.POLL_INTERVAL, place) / 1000,
        memory_limit=value(Key.MEMORY, place) * MEBIBYTE,
        scaled_at=scaled.step if scaled else NEVER,
        scaled_to=int(scaled.value) if scaled else 0,
        restarted_at=restarted.step if restarted else NEVER,
        offsets_reset_at=reset.step if reset else NEVER,
        **fields,
    )


def plant_at(
    incident: Incident, orders: Sequence[Order], step: int
) -> tuple[Plant, tuple[Stage, ...]]:
    system, settings = incident.system, Settings(incident.system, orders, step)
    faults = [each for each in incident.faults if is_active(each, settings, step)]
    plant = Plant(
        _edge(system, faults, settings, step), tuple(_dependencies(system, faults, settings))
    )
    places = range(len(system.services))
    return plant, tuple(_stage(incident, place, faults, settings, step) for place in places)
