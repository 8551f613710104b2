import pytest

from aepo.domain.pipeline.monitoring.readings import Repeats
from aepo.domain.pipeline.monitoring.waits import TopicPartition, WaitClock, is_breach


def test_a_wait_shorter_than_the_resolution_is_no_breach():
    assert [is_breach(it, 10, 15) for it in (14, 16)] == [False, True]
    assert str(TopicPartition(None, 3)) == "partition 3"


def test_a_clock_that_has_run_for_days_still_dates_a_stuck_message_and_a_rewind():
    clock = WaitClock()
    for row in range(10_000):
        wait = clock.see(15.0 * row, row**1.5, min(row, 500.5) ** 1.5)
    assert wait == pytest.approx(15 * (9999 - 500.5), abs=1)
    assert clock.see(150_000.0, 10_000**1.5, 9000**1.5) == pytest.approx(15_000, rel=0.1)


def test_one_pause_in_the_traffic_is_no_pattern_of_repeats():
    produced = [0, 0, 0, 900, 1800, 2700, 3600, 4500, 4500, 5400, *range(6000, 9000, 600), 8400]
    repeats = Repeats()
    assert not any(repeats.is_repeat(15.0 * row, it, 0) for row, it in enumerate(produced))
