"""The `logs` tool. Like lines are grouped, and what they say follows from the run itself."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from aepo.domain.environments.core.draws import Draws
from aepo.domain.environments.on_call.plant import records as at
from aepo.domain.environments.on_call.tools.act import one_of
from aepo.domain.environments.on_call.tools.log_words import FORMATS, WORDS
from aepo.domain.environments.on_call.world.faults import Cause, Fault, is_active, turning_points
from aepo.domain.environments.on_call.world.incident import (
    ONSET,
    Incident,
    first_columns,
    network_shares,
)
from aepo.domain.environments.on_call.world.orders import Key, Order, Settings
from aepo.domain.environments.on_call.world.paging import clock
from aepo.domain.environments.on_call.world.runs import Run
from aepo.domain.environments.on_call.world.system import EDGE

MOST_LINES = 12
_ALWAYS = 10**6
_EVENTS = {
    Cause.POISON: "bad record",
    Cause.POLL_TIMEOUT: "election",
    Cause.RETRY_STORM: "cache",
    Cause.CERTIFICATE: "handshake",
    Cause.HUNG_CONSUMER: "blocked",
}


class Lines(NamedTuple):
    """A run of like lines."""

    event: str
    first: int
    last: int
    a_step: float
    facts: dict[str, Any]


@dataclass(frozen=True)
class Logs:
    incident: Incident
    orders: Sequence[Order]
    run: Run
    since: int

    def _counted(self, event: str, column: int, **facts: Any) -> Iterator[Lines]:
        """One line for each time that a counter rose."""
        steps = range(self.since, self.run.step + 1)

        def count(step: int) -> float:
            return self.run.scrape(step)[column]

        before, after = count(steps[0]), count(steps[-1])
        if after >= before + 1:
            first = steps[bisect_right(steps, before, key=count)]
            last = steps[bisect_left(steps, after, key=count)]
            yield Lines(event, first, last, (after - before) / (last - first + 1), facts)

    def _while(self, fault: Fault, event: str, a_step: float, **facts: Any) -> Lines:
        turns = sorted({*turning_points(fault), *(each.step for each in self.orders)})
        ends = (
            step
            for step in turns
            if step > fault.onset
            and not is_active(fault, Settings(self.incident.system, self.orders, step), step)
        )
        return Lines(event, fault.onset + 1, next(ends, _ALWAYS), a_step, facts)

    def _of_fault(self, fault: Fault, place: int, first: int) -> Iterator[Lines]:
        system = self.incident.system
        service, flood = system.services[place], system.rate * at.STEP_SECONDS
        if fault.cause in _EVENTS and fault.service == place:
            commit = first + at.OFFSETS + 3 * fault.partition + 1
            offset = int(self.run.scrape(fault.onset + 2)[commit])
            a_step = flood / 2 if fault.cause is Cause.CERTIFICATE else 3.0
            facts = {"partition": fault.partition, "offset": offset}
            yield self._while(fault, _EVENTS[fault.cause], a_step, **facts)
        elif fault.kind == "errors" and fault.victim == place:
            event = "exception" if fault.service == place else "payload"
            yield self._while(fault, event, flood * fault.size)
        elif (fault.kind == "queries" or fault.cause is Cause.DATABASE) and service.uses_database:
            yield self._while(fault, "slow query", 40.0, name=system.database)
        elif fault.kind == "slow" and fault.cause is Cause.BAD_DEPLOY:
            if fault.victim == place != fault.service:
                yield self._while(fault, "large", 3.0)
        elif fault.kind == "replay" and fault.service == place:
            yield self._while(fault, "replay", 2.0, name=system.side_topic)

    def _noise(self, place: int, first: int, draws: Draws) -> Iterator[Lines]:
        """Alarming lines that have always been there, or that came once and meant nothing."""
        service = self.incident.system.services[place]
        yield Lines("invalid", 0, _ALWAYS, 0.015 * self.incident.system.rate, {})
        facts: dict[str, Any] = {"percent": round(100 * service.memory_used)}
        for event in ("deprecated", "heap", "tracing", "expiring"):
            if draws.chance(self.incident.decoys * 0.6):
                yield Lines(event, 0, _ALWAYS, draws.between((0.2, 3.0)), facts)
        for event in ("bad record", "election", "cache", "slow query"):
            step, partition = ONSET + draws.whole(-30, 8), draws.below(len(service.shares))
            commit = self.run.scrape(min(step, self.run.step))[
                first + at.OFFSETS + 3 * partition + 1
            ]
            happens = draws.chance(self.incident.decoys * 0.3) and commit >= 0
            if happens and (service.uses_database or event != "slow query"):
                facts = {"partition": partition, "offset": int(commit)}
                yield Lines(event, step, step, 3.0, facts | {"name": self.incident.system.database})

    def of_service(self, place: int, draws: Draws) -> Iterator[Lines]:
        system, first = self.incident.system, first_columns(self.incident.system)[place]
        yield from self._noise(place, first, draws)
        steps = range(self.since, self.run.step + 1)
        if busy := [step for step in steps if self.run.scrape(step)[first + at.OUTPUT] > 0]:
            a_step = 3.0 * system.services[place].pods * len(busy) / (busy[-1] - busy[0] + 1)
            yield Lines("batch", busy[0], busy[-1], a_step, {})
        yield from self._counted("rebalance", first + at.REBALANCES)
        yield from self._counted("killed", first + at.RESTARTS)
        yield from self._counted("evicted", first + at.EVICTIONS)
        if system.services[place].calls_bank:
            yield from self._counted("bank", at.BANK_CALLS + 1, name=system.bank)
            yield from self._counted("bank", at.BANK_CALLS + 5, name=system.backup_rail)
        for fault in self.incident.faults:
            yield from self._of_fault(fault, place, first)
        for change in self.incident.changes:
            if change.deploy and change.service == place:
                pods = system.services[place].pods
                yield Lines("started", change.step, change.step, pods, {"name": change.id})
        settings = Settings(system, self.orders, self.run.step)
        culprits = {fault.name for fault in self.incident.faults}
        for name in sorted(set(settings.names(Key.ROLLED_BACK, place)) - culprits):
            if undone := settings.last(Key.ROLLED_BACK, place, name):
                yield Lines("regression", undone.step, _ALWAYS, 0.6 * system.rate, {})

    def of_edge(self, draws: Draws) -> Iterator[Lines]:
        system, faults = self.incident.system, self.incident.faults
        networks, merchants = dict(system.networks), dict(system.merchants)
        bots, flagged = "", draws.choice(system.networks).name
        is_flagged = draws.chance(self.incident.decoys * 0.5)
        for fault in faults:
            if fault.cause in (Cause.SALE, Cause.BOTNET):
                networks, flagged, is_flagged = network_shares(system, fault), fault.name, True
                bots = fault.name if fault.cause is Cause.BOTNET else ""
            elif fault.cause is Cause.HOT_MERCHANT:
                merchants = {
                    name: (share + fault.size * (name == fault.name)) / (1 + fault.size)
                    for name, share in system.merchants
                }
        if is_flagged:
            yield Lines("anomaly", ONSET + 2, _ALWAYS, 0.25, {"name": flagged})
        for name, share in sorted(networks.items(), key=lambda each: -each[1])[:4]:
            new, amount = ((70, 96), (1.0, 6.0)) if name == bots else ((6, 30), (18.0, 60.0))
            facts = {"name": name, "percent": round(100 * share), "new": draws.whole(*new)}
            facts["amount"] = f"{draws.between(amount):.2f}"
            yield Lines("network", 0, _ALWAYS, 0.25, facts)
        for name, share in sorted(merchants.items(), key=lambda each: -each[1])[:3]:
            yield Lines("merchant", 0, _ALWAYS, 0.25, {"name": name, "percent": round(100 * share)})
        settings = Settings(system, self.orders, self.run.step)
        for name in settings.names(Key.BLOCK):
            if order := settings.last(Key.BLOCK, name=name):
                yield Lines("refusing", order.step, _ALWAYS, 0.25, {"name": name})
        yield from self._counted("timeout", at.TIMED_OUT)

    def of_database(self) -> Iterator[Lines]:
        yield Lines("checkpoint", 0, _ALWAYS, 0.1, {})
        for fault in self.incident.faults:
            if fault.cause is Cause.DATABASE:
                yield self._while(fault, "disk", 1.0)


def search(logs: Logs, name: str, pattern: str, draws_for: Sequence[Draws]) -> str:
    """`draws_for` has the luck of each service's noise, and then the edge's."""
    system, now = logs.incident.system, logs.run.step
    count = len(system.services)
    names = [*(each.name for each in system.services), EDGE, system.database]
    place = one_of("service", system.database if name == "database" else name, names)
    if place < count:
        found = logs.of_service(place, draws_for[place])
    else:
        found = logs.of_edge(draws_for[place]) if place == count else logs.of_database()
    service = system.services[place % count]
    words = [word.strip() for word in pattern.lower().split("|")]
    written = []
    for event, began, ended, a_step, facts in found:
        first, last = max(began, logs.since), min(ended, now)
        level, text = WORDS[event][0], WORDS[event][1 + system.novel]
        text = text.format(topic=service.topic, **facts)
        if first <= last and any(word in f"{level} {text}".lower() for word in words):
            levels = {"level": level, "lower": level.lower(), "letter": level[0]}
            line = FORMATS[service.log_format].format(
                time=clock(system, last), service=names[place], text=text, **levels
            )
            times = max(1, round(a_step * (last - first + 1)))
            written.append((-last, -first, f"x{times} since {clock(system, first)} | {line}"))
    if not written:
        return "No line matches."
    lines = [line for *_, line in sorted(written, key=lambda each: each[:2])]
    more = [f"and {len(lines) - MOST_LINES} more kinds: give a pattern."] * (
        len(lines) > MOST_LINES
    )
    return "\n".join(["count since first | latest line of its kind", *lines[:MOST_LINES], *more])
