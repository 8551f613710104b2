"""The whole chain, step by step: customers come, wait, give up and retry, and money is counted."""

import math
from collections.abc import Sequence

from aepo.domain.environments.on_call.plant import records as at
from aepo.domain.environments.on_call.plant.records import (
    PATIENCE_STEPS,
    STEP_SECONDS,
    Edge,
    Plant,
    Stage,
)
from aepo.domain.environments.on_call.plant.stages import play_stage
from aepo.domain.pipeline.group.state import Column, Group
from aepo.domain.pipeline.group.stepping import start
from aepo.domain.pipeline.scaling.hpa import start_hpa

LOST_CUSTOMER = 0.25
"""What a customer who leaves costs, beyond the fee."""
WRONGLY_BLOCKED = 2.0
"""One who is refused as a fraudster stays away for longer."""
FRAUD_A_BOT = 2.5
COMING_BACK = 0.6
"""Of those who mean to try again, the share who do so in each step."""
PERSISTENCE_WHEN_SHED = 0.5
USUAL_DECLINES, BOT_DECLINES = 0.03, 0.9
# Full verification has a price, puts some customers off, and stops some of the fraud.
VERIFICATION_PRICE, PUT_OFF, FRAUD_STOPPED = 0.3, 0.15, 0.3


def _admit(edge: Edge, row: Column, demand: float, step: int) -> None:
    usual, hot = edge.customers * demand * STEP_SECONDS, edge.hot * demand * STEP_SECONDS
    bots, retried = edge.bots * STEP_SECONDS, row[at.RETURNING] * COMING_BACK
    limited = hot if edge.hot_limited else 0.0
    customers = usual + hot - limited + retried
    blocked, bots_blocked = customers * edge.blocked, bots if edge.bots_blocked else 0.0
    shed, bots_shed = (customers - blocked) * edge.shed, (bots - bots_blocked) * edge.shed
    will_retry = shed * edge.persistence * PERSISTENCE_WHEN_SHED

    row[at.SESSIONS] += 0.8 * (usual + hot)
    row[at.FIRST_ATTEMPTS] += usual + hot + bots
    row[at.RETRIED] += retried
    row[at.REFUSED] += blocked + bots_blocked
    row[at.TURNED_AWAY] += shed + bots_shed + limited
    row[at.RETURNING] += will_retry - retried
    row[at.LOST_CUSTOMERS] += LOST_CUSTOMER * (shed - will_retry) + WRONGLY_BLOCKED * blocked
    cohort = at.COHORTS + 2 * (step % (PATIENCE_STEPS + 1))
    row[cohort], row[cohort + 1] = customers - blocked - shed, bots - bots_blocked - bots_shed
    row[at.FLOW] = (row[cohort] + row[cohort + 1]) / STEP_SECONDS
    row[at.LATE] = row[at.ERRORS] = 0.0


def _settle(edge: Edge, row: Column, step: int) -> None:
    """What became of those whose patience has now run out."""
    cohort = at.COHORTS + 2 * ((step + 1) % (PATIENCE_STEPS + 1))
    customers, bots = row[cohort], row[cohort + 1]
    late, failed = row[at.LATE], (1.0 - row[at.LATE]) * row[at.ERRORS]
    through, verified = 1.0 - late - failed, 1.0 if edge.verifying else 0.0
    put_off = customers * through * PUT_OFF * verified
    served, unserved = customers * through - put_off, customers * (late + failed)

    row[at.SUCCEEDED] += served * (1.0 - USUAL_DECLINES) + bots * through * (1.0 - BOT_DECLINES)
    row[at.DECLINED] += served * USUAL_DECLINES + bots * through * BOT_DECLINES + put_off
    row[at.FAILED] += (customers + bots) * failed
    row[at.TIMED_OUT] += (customers + bots) * late
    row[at.RETURNING] += unserved * edge.persistence
    row[at.FEES] += served
    row[at.FRAUD] += bots * through * FRAUD_A_BOT * (1.0 - FRAUD_STOPPED * verified)
    row[at.LOST_CUSTOMERS] += LOST_CUSTOMER * (put_off + unserved * (1.0 - edge.persistence))
    row[at.RUNNING] += (customers + bots) * VERIFICATION_PRICE * verified


def profit(row: Sequence[float]) -> float:
    costs = row[at.FRAUD] + row[at.LOST_CUSTOMERS] + row[at.LOST_PAYMENTS] + row[at.OVERDUE]
    return row[at.FEES] - costs - row[at.RUNNING]


def advance(
    plant: Plant,
    stages: Sequence[Stage],
    groups: Sequence[Group],
    memories: Sequence[Column],
    pasts: Sequence[Column],
    row: Column,
    demand: Sequence[float],
    first_step: int,
    scrapes: Column,
) -> None:
    """Plays a step for each row of `scrapes`. At step 0, all the state must be zeros.

    A stage's memory is its autoscaler's, and its past is its end offsets of the last few steps.
    """
    edge, width = plant.edge, len(row)
    for place in range(len(stages) if first_step == 0 else 0):
        stage, rate = stages[place], edge.customers * demand[0]
        start(stage.site, groups[place], stage.pods, pasts[place], pasts[place], rate)
        start_hpa(stage.behavior, memories[place])
        row[stage.first_column + at.REPLICAS] = stage.pods
        row[stage.first_column + at.OUTPUT] = rate
    for taken in range(len(scrapes) // width):
        step = first_step + taken
        _admit(edge, row, demand[step], step)
        for place in range(len(stages)):
            play_stage(
                plant, stages[place], groups[place], memories[place], pasts[place], row, step
            )
        _settle(edge, row, step)
        for which in range(len(plant.dependencies)):
            load = row[at.IN_FLIGHT + which] / plant.dependencies[which].limit
            row[at.OVERLOADS + which] += (load - row[at.OVERLOADS + which]) / 2.0
            row[at.IN_FLIGHT + which] = 0.0
        row[at.EXPORTER_UP] = 1.0 if edge.exporter_up else 0.0
        for column in range(width):
            scrapes[taken * width + column] = row[column]
        for place in range(0 if edge.exporter_up else len(stages)):
            first = taken * width + stages[place].first_column
            scrapes[first + at.MEMBERS] = math.nan
            for column in range(3 * (len(groups[place].end) + 1)):
                scrapes[first + at.OFFSETS + column] = math.nan
