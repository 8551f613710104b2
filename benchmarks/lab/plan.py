"""A plan: the sites, the groups that run on them, their traffic and what goes wrong."""

import math
import tomllib
from fnmatch import fnmatch
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from msgspec import Meta, Struct, field
from msgspec.structs import replace

from lab.errors import LabError

PLANS = Path(__file__).parent / "plans"
Amount = Annotated[float, Meta(ge=0, le=100_000)]
Count = Annotated[int, Meta(ge=1, le=1000)]
Size = Annotated[int, Meta(ge=0, le=1000)]
Name = Annotated[str, Meta(pattern="^[a-z][a-z0-9-]{0,39}$")]
Curve = Amount | Annotated[list[tuple[Amount, Amount]], Meta(min_length=1)]
"""A constant, or values by the second, joined by straight lines."""

SHORTEST_S, LONGEST_S = 10, 6 * 3600
WAVE, WAVE_S = 0.04, 47
OVERLOAD_SETTLES = 0.35
"""The share of an overload that passes before the members' speed is measured."""


class Site(Struct, frozen=True, forbid_unknown_fields=True):
    """How a group's consumers are built and run. The defaults are the Java client's."""

    call_ms: Amount
    client: Literal["java", "librdkafka"] = "java"
    partitions: Count = 12
    topics: Annotated[list[Amount], Meta(min_length=1, max_length=9)] = field(
        default_factory=lambda: [1.0]
    )
    """Each topic's weight in the traffic."""
    skew: Amount = 0
    message_bytes: Annotated[int, Meta(ge=0, le=100_000)] = 100
    transactions: bool = False
    sends_per_s: Annotated[int, Meta(ge=1, le=100)] = 5
    cpu_ms: Amount = 0
    cpu_request_m: Count = 100
    pooled_ms: Amount = 0
    pool: Count = 1000
    poll_ms: Amount = 0
    commit: Literal["auto", "sync"] = "auto"
    members_per_pod: Count = 1
    static: bool = False
    start_s: Amount = 20
    settings: dict[str, str | int] = field(default_factory=dict)


class Fault(Struct, frozen=True, forbid_unknown_fields=True):
    kind: Literal["poison", "blocked", "crash", "livelock", "replay"]
    start: Amount
    end: Amount
    pods: Count = 2


class Group(Struct, frozen=True, forbid_unknown_fields=True):
    site: Site
    rate: Curve
    pods: Size = 4
    seed: int = 1
    seconds: int = 0
    """When its recording ends, if before the plan does."""
    recorded_as: Name | None = None
    slow: Curve = 1
    hot: Curve = 0
    victim: Size = 5
    fault: Fault | None = None
    deploys: list[Amount] = field(default_factory=list)
    overload: Amount = 0
    """The rate after its recording ends, which shows a member's speed."""
    schedule: list[tuple[Amount, Size]] = field(default_factory=list)
    manifest: str | None = None
    program: str | None = None

    def topics(self, name: str) -> list[str]:
        return [name, *(f"{name}-{n + 1}" for n in range(1, len(self.site.topics)))]

    def rates(self, seconds: int) -> list[float]:
        rates = by_second(self.rate, self.seconds) + [self.overload] * (seconds - self.seconds)
        return [round(rate * (1 + WAVE * math.sin(t / WAVE_S)), 1) for t, rate in enumerate(rates)]

    def shares(self) -> list[float]:
        """Of the traffic, for each partition of each topic."""
        ranks = np.arange(1, self.site.partitions + 1) ** -float(self.site.skew)
        weights = np.outer(self.site.topics, ranks).ravel()
        return list(map(float, weights / weights.sum()))


class Plan(Struct, frozen=True, forbid_unknown_fields=True):
    seconds: Annotated[int, Meta(ge=SHORTEST_S, le=LONGEST_S)]
    groups: Annotated[dict[Name, Group], Meta(min_length=1)]
    scrape_s: Annotated[int, Meta(ge=1, le=300)] = 15

    @property
    def is_long(self) -> bool:
        return self.seconds > 300


def by_second(curve: Curve, seconds: int) -> list[float]:
    if not isinstance(curve, list):
        return [curve] * seconds
    times, values = zip(*sorted(curve), strict=True)
    return list(map(float, np.interp(range(seconds), times, values)))


def read_plan(name: str, only: list[str], seconds: int | None = None) -> Plan:
    if seconds is not None and not SHORTEST_S <= seconds <= LONGEST_S:
        raise LabError(f"A run lasts from {SHORTEST_S} to {LONGEST_S} seconds.")
    shipped = PLANS / f"{name}.toml"
    path = shipped if name.isidentifier() and shipped.exists() else Path(name)
    try:
        plan = msgspec.convert(_resolved(path), Plan)
    except (OSError, ValueError, TypeError, AttributeError, msgspec.ValidationError) as error:
        raise LabError(f"Cannot read the plan {path}: {error}") from error
    groups = {
        name: _squeezed(_checked(name, group, plan, path), (seconds or plan.seconds) / plan.seconds)
        for name, group in plan.groups.items()
        if not only or any(fnmatch(name, pattern) for pattern in only)
    }
    if not groups:
        raise LabError(f"No group of {path} is named {' or '.join(only)}.")
    return replace(plan, groups=groups, seconds=seconds or plan.seconds)


def _resolved(path: Path) -> dict[str, Any]:
    """A group takes what it doesn't say from the one that it is `like`, and names its site."""
    document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    sites, groups = document.pop("sites", {}), document.get("groups", {})
    done: dict[str, Any] = {}
    for name, group in groups.items():
        if (like := group.pop("like", None)) and like not in done:
            raise ValueError(f"{name} is like {like}, which is no group above it")
        if isinstance(site := group.get("site"), str):
            if site not in sites:
                raise ValueError(f"{name} runs on {site}, which is not under [sites]")
            group["site"] = sites[site]
        done[name] = done.get(like, {}) | group
        try:
            msgspec.convert(done[name], Group)
        except msgspec.ValidationError as error:
            raise ValueError(f"in {name}: {error}") from error
    return document | {"groups": done}


def _checked(name: str, group: Group, plan: Plan, path: Path) -> Group:
    site, end = group.site, group.seconds or plan.seconds
    targeted = group.hot != 0 or (group.fault and group.fault.kind in ("poison", "blocked"))
    problems = {
        "has more than one of schedule, manifest and program": (
            sum(map(bool, [group.schedule, group.manifest, group.program])) > 1
        ),
        "has `seconds` outside the plan's": not 0 < end <= plan.seconds,
        "needs `seconds` that leave time for its overload": group.overload and end == plan.seconds,
        "has a victim that is no partition": (
            targeted and group.victim >= site.partitions * len(site.topics)
        ),
        "has no topic with traffic": not any(site.topics),
        "has a pool, which librdkafka's pods can't share": (
            site.client == "librdkafka" and site.pooled_ms
        ),
        "has a topic with another group's name": {*group.topics(name)[1:]} & {*plan.groups},
    }
    for problem, found in problems.items():
        if found:
            raise LabError(f"In {path}, {name} {problem}.")
    return replace(
        group,
        seconds=end,
        manifest=group.manifest and str(path.parent / group.manifest),
        program=group.program and group.program.replace("{plan}", str(path.parent)),
    )


def _squeezed(group: Group, factor: float) -> Group:
    def curve(points: Curve) -> Curve:
        return [(t * factor, value) for t, value in points] if isinstance(points, list) else points

    fault = group.fault
    return replace(
        group,
        seconds=math.ceil(round(group.seconds * factor, 6)),
        rate=curve(group.rate),
        slow=curve(group.slow),
        hot=curve(group.hot),
        fault=fault and replace(fault, start=fault.start * factor, end=fault.end * factor),
        deploys=[t * factor for t in group.deploys],
        schedule=[(t * factor, pods) for t, pods in group.schedule],
    )
