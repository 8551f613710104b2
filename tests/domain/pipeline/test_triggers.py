"""Several metrics, and each kind of trigger, on readings that are made up."""

from math import inf, isnan, nan

import pytest

from aepo.domain.pipeline.control import Reading
from aepo.domain.pipeline.scaling import hpa
from aepo.domain.pipeline.scaling.autoscaler import Autoscaler, Formula
from aepo.domain.pipeline.scaling.cpu import Pods, cpu_proposal
from aepo.domain.pipeline.scaling.formula import Operation, Term, worked_out
from aepo.domain.pipeline.scaling.hpa import FAILED, Behavior, RateLimit, Scaling
from aepo.domain.pipeline.scaling.kafka_lag import KafkaScaler, reported_lag
from aepo.domain.pipeline.scaling.runbook import Runbook, first_orders, memory_cells, next_orders
from aepo.domain.pipeline.scaling.triggers import CpuUse, Schedule, Source, Trigger

FREE = Scaling(0.0, (RateLimit(False, 1000, 15.0),))
AT_ONCE = Behavior(True, FREE, FREE)
FAILING = Trigger(Source.QUERY, if_empty=nan)


def reading(time=0, lag=0, **others):
    return Reading(time, lag, 0, 0, 1, 1, 0, 100, 100)._replace(**others)


def sizes(triggers, readings, start=4, least=1, **settings):
    scaler = Autoscaler(triggers, AT_ONCE, **settings)
    runbook = Runbook(least, 50, autoscaled=True, autoscaler=scaler)
    memory = [7.0] * memory_cells(runbook)
    orders = first_orders(runbook, start, memory)
    return [
        (orders := next_orders(runbook, reading(15 * at, **each), orders, memory)).consumers
        for at, each in enumerate(readings)
    ]


def test_the_highest_proposal_wins_and_a_schedule_goes_by_the_date():
    timed = Trigger(Source.CRON, 1.0, schedule=Schedule(9, (1015.0, 1045.0)))
    lags = [{"lag": it} for it in (20, 20, 120, 20)]
    assert sizes((Trigger(), timed), lags, began=1000.0) == [2, 9, 12, 2]


def test_while_a_metric_fails_the_group_may_grow_but_not_shrink():
    assert sizes((Trigger(), FAILING), [{"lag": 80}, {"lag": 10}]) == [8, 8]
    assert sizes((FAILING._replace(per_pod=False),), [{}]) == [4]


def test_a_value_target_multiplies_the_ready_pods():
    assert sizes((Trigger(per_pod=False),), [{"lag": 30, "ready": 2}, {"lag": 10}]) == [6, 6]


def test_a_cached_metric_is_as_old_as_the_last_poll():
    lags = [{"lag": it} for it in (20, 90, 60, 10)]
    assert sizes((Trigger(cached=True),), lags) == [2, 2, 2, 6]


def test_a_formula_stands_for_the_triggers_and_decides_what_is_active():
    formula = Formula((Term(Operation.ADD, 0, 1),), 20.0, activation=50.0)
    lags = [{"lag": it} for it in (20, 20, 60, 60)]
    assert sizes((Trigger(),) * 2, lags, 0, 0, formula=formula) == [0, 0, 1, 6]
    assert sizes((Trigger(), FAILING), lags[:1], formula=formula) == [4]


@pytest.mark.parametrize(
    ("name", "left", "right", "expected"),
    [
        *[("SUBTRACT", 7, 2, 5), ("MULTIPLY", 7, 2, 14), ("DIVIDE", 7, 2, 3.5), ("MIN", 7, 2, 2)],
        *[("MAX", 7, 2, 7), ("LESS", 7, 2, 0), ("EQUAL", 2, 2, 1), ("FLOOR", -0.5, 0, -1)],
        *[("POWER", 7, 2, 49), ("POWER", 0, 2, 0), ("POWER", -3, 2, 9), ("POWER", -2, 3, -8)],
        *[("POWER", -2, 0.5, None), ("DIVIDE", 7, 0, None), ("ADD", inf, 1, None)],
        *[("CHOOSE", 0, 2, 2), ("NUMBER", 7, 2, 0)],
    ],
)
def test_a_term(name, left, right, expected):
    value = worked_out([Term(Operation[name], 0, 1)], 2, [left, right, 0.0], 0)
    assert isnan(value) if expected is None else value == expected


def test_cpu_follows_the_work_and_a_pod_that_is_just_ready_is_not_measured():
    trigger = Trigger(Source.CPU, 50.0, cpu=CpuUse(1.0, 0.1, 0.01))
    work = [{"ready": 4, "handled": 360}, {"ready": 8, "handled": 80}, {"ready": 2, "cpu": 3.0}]
    assert sizes((trigger,), work) == [8, 2, 6]


@pytest.mark.parametrize(
    ("pods", "target", "requested", "expected"),
    [
        (Pods(4, 2.239, 0), 50, 1, 4),
        (Pods(2, 1.8, 2), 50, 1, 4),
        (Pods(2, 4.0, 2), 50, 1, 8),
        (Pods(3, 0.3, 0, 1), 50, 1, 3),
        (Pods(3, 1.5, 0, 1), 50, 1, 4),
        (Pods(4, 3.0, 0), 0.5, 0, 6),
        (Pods(0, 0.0, 4), 50, 1, FAILED),
    ],
)
def test_pods_that_are_not_measured_make_the_change_smaller(pods, target, requested, expected):
    assert cpu_proposal(Behavior(), pods, target, requested, 4) == expected


def test_a_size_outside_the_limits_moves_to_them():
    hpa.start_hpa(AT_ONCE, memory := [0.0] * hpa.hpa_cells(AT_ONCE))
    assert [hpa.decide(AT_ONCE, 3, 9, 0, size, 5, False, memory) for size in (1, 20)] == [3, 9]


def test_the_controller_forgets_a_change_that_the_other_way_would_have_counted():
    behavior = Behavior(True, FREE, Scaling(0.0, (RateLimit(False, 1, 600.0),)))
    hpa.start_hpa(behavior, memory := [0.0] * hpa.hpa_cells(behavior))
    for now in (0, 15):
        hpa.note_change(behavior, now, 5, memory)
    assert hpa.decide(behavior, 1, 50, 30, 12, 1, False, memory) == 6


def test_persistent_lag_is_left_out_and_still_keeps_the_group_awake():
    scaler, memory = KafkaScaler((0, 2), exclude_persistent_lag=True), [nan, nan]
    offsets = [reading(ends=[9, 99, 9], commits=[first, 0, 5]) for first in (1, 2)]
    assert [reported_lag(scaler, 10, it, memory, 0) for it in offsets] == [(12, 12), (7, 11)]
    assert reported_lag(scaler, 10, reading(lag=50, consumed=0), memory, 0) == (0, 50)


@pytest.mark.parametrize(
    ("setting", "lag"), [({}, 1), ({"from_earliest": True}, 9), ({"zero_without_commit": True}, 0)]
)
def test_a_partition_with_no_commit(setting, lag):
    offsets = reading(ends=[9], commits=[nan])
    assert reported_lag(KafkaScaler((0,), **setting), 10, offsets, [], 0) == (lag, lag)
