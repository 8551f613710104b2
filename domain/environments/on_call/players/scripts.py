"""Baselines that never look at a metric or a log."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from aepo.domain.environments.on_call.players.reading import Calls, Desk, Finding, Procedure
from aepo.domain.environments.on_call.players.treatments import add_pods, treat
from aepo.domain.environments.on_call.world.faults import Cause


def nobody(desk: Desk, page: str) -> Calls[None]:
    yield from ()


def _suspects(desk: Desk, page: str) -> Calls[list[str]]:
    """The group that the page names, or else every service."""
    named = re.search(r'consumergroup="(.+?)"', page)
    return [named[1]] if named else (yield from desk.chain())


def always_scale(desk: Desk, page: str) -> Calls[None]:
    services = yield from _suspects(desk, page)
    for service in services:
        yield from add_pods(desk, service)
    yield from desk.resolve([Finding(Cause.SALE, "edge")])


def always_roll_back(desk: Desk, page: str) -> Calls[None]:
    change, _, service = (yield from desk.describe("changes")).split()[:3]
    yield from desk.act("rollback", change)
    yield from desk.resolve([Finding(Cause.BAD_DEPLOY, service)])


def shotgun(desk: Desk, page: str) -> Calls[None]:
    """Every remedy that needs no name and does little harm, on every suspect."""
    services = yield from _suspects(desk, page)
    for service in services:
        yield from desk.act("set", service, "memory=4096,max.poll.records=200")
        yield from add_pods(desk, service)
    yield from desk.act("reroute", "", 85)
    yield from desk.act("shed", "", 100)
    yield from desk.call("wait", minutes=2)
    yield from desk.act("shed", "", 0)
    yield from desk.resolve([Finding(Cause.BAD_DEPLOY, services[0])])


def _guessing(cause: Cause, desk: Desk, page: str) -> Calls[None]:
    services = yield from _suspects(desk, page)
    for service in services:
        yield from treat(desk, Finding(cause, service))
    yield from desk.resolve([Finding(cause, services[0])])


MOVES: dict[str, Procedure] = {
    "nothing": nobody,
    "scale": always_scale,
    "roll back": always_roll_back,
    "shotgun": shotgun,
    "memory": partial(_guessing, Cause.CRASH_LOOP),
    "batch": partial(_guessing, Cause.POLL_TIMEOUT),
}


def kind_of(page: str) -> str:
    """All that tells one page from another: its summary, and whether it names a group."""
    return page.rpartition(": ")[2].partition(".")[0] + " (named)" * ("consumergroup" in page)


@dataclass(frozen=True)
class ByPage:
    """One of `MOVES` for each kind of page, and the shotgun for the rest."""

    moves: Mapping[str, str]

    def __call__(self, desk: Desk, page: str) -> Calls[None]:
        return MOVES[self.moves.get(kind_of(page), "shotgun")](desk, page)


# The best on training seeds of `medium`, as `benchmarks/on_call.py --search` finds.
BEST_BY_PAGE = ByPage(
    {
        "fewer payments than usual reach the end of the pipeline": "nothing",
        "payments are estimated to wait too long": "nothing",
        "support is getting complaints about payments": "memory",
    }
)
