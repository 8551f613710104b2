"""The investigator: it queries, treats what it finds, and watches until the system is well.

It knows the causes of `easy`, `medium` and `hard`, as an agent that was trained on them would.
"""

import re

from aepo.domain.environments.on_call.players.reading import Calls, Desk, Finding
from aepo.domain.environments.on_call.players.treatments import (
    shed_until_drained,
    treat,
)
from aepo.domain.environments.on_call.players.triage import CHECKS, Behind, backlogs, unserved_share
from aepo.domain.environments.on_call.world.faults import Cause

_ROUNDS = 3
_WELL = 0.02
_DEEP = 0.6
# One of these accounts for the traffic, and for a backlog that has no other cause.
_OF_TRAFFIC = {Cause.SALE, Cause.BOTNET, Cause.HOT_MERCHANT, Cause.RETRY_STORM}
_IN_THE_LOGS = (
    (Cause.CRASH_LOOP, r"OOMKilled()"),
    (Cause.POLL_TIMEOUT, r"poll timeout()"),
    (Cause.POISON, r"x\d\d+ .*Deserialization\S+ at \S+-(\d+) "),
    (Cause.BAD_DEPLOY, r"(?:NullPointer|IllegalArgument)()"),
    (Cause.BANK, r"x\d{5,} .*failed with 503()"),
)


def _is_news(finding: Finding, known: list[Finding], treated: set[str]) -> bool:
    causes = {each.cause for each in known}
    if finding.cause in causes or len(known) == 2:
        return False
    if finding.cause in _OF_TRAFFIC and causes & _OF_TRAFFIC:
        return False
    return finding.service not in treated or finding.cause in (Cause.BOTNET, Cause.SALE)


def _from_logs(desk: Desk) -> Calls[list[Finding]]:
    """With no metrics, it reads every log and manifest."""
    known, chain = [], (yield from desk.chain())
    edge = yield from desk.read("logs", service="edge", minutes=5)
    signs = (
        (Cause.BOTNET, r"[7-9]\d% new cards"),
        (Cause.HOT_MERCHANT, r"m-\d+: \d\d%"),
        (Cause.SALE, r"AS\d+: [4-9]\d%"),
    )
    for cause in [cause for cause, pattern in signs if re.search(pattern, edge)][:1]:
        for service in chain if cause is Cause.SALE else chain[:1]:
            yield from treat(desk, Finding(cause, service))
        known.append(Finding(cause, "edge"))
    for service in chain:
        lines = yield from desk.read("logs", service=service, minutes=5)
        found = [(cause, re.search(pattern, lines)) for cause, pattern in _IN_THE_LOGS]
        for finding in [Finding(cause, service, sign[1]) for cause, sign in found if sign][:1]:
            known.append((yield from treat(desk, finding)))
    for service in chain if not known and "504" in edge else ():
        if "minReplicaCount: 1\n" in (yield from desk.describe(service)):
            known.append((yield from treat(desk, Finding(Cause.AUTOSCALER, service))))
    return known


def _clear_backlog(
    desk: Desk, known: list[Finding], behind: Behind, first_time: bool
) -> Calls[None]:
    """While nearly every customer gives up anyway, turning them away costs nothing."""
    just_shed = first_time and any(each.cause is Cause.RETRY_STORM for each in known)
    if behind and known and not just_shed and (yield from unserved_share(desk)) > _DEEP:
        yield from shed_until_drained(desk, behind)


def investigate(desk: Desk, page: str) -> Calls[None]:
    if desk.without == "query":
        yield from desk.resolve((yield from _from_logs(desk)))
        return
    known: list[Finding] = []
    treated: set[str] = set()
    for turn in range(_ROUNDS):
        behind, before = (yield from backlogs(desk)), len(known)
        for check in CHECKS:
            for finding in (yield from check(desk, behind)) if len(known) < 2 else ():
                if _is_news(finding, known, treated):
                    treated.add(finding.service)
                    known.append((yield from treat(desk, finding)))
        if not behind and len(known) == before and turn == 0:
            # Before it calls a page false it looks again, since some faults come and go.
            yield from desk.call("wait", minutes=2)
            desk.said.clear()
            continue
        if not behind and len(known) == before:
            break
        yield from _clear_backlog(desk, known, behind, first_time=turn == 0)
        yield from desk.call("wait", minutes=1.5)
        desk.said.clear()
        if (yield from unserved_share(desk)) < _WELL:
            break
    yield from desk.resolve(known)
