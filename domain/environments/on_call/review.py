"""What was really happening, as JSON values, for when the shift is over."""

from typing import Any

from aepo.domain.environments.on_call.plant import records as at
from aepo.domain.environments.on_call.verdict import Verdict, places_of
from aepo.domain.environments.on_call.world.incident import ONSET, Incident, first_columns
from aepo.domain.environments.on_call.world.paging import clock
from aepo.domain.environments.on_call.world.runs import Run

_A_MINUTE = 60 // at.STEP_SECONDS


def _timeline(incident: Incident, run: Run) -> dict[str, Any]:
    """For each minute, from five before the first fault."""
    system, steps = incident.system, range(ONSET - 5 * _A_MINUTE, run.step + 1, _A_MINUTE)
    scrapes = [run.scrape(step) for step in steps]

    def column(place: int, digits: int) -> list[float]:
        return [round(float(scrape[place]), digits) for scrape in scrapes]

    services = zip(system.services, first_columns(system), strict=False)
    return {
        "time": [clock(system, step) for step in steps],
        "timed_out": column(at.LATE, 3),
        "failed": column(at.ERRORS, 3),
        "services": {
            service.name: {
                "wait_s": column(first + at.WAIT, 0),
                "pods": column(first + at.READY, 0),
            }
            for service, first in services
        },
    }


def review(incident: Incident, paged_at: int, run: Run, verdict: Verdict | None) -> dict[str, Any]:
    system = incident.system
    facts = {
        "causes": [
            {
                "cause": fault.cause.value,
                "kind": fault.kind,
                "service": places_of(system, fault)[0],
                "behind_it": fault.name,
                "began": clock(system, fault.onset),
            }
            for fault in incident.faults
        ],
        "paged": clock(system, paged_at),
        "timeline": _timeline(incident, run),
    }
    if verdict is None:
        return facts
    plan = [
        {"time": clock(system, paged_at + delay), **act._asdict()}
        for delay, act in sorted(verdict.oracle_plan, key=lambda each: each[0])
    ]
    return facts | {"verdict": verdict._asdict() | {"oracle_plan": plan}}
