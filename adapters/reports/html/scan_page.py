"""The fleet at a glance, and then each group: as a scan's report, and inside the console."""

from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Any

from aepo.adapters.reports.html.small_charts import HEIGHT, WIDTH, charts_of, incident_bands
from aepo.adapters.reports.page import render_page
from aepo.adapters.reports.provenance import Provenance
from aepo.adapters.reports.scan_words import KEY, headline
from aepo.application.diagnostics import FrontEnd
from aepo.application.pipeline.scan.results import GroupScan, ScanResult, Status
from aepo.application.pipeline.scan.sizing import MOST_HEADROOM
from aepo.application.recordings.readings.site_units import SiteUnits
from aepo.application.words import counted, duration, figure
from aepo.domain.pipeline.monitoring.incidents import Incident

STATUSES = {
    Status.AT_RISK: "at risk",
    Status.UNKNOWN: "unknown",
    Status.OVER_PROVISIONED: "over-provisioned",
    Status.OK: "fine",
    Status.INACTIVE: "inactive",
}
EVIDENCE = {
    "backlog": "from a backlog",
    "catch-up": "from how it caught up after a pause",
    "busy": "from how busy its members were",
    "cpu": "from its CPU",
    "lower-bound": "the fastest that it was seen to work",
}
_INCIDENTS_SHOWN = 5
_CLOCK = "%Y-%m-%d %H:%M %Z"


def _range(group: GroupScan, name: str) -> str:
    low, high = group.intervals.get(name, (0, 0))
    return f" ({figure(low)} to {figure(high)})" if figure(low) != figure(high) else ""


def _at_least(group: GroupScan) -> str:
    return "at least " * (group.speed_from == "lower-bound")


def _facts(group: GroupScan) -> list[tuple[str, str]]:
    facts, advice = [], group.advice
    if advice:
        words = f"{counted(advice.consumers, 'pod')} on {counted(advice.partitions, 'partition')}"
        if group.partitions and advice.partitions != group.partitions:
            words += f", up from {group.partitions:,}"
        if advice.scale_up_before_s:
            words += f", asked for {duration(advice.scale_up_before_s)} ahead"
        facts.append(("Advised", words))
    if group.headroom is not None:
        times = f"{_at_least(group)}{figure(group.headroom)}{_range(group, 'headroom')}"
        facts.append(("Headroom", f"{times} times the recorded traffic"))
    if group.consumer_speed is not None:
        speed = f"{_at_least(group)}{figure(group.consumer_speed)}{_range(group, 'consumer_speed')}"
        evidence = EVIDENCE.get(group.speed_from or "", "fitted")
        facts.append(("One member's speed", f"{speed} messages a second, {evidence}"))
    if group.busy is not None:
        facts.append(("Busiest member", f"worked {group.busy:.0%} of the time"))
    if group.runbook:
        facts.append(("Sized by", group.runbook))
    return facts


def _incident(incident: Incident, units: SiteUnits) -> dict[str, str]:
    return {
        "when": units.clock(incident.opened, _CLOCK),
        "cause": incident.cause.value.replace("unknown", "cause unknown").replace("-", " "),
        "wait": duration(round(incident.longest_wait_s)),
        "evidence": " ".join(incident.evidence) or incident.why,
    }


def _row(group: GroupScan, choices: Collection[str], front_end: FrontEnd) -> dict[str, Any]:
    units, chart = SiteUnits(timezone=group.timezone), group.chart
    longest = sorted(group.incidents, key=lambda it: -it.longest_wait_s)[:_INCIDENTS_SHOWN]
    wait, pods, advised = group.longest_wait_s, group.consumers, group.consumers_advised
    sign = "≥ " * (bool(_at_least(group)) or (group.headroom or 0) >= MOST_HEADROOM)
    return {
        "group": group,
        "pods": "" if pods is None else f"{pods:,}" + f" → {advised:,}" * (advised != pods),
        "headroom": "" if group.headroom is None else f"{sign}{figure(group.headroom)}×",  # noqa: RUF001
        "wait": "" if wait is None else duration(round(wait)),
        "is_over": (wait or 0) > group.max_wait_s and group.status is not Status.INACTIVE,
        "facts": _facts(group),
        "charts": list(charts_of(group)),
        "bands": incident_bands(group),
        "span": [units.clock(it, _CLOCK) for it in chart.times[[0, -1]]] if chart else [],
        "incidents": [_incident(it, units) for it in sorted(longest, key=lambda it: it.opened)],
        "notes": [it.worded(front_end) for it in group.diagnostics],
        "choice": next((it for it in group.series.values() if it in choices), None),
    }


def _scope(result: ScanResult) -> str:
    """What a reader who didn't run the scan needs first: the period, and the limit."""
    waits = [it.max_wait_s for it in result.groups]
    least, most = duration(min(waits, default=0)), duration(max(waits, default=0))
    limit = f"The limit on a message's wait is {least}"
    limit += "." if least == most else f" to {most}, by group."
    charts = [(it.chart.times, it.timezone) for it in result.groups if it.chart]
    if not charts:
        return limit
    units = SiteUnits(timezone=charts[0][1])
    first, last = min(it[0] for it, _ in charts), max(it[-1] for it, _ in charts)
    return f"Recorded from {units.clock(first, _CLOCK)} to {units.clock(last, _CLOCK)}. {limit}"


def _values(result: ScanResult, choices: Collection[str], front_end: FrontEnd) -> dict[str, Any]:
    causes = Counter(it.cause.value for group in result.groups for it in group.incidents)
    return {
        "result": result,
        "headline": headline(result),
        "key": KEY,
        "scope": _scope(result),
        "statuses": {it: name for it, name in STATUSES.items() if result.count(it)},
        "causes": [(it.replace("-", " "), count) for it, count in causes.most_common()],
        "rows": [_row(it, choices, front_end) for it in result.groups],
        "notes": [it.worded(front_end) for it in result.diagnostics],
        "box": (WIDTH, HEIGHT),
    }


def fleet_view(result: ScanResult, choices: Collection[str]) -> str:
    """A fragment with its own styles. A group that is among `choices` gets a button."""
    values = _values(result, frozenset(choices), FrontEnd.CONSOLE)
    return render_page(Path(__file__).with_name("fleet.html"), **values)


def scan_report(result: ScanResult, provenance: Provenance) -> str:
    values = _values(result, (), FrontEnd.COMMAND)
    return render_page(Path(__file__).with_name("scan.html"), provenance=provenance, **values)
