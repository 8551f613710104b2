"""A shift's score: the money between nobody and the oracle, on the same luck, and the diagnosis."""

from collections.abc import Sequence
from typing import NamedTuple

from aepo.domain.environments.on_call.oracle import Outcome, Plan
from aepo.domain.environments.on_call.plant.records import PATIENCE_STEPS, STEP_SECONDS
from aepo.domain.environments.on_call.plant.stepping import profit
from aepo.domain.environments.on_call.world.faults import Cause, Fault
from aepo.domain.environments.on_call.world.incident import SHIFT_STEPS, Incident
from aepo.domain.environments.on_call.world.system import EDGE, System
from aepo.domain.numbers import clamp

DIAGNOSIS_SHARE = 0.2
LEAST_STAKE = 0.005
"""Where there is less than this to save, as on a false page, it is what can be lost."""
_A_MINUTE = 60 // STEP_SECONDS
_MITIGATED = 0.8


class Claim(NamedTuple):
    service: str
    cause: Cause


class Verdict(NamedTuple):
    """Money is a share of a usual shift's fees."""

    score: float
    saved: float
    """Of what the oracle saves, from 0 to 1."""
    diagnosis: float
    harm: float
    """What was lost beyond what nobody acting loses."""
    minutes_to_mitigate: float | None
    profit: float
    nobody: float
    oracle: float
    oracle_plan: Plan


def places_of(system: System, fault: Fault) -> list[str]:
    """Where it may fairly be said to lie."""
    names = [system.services[fault.service].name]
    if fault.cause in (Cause.SALE, Cause.BOTNET, Cause.HOT_MERCHANT, Cause.RETRY_STORM):
        names.append(EDGE)
    elif fault.cause is Cause.BANK:
        names.append(system.bank)
    elif fault.cause is Cause.DATABASE:
        names = [system.database, *(each.name for each in system.services if each.uses_database)]
    return names


def diagnosis(incident: Incident, claims: Sequence[Claim]) -> float:
    """The right cause in the wrong place earns half. A claim too many costs as one too few does."""

    def credit(fault: Fault, claim: Claim) -> float:
        there = claim.service.lower() in places_of(incident.system, fault)
        return (claim.cause is fault.cause) * (
            1.0 if there or fault.cause is Cause.FALSE_PAGE else 0.5
        )

    earned = sum(max(credit(fault, claim) for claim in claims) for fault in incident.faults)
    return earned / max(len(incident.faults), len(claims))


def _pace(incident: Incident, outcome: Outcome, first: int, last: int) -> float:
    """Profit for each unit of demand."""
    earned = profit(outcome.run.scrape(last)) - profit(outcome.run.scrape(first))
    return float(earned) / sum(incident.demand[first - PATIENCE_STEPS : last - PATIENCE_STEPS])


def _minutes_to_mitigate(
    incident: Incident, end: int, ours: Outcome, nobody: Outcome, oracle: Outcome
) -> float | None:
    """Until a minute, and the rest of the shift, go most of the way from nobody to the oracle."""
    worst, best = (_pace(incident, each, end - 5 * _A_MINUTE, end) for each in (nobody, oracle))
    line = worst + _MITIGATED * (best - worst)
    for minute, step in enumerate(range(end - SHIFT_STEPS, end, _A_MINUTE), 1):
        if all(_pace(incident, ours, step, last) >= line for last in (step + _A_MINUTE, end)):
            return float(minute)
    return None


def verdict_on(
    incident: Incident, claims: Sequence[Claim], ours: Outcome, nobody: Outcome, oracle: Outcome
) -> Verdict:
    stake, gain = oracle.profit - nobody.profit, ours.profit - nobody.profit
    real = stake > LEAST_STAKE
    saved = clamp(gain / stake if real else 1.0 + gain / LEAST_STAKE, 0.0, 1.0)
    named = diagnosis(incident, claims)
    end = ours.run.step
    minutes = _minutes_to_mitigate(incident, end, ours, nobody, oracle) if real and saved else None
    score = (1.0 - DIAGNOSIS_SHARE) * saved + DIAGNOSIS_SHARE * named
    money = ours.profit, nobody.profit, oracle.profit
    return Verdict(score, saved, named, max(0.0, -gain), minutes, *money, oracle.plan)
