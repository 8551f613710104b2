import numpy as np
import pytest
from alerting import incident

from aepo.application.pipeline.backtest.keeping import Doubt
from aepo.application.pipeline.backtest.request import BacktestRequest
from aepo.application.pipeline.backtest.results import GroupBacktest
from aepo.application.pipeline.backtest.rows import RecordedRows
from aepo.application.pipeline.backtest.table import BacktestTable, Row
from aepo.application.pipeline.backtest.verdict import obstacles, verdict
from aepo.application.pipeline.paging import Breach, Page
from aepo.application.pipeline.runbooks import NamedRunbook
from aepo.application.pipeline.timeline import Timeline
from aepo.application.recordings.history import History
from aepo.domain.pipeline.scaling.runbook import Runbook


def row(name, waits=(10, 20), consumers=(5, 6), shed=0, **rest):
    return Row(
        name=name,
        peak_lag=100,
        mean_lag=50,
        max_wait_s=np.mean(waits),
        slowest_wait_s=None,
        mean_consumers=np.mean(consumers),
        shed=shed,
        rescales=0,
        intervals={"max_wait_s": waits, "mean_consumers": consumers},
        series=None,
        **rest,
    )


A, DEAR, DEARER = row("a"), row("dear", consumers=(8, 9)), row("dearer", consumers=(8.5, 10))
CLOSE, SLOW, SHEDS = row("close", (18, 40)), row("slow", (50, 70)), row("sheds", (1, 2), shed=900)


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ([A], "a keeps the wait under 30 s (10 to 20 s), with 5.5 consumers on average"),
        (
            [DEAR, A],
            "dear and a keep the wait under 30 s (10 to 20 s and 10 to 20 s), "
            "and a needs the fewest consumers (5.5 on average)",
        ),
        (
            [DEAR, DEARER],
            "dear and dearer keep the wait under 30 s (10 to 20 s and 10 to 20 s), "
            "at costs too close to tell apart",
        ),
        (
            [A, row("b"), DEAR],
            "a, b and dear keep the wait under 30 s (10 to 20 s, 10 to 20 s and 10 to 20 s), "
            "and a and b need the fewest consumers, too close to tell apart",
        ),
        ([CLOSE], "close (18 to 40 s) may or may not keep the wait under 30 s"),
        ([SLOW], "slow (50 to 70 s) does not keep the wait under 30 s"),
        (
            [SLOW, SHEDS],
            "sheds keeps the wait under 30 s, but sheds 900 messages; slow (50 to 70 s) does not",
        ),
    ],
)
def test_a_runbook_is_said_to_keep_the_limit_only_if_its_whole_interval_does(rows, said):
    assert verdict(rows, 30, 1) == f"With the recorded traffic, {said}."


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ([A], "the longest wait under a is 10 to 20 s, with 5.5 consumers on average"),
        ([SLOW, A], "a (10 to 20 s) keeps the wait shortest"),
        ([A, SHEDS], "sheds (1 to 2 s, shedding 900 messages) keeps the wait shortest"),
        (
            [CLOSE, A],
            "the longest waits under a (10 to 20 s) and close (18 to 40 s) "
            "are too close to tell apart",
        ),
        (
            [CLOSE, A, SLOW],
            "a (10 to 20 s) and close (18 to 40 s) keep the wait shortest, "
            "and are too close to tell apart",
        ),
    ],
)
def test_without_a_limit_no_winner_is_named_while_intervals_overlap(rows, said):
    assert verdict(rows, None, 2) == f"With 2 times the recorded traffic, {said}."


def paged(limit, **happened):
    unread = dict.fromkeys(("produced", "lag", "shed", "consumers", "downstream", "wait"))
    history = History(name="x", times=np.array([0.0, 9000.0]), timezone="Asia/Kolkata", **unread)
    request = BacktestRequest(
        [history], [NamedRunbook("a", Runbook(1, 1), ("wake up",))], max_wait=limit
    )
    result = BacktestTable(rows=(row("recorded"), row("a", **happened)), times=None, offered=None)
    return GroupBacktest(history, request, result)


def test_each_breach_is_told_with_its_page_on_the_users_clock():
    pages = (Page("", 0, 1, false=True), Page("", 40, 70, false=False))
    leads = (20, -5, None, 1, 1, 1, None)
    breaches = tuple(Breach(60 * (at + 1), 0, lead) for at, lead in enumerate(leads))
    (said,) = paged(30, pages=pages, breaches=breaches).paging
    assert said.startswith(
        "a sends 2 pages, 1 false. A page comes 20 s before the breach at 05:31:00 IST. "
        "A page comes 5 s after the start of the breach at 05:32:00 IST. "
        "No page comes for the breach at 05:33:00 IST."
    )
    assert said.endswith("Of 2 more, 1 had no page in time.")


def test_pages_are_not_judged_without_a_limit_or_a_breach():
    assert "no page can be judged" in paged(None).paging[0]
    assert paged(30).paging == ["a sends no pages. In its typical run the wait stays under 30 s."]


def test_a_recording_without_sizes_is_no_check_of_the_model():
    assert "couldn't be checked" in paged(30).check


@pytest.mark.parametrize(
    ("waits", "doubt", "expected"),
    [
        ((10, 20), Doubt.POOR_REPLAY, "cannot-tell"),
        ((50, 70), Doubt.POOR_REPLAY, "cannot-tell"),
        ((10, 20), Doubt.UNDERSTATED, "cannot-tell"),
        ((50, 70), Doubt.UNDERSTATED, "does-not-keep"),
        ((50, 70), Doubt.INHERITED, "cannot-tell"),
    ],
)
def test_a_doubted_row_never_keeps(waits, doubt, expected):
    doubted = row("a", waits, doubt=doubt)
    assert doubted.verdict(30) == expected
    assert ("no verdict on a" in verdict([doubted, SLOW], 30, 1)) == (expected == "cannot-tell")
    assert "no verdict on a" in verdict([doubted], None, 1)


def test_what_no_runbook_could_change_is_said():
    assert obstacles(incident(), [0, 1], 60) == [
        "In the recording, partition 1 of pay was stuck, which no size mends."
    ]
    assert "already waited 150 s" in obstacles(incident().rows(90, 120), [], 60)[0]


def test_the_partition_in_trouble_is_named_and_drawn_first():
    rows = RecordedRows(Timeline(history := incident()), 60, points=30)
    table = BacktestTable(rows=(rows.recorded(),), times=rows.times, offered=None)
    group = GroupBacktest(history, BacktestRequest([history]), table)
    assert "partition 1 of pay" in group.where
    peaks = [(name, lag.max()) for name, lag in group.lag_by_partition().items()]
    assert peaks == [("partition 1 of pay", 6000), ("partition 0 of pay", 400)]
