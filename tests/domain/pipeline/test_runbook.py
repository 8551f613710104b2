import math

import pytest

from aepo.domain.pipeline.control import Orders, Reading
from aepo.domain.pipeline.scaling.conditions import ABOVE, BELOW, EQUAL, Comparison, Measure, holds
from aepo.domain.pipeline.scaling.runbook import (
    Action,
    Rule,
    Runbook,
    first_orders,
    memory_cells,
    next_orders,
)

HIGH, LOW, LARGE = range(3)
COMPARISONS = (
    Comparison(Measure.LAG, ABOVE, 100),
    Comparison(Measure.LAG, BELOW, 10),
    Comparison(Measure.CONSUMERS, ABOVE | EQUAL, 6),
)
READING = Reading(0, 1, 2, 3, 4, 99, 6, 12, 12)


def played(lags, *rules, start=2):
    runbook = Runbook(2, 8, 5.0, rules, COMPARISONS)
    memory = [0.0] * memory_cells(runbook)
    orders = [first_orders(runbook, start, memory)]
    for at, lag in enumerate(lags):
        reading = READING._replace(time=5.0 * at, lag=lag)
        orders.append(next_orders(runbook, reading, orders[-1], memory))
    return Orders(*map(list, zip(*orders[1:], strict=True)))


@pytest.mark.parametrize(("start", "size"), [(0, 2), (5, 5), (50, 8)])
def test_it_starts_inside_its_limits(start, size):
    assert played([0], start=start) == ([size], [1.0], [0])


def test_a_rule_waits_until_it_has_held_at_every_reading():
    rule = Rule(HIGH, Action.ADD_CONSUMERS, 1, held_for=10)
    assert played([200, 200, 0, 200, 200, 200, 200], rule).consumers == [2, 2, 2, 2, 2, 3, 4]


def test_a_cooldown_counts_from_the_last_firing_and_the_maximum_holds():
    rule = Rule(HIGH, Action.ADD_CONSUMERS, 4, cooldown=15)
    assert played([200, 0, 200, 200, 200], rule).consumers == [6, 6, 6, 8, 8]


def test_each_rule_sees_what_the_earlier_ones_did():
    grow, shed = Rule(HIGH, Action.CONSUMERS, 6), Rule(LARGE, Action.ADMIT, 0.4)
    assert played([200], grow, shed).admit == [0.4]
    assert played([200, 200], shed, grow).admit == [1.0, 0.4]


def test_admit_stays_until_another_rule_sets_it():
    rules = Rule(HIGH, Action.ADMIT, 0.4), Rule(LOW, Action.ADMIT, 1.0)
    assert played([200, 50, 0], *rules).admit == [0.4, 0.4, 1.0]


def test_a_page_lasts_for_its_stretch_and_a_cooldown_delays_the_next():
    rules = Rule(HIGH, Action.PAGE, 0, cooldown=20), Rule(LOW, Action.PAGE, 1)
    assert played([200, 200, 0, 200, 200, 200], *rules).paging == [1, 1, 2, 0, 1, 1]


@pytest.mark.parametrize("measure", list(Measure)[1:])
def test_each_measure_is_read_and_consumers_are_those_asked_for(measure):
    assert holds([Comparison(measure, EQUAL, measure.value)], 0, READING, asked_for=5)


def test_an_unknown_measure_makes_every_comparison_false():
    anything = Comparison(Measure.DOWNSTREAM, BELOW | EQUAL | ABOVE, 1)
    assert not holds([anything], 0, READING._replace(downstream=math.nan), 1)
