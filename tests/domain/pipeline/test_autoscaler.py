"""The figures of the first tests are those of Kubernetes' and KEDA's documentation."""

from itertools import groupby

import pytest

from aepo.domain.pipeline.control import Reading
from aepo.domain.pipeline.scaling.autoscaler import Autoscaler
from aepo.domain.pipeline.scaling.hpa import Behavior, RateLimit, Scaling, Select
from aepo.domain.pipeline.scaling.kafka_lag import KafkaScaler
from aepo.domain.pipeline.scaling.runbook import Runbook, first_orders, memory_cells, next_orders
from aepo.domain.pipeline.scaling.triggers import Trigger

AT_ONCE = Behavior().down._replace(window=0.0)
UNLIMITED = Scaling(0.0, (RateLimit(False, 10_000, 15.0),))


def autoscaler(lag_threshold=10, activation_threshold=0, has_behavior=False, **settings):
    def taken(record):
        return {key: settings.pop(key) for key in record._fields if key in settings}

    kafka, behavior = KafkaScaler(**taken(KafkaScaler)), Behavior(has_behavior, **taken(Behavior))
    trigger = Trigger(target=lag_threshold, activation=activation_threshold, kafka=kafka)
    return Autoscaler((trigger,), behavior, **settings)


def sizes(lags, start, *, least=1, most=100, partitions=1000, with_lag=None, every=15, **scaler):
    runbook = Runbook(least, most, every, autoscaled=True, autoscaler=autoscaler(**scaler))
    memory = [7.0] * memory_cells(runbook)
    orders, seen = first_orders(runbook, start, memory), []
    for at, lag in enumerate(lags):
        lagging = partitions if with_lag is None else with_lag
        reading = Reading(at * every, lag, 0, 0, 0, orders.consumers, 0, partitions, lagging)
        orders = next_orders(runbook, reading, orders, memory)
        seen.append(orders.consumers)
    return seen


def wanted(lag, start, **settings):
    return sizes([lag], start, has_behavior=True, up=UNLIMITED, down=AT_ONCE, **settings)[0]


def stretches(values):
    return [(value, len(list(run))) for value, run in groupby(values)]


@pytest.mark.parametrize(("each", "size"), [(200, 20), (50, 5), (110, 10), (111, 12), (90, 10)])
def test_twice_the_target_doubles_half_of_it_halves_and_a_tenth_is_let_go(each, size):
    assert wanted(each * 10, 10, lag_threshold=100) == size


def test_a_tolerance_of_five_per_cent_scales_up_only_above_105():
    settings = {"lag_threshold": 100, "has_behavior": True}
    settings["up"] = UNLIMITED._replace(tolerance=0.05)
    assert sizes([1050, 1060], 10, **settings) == [10, 11]


def test_eighty_pods_lose_a_tenth_each_minute_and_then_four():
    down = Scaling(0.0, (RateLimit(False, 4, 60.0), RateLimit(True, 10, 60.0)))
    seen = stretches(sizes([100] * 70, 80, has_behavior=True, down=down))
    steps = [72, 64, 57, 51, 45, 40, 36, 32, 28, 24, 20, 16, 12]
    assert seen[:-1] == [(size, 4) for size in steps]
    assert seen[-1][0] == 10


def test_min_takes_the_smaller_of_a_tenth_and_five_pods():
    down = Scaling(0.0, (RateLimit(True, 10, 60.0), RateLimit(False, 5, 60.0)), Select.MIN)
    assert sizes([10], 80, has_behavior=True, down=down) == [75]
    assert sizes([10], 30, has_behavior=True, down=down) == [27]


def test_scaling_down_can_be_disabled():
    down = AT_ONCE._replace(select=Select.DISABLED)
    assert sizes([0, 90, 0], 5, has_behavior=True, down=down) == [5, 9, 9]


def test_the_default_behavior_adds_four_pods_or_doubles():
    assert sizes([1000] * 6, 1, has_behavior=True) == [5, 10, 20, 40, 80, 100]


def test_with_no_behavior_it_goes_to_four_and_then_doubles():
    assert sizes([1000] * 6, 1) == [4, 8, 16, 32, 64, 100]


def test_with_no_behavior_an_old_recommendation_still_pulls_upward():
    assert sizes([200, 0, 0, 0], 1) == [4, 8, 16, 20]
    assert sizes([200, 0, 0, 0], 1, has_behavior=True) == [5, 5, 5, 5]


@pytest.mark.parametrize("has_behavior", [False, True])
def test_a_size_is_kept_for_five_minutes(has_behavior):
    assert stretches(sizes([80] + [20] * 24, 4, has_behavior=has_behavior)) == [(8, 20), (2, 5)]
    assert stretches(sizes([20] * 25, 8, has_behavior=has_behavior)) == [(8, 20), (2, 5)]


def test_a_window_going_up_takes_its_lowest_recommendation():
    up = UNLIMITED._replace(window=45.0)
    assert sizes([20, 90, 70, 80, 90, 90], 2, has_behavior=True, up=up) == [2, 2, 2, 7, 7, 8]


def test_there_are_no_more_consumers_than_partitions_unless_they_may_idle():
    assert wanted(5000, 2, partitions=10) == 10
    assert wanted(500, 2, partitions=10, allow_idle_consumers=True) == 50
    assert wanted(5000, 2, partitions=10, with_lag=3, limit_to_partitions_with_lag=True) == 3


def test_a_lag_just_over_the_cut_asks_for_one_consumer_too_many_as_keda_does():
    assert wanted(105, 2, partitions=10) == 11


@pytest.mark.parametrize(
    ("lag", "size"), [(0, 1), (10, 1), (11, 2), (21, 5), (50, 5), (51, 10), (900, 10)]
)
def test_ten_partitions_are_spread_evenly_over_1_2_5_or_10(lag, size):
    assert wanted(lag, 3, partitions=10, even_distribution=True) == size


def test_forty_messages_wake_nothing_when_activation_needs_fifty():
    assert sizes([40] * 4, 0, least=0, activation_threshold=50) == [0] * 4
    assert sizes([40], 1, least=1, activation_threshold=50) == [4]


def test_it_wakes_at_a_poll_and_sleeps_after_the_cooldown():
    lags = [0, 30, 30, 30] + [0.01] * 6
    settings = {"least": 0, "cooldown_period": 60, "has_behavior": True}
    assert sizes(lags, 0, **settings) == [0, 0, 1, 3, 3, 3, 0, 0, 0, 0]
    assert sizes(lags, 0, least_active=2, **settings)[2] == 2


def test_quick_polling_does_not_hurry_the_autoscaler():
    seen = sizes([500] * 7, 0, least=0, every=5, polling_interval=5)
    assert seen == [1, 1, 1, 4, 4, 4, 8]
