"""A scan in words and cells, for a terminal or a page."""

from collections.abc import Iterator

from aepo.adapters.reports.terminal import Block, Listing, Paragraph, Table
from aepo.application.diagnostics import Severity
from aepo.application.pipeline.incidents.wording import iso_time
from aepo.application.pipeline.scan.results import GroupScan, ScanResult, Status
from aepo.application.pipeline.scan.sizing import MOST_HEADROOM
from aepo.application.words import counted, duration, figure, listed

HEADER = ("status", "pods", "advised", "busy", "headroom", "longest\nwait", "speed\nfrom")
KEY = (
    "Advised is the least fixed size that keeps the limit with 15% of a member's time to spare."
    " Headroom is the multiple of the recorded traffic at which a group first passes its limit."
)
_WORDS = {Status.AT_RISK: "at risk", Status.OK: "fine"}
_MOST_INCIDENTS, _MOST_NAMED = 3, 4


def headline(result: ScanResult) -> str:
    counts = [f"{n:,} {_WORDS.get(it, it)}" for it in Status if (n := result.count(it))]
    load = "" if result.traffic == 1 else f" at {result.traffic:g} times the recorded traffic"
    now, spare = result.consumers_now, result.spare
    changes = [f"{spare:,} could go"] * bool(spare)
    if needed := result.consumers_advised - now + spare:
        changes.append(f"{needed:,} more {'is' if needed == 1 else 'are'} needed")
    lead = "Of" if spare else "Beyond"
    pods = f" {lead} {counted(now, 'pod')}, {listed(changes)}." if changes else ""
    return f"{counted(len(result.groups), 'group')}{load}: {listed(counts)}.{pods}"


def advice_in_words(group: GroupScan) -> str:
    """Empty unless it needs more than it has."""
    advice = group.advice
    if advice is None or not advice.scale_up_before_s or group.status is not Status.AT_RISK:
        return ""
    more = f" on {advice.partitions:,} partitions" * (advice.partitions != group.partitions)
    ahead = duration(advice.scale_up_before_s)
    return f"It needs {counted(advice.consumers, 'pod')}{more}, asked for {ahead} ahead."


def cells(group: GroupScan) -> list[str]:
    headroom, wait = group.headroom, group.longest_wait_s
    return [
        str(group.status),
        "" if group.consumers is None else f"{group.consumers:,}",
        f"{group.advice.consumers:,}" if group.advice else "",
        "" if group.busy is None else f"{group.busy:.0%}",
        "" if headroom is None else f"{'>' * (headroom >= MOST_HEADROOM)}{figure(headroom)}x",
        "" if wait is None else duration(round(wait)),
        group.speed_from or "",
    ]


def _incidents(group: GroupScan) -> Iterator[str]:
    worst = sorted(group.incidents, key=lambda it: -it.longest_wait_s)[:_MOST_INCIDENTS]
    for it in sorted(worst):
        evidence = " ".join(it.evidence) or it.why
        yield f"{group.name}, {iso_time(it.opened)}, {it.cause.value}: {evidence}"
    if others := len(group.incidents) - len(worst):
        yield f"{group.name} had {counted(others, 'lesser incident')} too."


def _warnings(result: ScanResult) -> Iterator[str]:
    """What many groups have in common is said once."""
    groups: dict[str, list[str]] = {}
    for group in result.groups:
        for it in group.diagnostics:
            if it.severity is not Severity.INFO and group.status is not Status.INACTIVE:
                groups.setdefault(it.message, []).append(group.name)
    for message, names in groups.items():
        more = [f"{len(names) - _MOST_NAMED:,} more"] * (len(names) > _MOST_NAMED)
        yield f"{listed([*names[:_MOST_NAMED], *more])}: {message}"
    yield from map(str, result.diagnostics)


def blocks(result: ScanResult) -> Iterator[Block]:
    yield Paragraph(headline(result), bold=True)
    yield Table("Worst first", HEADER, [[it.name, *cells(it)] for it in result.groups])
    yield Paragraph(KEY)
    at_risk = (it for it in result.groups if it.status is Status.AT_RISK)
    yield Listing(
        "At risk", [f"{it.name}: {it.reason} {advice_in_words(it)}".strip() for it in at_risk]
    )
    yield Listing("Incidents", [it for group in result.groups for it in _incidents(group)])
    yield Listing("Warnings", list(_warnings(result)))
