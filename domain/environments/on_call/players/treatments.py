"""What the investigator does about each finding. It returns the finding as it now believes it."""

import re
from collections.abc import Iterable

from aepo.domain.environments.on_call.players.reading import (
    Calls,
    Desk,
    Finding,
    seconds_between,
    series_in,
)
from aepo.domain.environments.on_call.world.faults import Cause
from aepo.domain.environments.on_call.world.metrics import LAG

_RECENT_SECONDS = 25 * 60
# What it asks for when it can't read a manifest.
_MANY_PODS, _MUCH_MEMORY = 24, 4096


def _number(pattern: str, text: str, otherwise: int) -> int:
    found = re.search(pattern, text)
    return int(found[1]) if found else otherwise


def add_pods(desk: Desk, service: str) -> Calls[None]:
    """As many as it has partitions, in one step."""
    manifest = yield from desk.describe(service)
    pods = _number(r"\((\d+) partitions", manifest, _MANY_PODS)
    if service in desk.scaled or _number(r"replicas: (\d+)", manifest, 0) >= pods:
        return
    desk.scaled.add(service)
    if "No autoscaler" not in manifest:
        both = f"minReplicaCount={pods},maxReplicaCount={pods}"
        if (yield from desk.act("set", service, both)):
            return
    yield from desk.act("scale", service, pods)


def _recent_deploys(desk: Desk, services: list[str]) -> Calls[list[tuple[str, str, str]]]:
    """The id, time and service of each, the earliest first."""
    listed = re.findall(r"(chg-\d+) (\S+) (\S+) deploy", (yield from desk.describe("changes")))
    return [
        each
        for each in reversed(listed)
        if each[2] in services and seconds_between(each[1], desk.time) < _RECENT_SECONDS
    ]


def roll_back(desk: Desk, finding: Finding) -> Calls[Finding]:
    """The first deploy, of the service or the one that feeds it, after which the graph was bad."""
    chain = yield from desk.chain()
    place = chain.index(finding.service) if finding.service in chain else 0
    deploys = yield from _recent_deploys(desk, chain[max(0, place - 1) : place + 1])
    for change, time, service in deploys:
        if change != deploys[-1][0] and finding.detail:
            back = max(1, seconds_between(time, desk.time) - 105)
            then = finding.detail.replace("[1m]", f"[1m] offset {back}s")
            rows = yield from desk.query(then, minutes=0)
            ours = [each for each in rows if each.labels["application"] == finding.service]
            if ours and ours[0].now < finding.line:
                continue
        yield from desk.act("rollback", change)
        return finding._replace(service=service)
    return finding


def _worst_at_the_edge(desk: Desk, pattern: str) -> Calls[str]:
    """`pattern` finds names, each with a figure."""
    lines = yield from desk.read("logs", service="edge")
    found = [(int(figure), name) for name, figure in re.findall(pattern, lines)]
    return max(found, default=(0, ""))[1]


def shed_until_drained(desk: Desk, services: Iterable[str]) -> Calls[None]:
    """Meanwhile these services get more pods."""
    yield from desk.act("shed", "", 100)
    for service in services:
        yield from add_pods(desk, service)
    for _ in range(6):
        table = yield from desk.call("query", promql=f"sum({LAG})", minutes=1.25)
        lags = [value or 0.0 for each in series_in(table) for value in each.values] or [0.0] * 3
        # At this pace it would be gone in a minute.
        if lags[-1] <= 2 * (lags[-3] - lags[-1]) or lags[-1] < 0.1 * lags[0]:
            break
        yield from desk.call("wait", minutes=0.5)
    yield from desk.act("shed", "", 0)


def treat(desk: Desk, finding: Finding) -> Calls[Finding]:
    cause, service = finding.cause, finding.service
    if cause is Cause.BAD_DEPLOY:
        return (yield from roll_back(desk, finding))
    if cause in (Cause.SALE, Cause.AUTOSCALER):
        yield from add_pods(desk, service)
    elif cause is Cause.BOTNET:
        # The network whose cards are the newest.
        if name := (yield from _worst_at_the_edge(desk, r"(AS\d+)\D+\d+(?: in 100)?\D+(\d+)%")):
            yield from desk.act("block", name)
    elif cause is Cause.HOT_MERCHANT:
        if name := (yield from _worst_at_the_edge(desk, r"(m-\d+)\D+(\d+)")):
            yield from desk.act("spread", name)
    elif cause is Cause.BANK:
        yield from desk.act("reroute", "", 85)
        yield from desk.act("set", service, "retries=1")
    elif cause is Cause.POISON:
        yield from desk.act("dead_letter", service, finding.detail)
    elif cause is Cause.CRASH_LOOP:
        limit = _number(r"memory: (\d+)", (yield from desk.describe(service)), _MUCH_MEMORY)
        yield from desk.act("set", service, f"memory={2 * limit}Mi")
    elif cause is Cause.POLL_TIMEOUT:
        yield from desk.act("set", service, "max.poll.records=200")
    elif cause is Cause.RETRY_STORM:
        yield from shed_until_drained(desk, ())
    return finding
