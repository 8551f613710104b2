"""What can go wrong. A fault is drawn with the system that it needs, and knows its own cure."""

import math
from enum import StrEnum
from typing import NamedTuple

from aepo.domain.environments.core.draws import Draws
from aepo.domain.environments.on_call.world.orders import Key, Order, Settings, usual_value
from aepo.domain.environments.on_call.world.system import System


class Cause(StrEnum):
    SALE = "sale"
    BOTNET = "botnet"
    BANK = "bank"
    BAD_DEPLOY = "bad-deploy"
    POISON = "poison-message"
    HOT_MERCHANT = "hot-merchant"
    CRASH_LOOP = "crash-loop"
    POLL_TIMEOUT = "poll-timeout"
    AUTOSCALER = "autoscaler"
    RETRY_STORM = "retry-storm"
    FALSE_PAGE = "false-page"
    DATABASE = "database"
    CERTIFICATE = "certificate"
    HUNG_CONSUMER = "hung-consumer"


NOVEL_CAUSES = (Cause.DATABASE, Cause.CERTIFICATE, Cause.HUNG_CONSUMER)
USUAL_CAUSES = tuple(each for each in Cause if each not in NOVEL_CAUSES)
BLIP_STEPS, ELECTION_STEPS, REPLAY_STEPS = 10, 6, 8
"""How long the things last that set off a storm, a run of long polls, and a replay's lag."""


class Fault(NamedTuple):
    cause: Cause
    service: int
    """Where it is, or where it bites first."""
    onset: int
    kind: str = ""
    size: float = 0.0
    partition: int = 0
    name: str = ""
    """The network, the merchant or the change behind it."""
    victim: int = 0
    """The service that a bad deploy slows or breaks. It may be the next one."""


def is_active(fault: Fault, settings: Settings, step: int) -> bool:
    """Those that an order ends for good. The rest last, and may be lived with."""
    if step < fault.onset:
        return False
    match fault.cause:
        case Cause.BAD_DEPLOY:
            return not settings.value(Key.ROLLED_BACK, fault.service, fault.name)
        case Cause.POISON:
            skipped = settings.last(Key.DEAD_LETTER, fault.service, str(fault.partition))
            return not (skipped or settings.last(Key.RESET_OFFSETS, fault.service))
        case Cause.HUNG_CONSUMER:
            restart = settings.last(Key.RESTART, fault.service)
            return not (restart and fault.onset < restart.step)
        case Cause.DATABASE:
            return not settings.last(Key.DATABASE_DOWN)
        case Cause.CERTIFICATE:
            return not settings.last(Key.RENEWED, fault.service)
        case Cause.RETRY_STORM:
            return step < fault.onset + BLIP_STEPS
        case Cause.POLL_TIMEOUT:
            return step < fault.onset + ELECTION_STEPS
    return True


def turning_points(fault: Fault) -> list[int]:
    """The steps at which it changes by itself."""
    later = {
        Cause.RETRY_STORM: BLIP_STEPS,
        Cause.POLL_TIMEOUT: ELECTION_STEPS,
        Cause.FALSE_PAGE: REPLAY_STEPS,
        Cause.SALE: 3,
    }
    return [fault.onset, fault.onset + later.get(fault.cause, 0)]


def misconfiguration(system: System, fault: Fault) -> list[Order]:
    """What was done to an autoscaler."""
    if fault.cause is not Cause.AUTOSCALER:
        return []
    place, service = fault.service, system.services[fault.service]
    if fault.kind == "capped":
        most = max(1, int(service.pods * service.load / 1.15))
        values = {Key.LEAST: 1.0, Key.MOST: float(most)}
    else:
        values = {Key.LEAST: 1.0, Key.WINDOW: 0.0}
        values[Key.THRESHOLD] = fault.size * usual_value(system, Key.THRESHOLD, place)
    return [Order(fault.onset, key, place, value) for key, value in values.items()]


def _bad_deploy(draws: Draws, system: System, fault: Fault, plain: bool) -> Fault:
    place = fault.service
    kinds = ["slow", "errors"] + ["queries"] * (system.services[place].uses_database and not plain)
    kind = draws.choice(kinds)
    spills = kind != "queries" and place + 1 < len(system.services) and not plain
    victim = place + (spills and draws.chance(0.4))
    service = system.services[victim]
    # Slow enough that no number of pods makes up for it.
    slowdown = len(service.shares) / service.pods / service.load * draws.between((1.15, 1.5))
    sizes = {"slow": slowdown, "errors": draws.between((0.12, 0.4)), "queries": draws.whole(9, 14)}
    return fault._replace(kind=kind, size=sizes[kind], victim=victim)


def draw_fault(
    draws: Draws, system: System, cause: Cause, onset: int, plain: bool
) -> tuple[System, Fault]:
    """`plain` leaves out the kinds whose signs show somewhere else."""
    place = {
        **dict.fromkeys((Cause.SALE, Cause.BOTNET, Cause.RETRY_STORM), system.tightest),
        **dict.fromkeys((Cause.BANK, Cause.CERTIFICATE), system.switch),
        Cause.AUTOSCALER: system.tightest,
        Cause.HOT_MERCHANT: system.keyed,
        Cause.FALSE_PAGE: system.with_side_topic,
    }.get(cause, draws.below(len(system.services)))
    service = system.services[place]
    partitions = len(service.shares)
    fault = Fault(cause, place, onset, partition=draws.below(partitions))
    match cause:
        case Cause.SALE:
            system = system.with_service(place, most=partitions).with_room_for(2.2, place)
            network = draws.choice(system.networks[:3]).name
            fault = fault._replace(size=draws.between((2.1, 2.3)), name=network)
        case Cause.BOTNET:
            network = draws.choice(system.networks[3:]).name
            fault = fault._replace(size=draws.between((0.8, 1.2)), name=network)
        case Cause.BANK:
            system = system.with_service(place, most=partitions // 2)
            fault = fault._replace(
                kind=draws.choice(("slow", "failing")), size=draws.between((0.45, 0.7))
            )
        case Cause.BAD_DEPLOY:
            fault = _bad_deploy(draws, system, fault, plain)
        case Cause.HOT_MERCHANT:
            # More than the one member that owns its partition can take.
            size = draws.between((1.05, 1.25)) / (service.pods * service.load)
            fault = fault._replace(size=size, name=draws.choice(system.merchants).name)
            system = system.with_service(place, autoscaled=True, cautious=False, most=partitions)
            system = system.with_room_for(1.0 + size, place)
        case Cause.CRASH_LOOP:
            fault = fault._replace(size=draws.between((1.15, 1.8)))
        case Cause.POLL_TIMEOUT:
            system = system.with_load(place, draws.between((0.36, 0.42)))
            service, interval = system.services[place], draws.choice((10.0, 15.0))
            batch = 250 * math.ceil(draws.between((1.4, 1.7)) * interval / service.seconds / 250)
            system = system.with_service(
                place, batch=batch, poll_interval=interval, autoscaled=False
            )
        case Cause.AUTOSCALER:
            kind = draws.choice(("capped", "flapping"))
            system = system.with_service(
                place, autoscaled=True, cautious=False, cooperative=False, start_delay=10.0
            )
            fault = fault._replace(kind=kind, size=draws.whole(6, 9))
        case Cause.RETRY_STORM:
            seconds = service.seconds * partitions / service.pods
            system = system.with_service(place, pods=partitions, most=partitions, seconds=seconds)
            system = system._replace(persistence=draws.between((0.52, 0.6)))
        case Cause.FALSE_PAGE:
            fault = fault._replace(kind=draws.choice(("markers", "dead exporter", "replay")))
        case Cause.DATABASE:
            users = [at for at, each in enumerate(system.services) if each.uses_database]
            fault = fault._replace(service=users[0], size=draws.between((4.0, 6.0)))
        case Cause.HUNG_CONSUMER:
            owned = partitions // service.pods
            fault = fault._replace(partition=fault.partition // owned * owned, size=owned)
    return system, fault
