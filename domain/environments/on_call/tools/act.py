"""The `act` tool: one change, as the orders that it comes to, each with its delay."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from aepo.domain.environments.core.tools import echo, number_within
from aepo.domain.environments.on_call.world.changes import Change
from aepo.domain.environments.on_call.world.faults import misconfiguration
from aepo.domain.environments.on_call.world.incident import LONGEST_WINDOW, Incident
from aepo.domain.environments.on_call.world.orders import WHOLE, Key, Order, Settings, usual_value
from aepo.domain.environments.on_call.world.system import System
from aepo.domain.errors import InvalidInputError

ACTIONS = (
    *("scale", "set", "restart", "rollback", "dead_letter", "reset_offsets", "renew_certificate"),
    *("shed", "block", "limit", "spread", "verify", "reroute", "failover"),
)
MOST_PODS = 48
ROLLOUT_STEPS = 4
"""Until most pods have what a rolling restart brings."""

_OF_THE_AUTOSCALER: dict[Key, tuple[float, float]] = {
    Key.LEAST: (1, MOST_PODS),
    Key.MOST: (1, MOST_PODS),
    Key.THRESHOLD: (1, 1_000_000),
    Key.WINDOW: (0, LONGEST_WINDOW),
}
_OF_THE_PODS: dict[Key, tuple[float, float]] = {
    Key.MEMORY: (128, 16_384),
    Key.BATCH: (1, 10_000),
    Key.POLL_INTERVAL: (1000, 3_600_000),
    Key.RETRIES: (0, 5),
}
SETTINGS = _OF_THE_AUTOSCALER | _OF_THE_PODS
_ROLLING = "Its pods restart a few at a time, over 90 s."


class Act(NamedTuple):
    action: str
    target: str = ""
    value: str = ""


class Done(NamedTuple):
    orders: Sequence[Order]
    text: str


def one_of(what: str, given: str, names: Sequence[str]) -> int:
    lowered = [name.lower() for name in names]
    if given.lower() not in lowered:
        problem = f"there is no {what} {echo(given)}" if given else f"name the {what}"
        raise InvalidInputError(f"{problem}: choose from {', '.join(names)}")
    return lowered.index(given.lower())


def _service(system: System, name: str) -> int:
    return one_of("service", name, [each.name for each in system.services])


def _whole(name: str, given: str, least: float, most: float) -> int:
    return round(number_within(name, given, least, most))


def _switch(value: str) -> bool:
    return one_of("value", value or "on", ("off", "on")) == 1


def _setting(system: System, place: int, text: str) -> tuple[Key, int]:
    name, _, given = (part.strip() for part in text.partition("="))
    service = system.services[place]
    keys = [*(_OF_THE_AUTOSCALER if service.autoscaled else ()), *_OF_THE_PODS]
    if not service.calls_bank:
        keys.remove(Key.RETRIES)
    key = keys[one_of(f"setting of {service.name}", name, keys)]
    if key is Key.MEMORY and (size := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([MG])i?B?", given)):
        given = str(float(size[1]) * (1024 if size[2] == "G" else 1))
    return key, _whole(f"{key} in Mi" if key is Key.MEMORY else key, given, *SETTINGS[key])


def _set(system: System, standing: Settings, act: Act, step: int) -> Done:
    """A Deployment or a ScaledObject is applied whole, so one call may set several things."""
    place = _service(system, act.target)
    values = dict(_setting(system, place, each) for each in act.value.split(","))
    least, most = (values.get(key, standing.value(key, place)) for key in (Key.LEAST, Key.MOST))
    if least > most:
        raise InvalidInputError(
            f"{Key.LEAST} ({least:g}) can't be over {Key.MOST} ({most:g}): set both, as in"
            f" {Key.LEAST}={least:g},{Key.MOST}={least:g}"
        )
    orders = [
        Order(step + (ROLLOUT_STEPS if key in _OF_THE_PODS else 1), key, place, float(value))
        for key, value in values.items()
    ]
    if values.keys() & _OF_THE_PODS.keys():
        return Done([*orders, Order(step, Key.RESTART, place)], f"Applied. {_ROLLING}")
    return Done(orders, "Applied. The autoscaler reads it within 15 s.")


def _rollback(incident: Incident, change: Change, again: bool, step: int) -> Done:
    """Rolling back a rollback puts the change back."""
    system, place = incident.system, change.service
    marked = Order(step + 1 + ROLLOUT_STEPS, Key.ROLLED_BACK, place, float(not again), change.id)
    said = f"{change.id} of {system.services[place].name} is {'put' if again else 'rolled'} back."
    if change.deploy:
        return Done([marked, Order(step + 1, Key.RESTART, place)], f"{said} {_ROLLING}")
    fault = next(each for each in incident.faults if each.name == change.id)
    undone = [
        each._replace(
            step=step + 1, value=each.value if again else usual_value(system, each.key, place)
        )
        for each in misconfiguration(system, fault)
    ]
    return Done([marked, *undone], said)


def _on_a_service(system: System, act: Act, step: int) -> Done:
    place = _service(system, act.target)
    service, restart = system.services[place], Order(step, Key.RESTART, place)
    match act.action:
        case "scale":
            pods = _whole("value, the number of pods,", act.value, 1, MOST_PODS)
            order = Order(step, Key.SCALE, place, pods)
            return Done([order], f"deployment/{service.name} scaled to {pods}.")
        case "dead_letter":
            partition = _whole("value, the partition,", act.value, 0, len(service.shares) - 1)
            order = Order(step + 2, Key.DEAD_LETTER, place, name=str(partition))
            said = f"The next message of {service.topic}-{partition} goes to {service.topic}.DLT."
            return Done([order], said)
        case "reset_offsets":
            orders = [restart, Order(step + 2, Key.RESET_OFFSETS, place)]
            return Done(orders, f"{service.name} restarts at the end of {service.topic}.")
        case "renew_certificate":
            orders = [restart, Order(step + ROLLOUT_STEPS, Key.RENEWED, place)]
            return Done(orders, f"{service.name} has a new certificate. {_ROLLING}")
    return Done([restart], f"deployment/{service.name} restarted. {_ROLLING}")


def _named(what: str, given: str, names: Sequence[str]) -> str:
    """Unlike a service, it is not listed: there are thousands, and finding it is the job."""
    for name in names:
        if name.lower() == given.lower():
            return name
    raise InvalidInputError(f"the edge has seen no {what} {echo(given)}: give its id as the target")


def carried_out(incident: Incident, earlier: Sequence[Order], act: Act, step: int) -> Done:
    system, action = incident.system, act.action
    if action in ("shed", "reroute", "verify") and not act.value:
        act = act._replace(value=act.target)  # They have no target, so that is what was meant.
    others = [each for each in incident.orders if each.step <= step]
    standing = Settings(system, [*others, *earlier], step + 2 * ROLLOUT_STEPS)
    match action:
        case "set":
            return _set(system, standing, act, step)
        case "rollback":
            past = [each for each in incident.changes if each.step <= step]
            change = next((each for each in past if each.id == act.target.lower()), None)
            if change is None:
                raise InvalidInputError(
                    f"there is no change {echo(act.target)}: the target is an id from"
                    " describe('changes')"
                )
            again = bool(standing.value(Key.ROLLED_BACK, change.service, change.id))
            return _rollback(incident, change, again, step)
        case "shed" | "reroute":
            percent = number_within("value, a per cent,", act.value.removesuffix("%"), 0, 100)
            said = "is turned away" if action == "shed" else f"goes to {system.backup_rail}"
            order = Order(step + 1, Key(action), WHOLE, percent / 100)
            return Done([order], f"{percent:g}% of the traffic {said}, until you change it.")
        case "block" | "limit" | "spread":
            what, known = (
                ("network", system.networks)
                if action == "block"
                else ("merchant", system.merchants)
            )
            name, on = _named(what, act.target, [each.name for each in known]), _switch(act.value)
            order = Order(step + (3 if action == "spread" else 1), Key(action), WHOLE, on, name)
            return Done([order], f"{action} is {'on' if on else 'off'} for {name}.")
        case "verify":
            on = _switch(act.value)
            said = f"Full verification is {'on' if on else 'off'}."
            return Done([Order(step + 1, Key.VERIFY, WHOLE, on)], said)
        case "failover":
            orders = [Order(step + at, Key.DATABASE_DOWN, WHOLE, at == 1) for at in (1, 3)]
            return Done(orders, f"{system.database} fails over, and is down for 30 s.")
    return _on_a_service(system, act, step)
