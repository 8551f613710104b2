from datetime import datetime

import pytest
from fakes import FakeClock
from pipelines import known

from aepo.application.pipeline.advise.announcing import Announcer, LastPublished
from aepo.application.pipeline.advise.fleet import NO_SITE, Fleet
from aepo.application.pipeline.advise.fleet_status import HISTORY_ROWS, FleetStatus, counts_of
from aepo.application.pipeline.advise.lines import key_of
from aepo.application.pipeline.advise.outlook import (
    Condition,
    Forecast,
    Outlook,
    Recommendation,
    Record,
)
from aepo.application.pipeline.limits import WaitLimits
from aepo.application.recordings.selection import GroupSelection
from aepo.application.recordings.stream.assembler import StreamSettings
from aepo.application.recordings.stream.samples import Ending, ReplayPhase, Samples
from aepo.application.recordings.time_series import Kind, SeriesKey
from aepo.domain.pipeline.monitoring.incidents import Incident

UNLUCKY = 13


class Threshold:
    """An incident is open while the lag is over 100."""

    def __init__(self, site):
        self.site, self.open = site, None

    def see(self, it):
        if it.lag == UNLUCKY:
            raise ZeroDivisionError
        if it.lag > 100:
            incident = self.open or Incident(it.time, "opened", "High.", it.lag, 1.0)
            self.open = incident._replace(event="open")
        else:
            incident, self.open = self.open and self.open._replace(event="closed"), None
        forecast = Forecast(60, it.lag, (0, 9), 5.0 if it.lag == 99 else None, None)
        advice, record = Recommendation(3, 1.0, ("Because.",)), Record(1, 2.0, 3.0, 4.0, 1.0)
        numbers = it.lag, it.lag / 10, 5.0, 5.0, None
        return Outlook(it.time, Condition.STEADY, *numbers, forecast, advice, record, incident)


class Run:
    def __init__(self, sites=(), published=None, **stream):
        self.clock, self.advisors = FakeClock(), []
        self.status = FleetStatus(self.clock, 30.0)
        stream = StreamSettings(**stream)
        limits = WaitLimits(30.0, [(GroupSelection.of("slow*"), 600.0)])
        self.fleet = Fleet(
            sites, limits, self._advisor, stream, self.status, self.clock, published or {}
        )

    def _advisor(self, site, max_wait, group):
        self.advisors.append(Threshold(site))
        return self.advisors[-1]

    def row(self, time, phase=ReplayPhase.NEW, age=0.0, **lags):
        values = [
            (SeriesKey(measure, kind, (("group", name),)), float(time), float(value))
            for name, lag in lags.items()
            for measure, kind, value in (("lag", Kind.LEVEL, lag), ("produced", Kind.OFFSET, time))
        ]
        return self.fleet(Samples(values, Ending.SETTLED, phase, age), None)

    def play(self, lags, start=0, phase=ReplayPhase.NEW):
        rows = enumerate(lags, start)
        return [line for at, lag in rows for line in self.row(100 * at, phase, a=lag)]

    def names(self):
        return [(it.line["series"]["group"], it.stale) for it in self.status.worst_first()]


def events(lines):
    incidents = [line["incident"] for line in lines if line["incident"]]
    return [(it["event"], it["id"]) for it in incidents if it["event"] != "open"]


def published_by(line):
    def seconds(text):
        return datetime.fromisoformat(text).timestamp()

    it = line["incident"]
    is_open = it and it["event"] != "closed"
    incident = Incident(seconds(it["opened"]), "open", "High.", 500, 1.0) if is_open else None
    return {(("group", "a"),): LastPublished(seconds(line["time"]), incident)}


@pytest.mark.parametrize("died", range(1, 12))
@pytest.mark.parametrize("warm_up", [0, 1, 99])
def test_wherever_a_run_dies_each_incident_opens_and_closes_once(died, warm_up):
    story = [1, 500, 500, 500, 1, 1, 1, 1, 1, 500, 1, 1, 1, 1, 1]
    whole, before = Run().play(story), Run().play(story[:died])
    start = max(died - warm_up, 0)
    after = Run(published=published_by(before[-1])).play(story[start:], start)
    assert events(before + after) == events(whole)
    assert [line["id"] for line in before + after] == [line["id"] for line in whole]


def test_the_past_gets_no_lines_and_an_incident_in_it_is_published_unless_it_was_before():
    for phase, event in ((ReplayPhase.PAST, "opened"), (ReplayPhase.REPEATED, "open")):
        run = Run()
        assert run.play([1, 500], phase=phase) == []
        (line,) = run.play([500], 2)
        assert (line["incident"]["event"], line["incident"]["opened"][11:]) == (event, "00:01:40Z")
    run = Run()
    run.play([500], phase=ReplayPhase.PAST)
    assert events(run.play([1], 1)) == []


def test_a_warm_up_vouches_only_for_an_incident_that_was_published():
    published = published_by(Run().play([1, 1, 500])[-1])
    for run, expected in ((Run(), (True, False)), (Run(published=published), (False, True))):
        run.play([1], phase=ReplayPhase.PAST)
        assert [(it.warming_up, it.has_incident) for it in run.status.worst_first()] == [expected]
        run.play([500], 3)
        assert [(it.warming_up, it.has_incident) for it in run.status.worst_first()] == [
            (False, True)
        ]


def test_a_long_gap_in_the_warm_up_closes_no_incident():
    run = Run(published=published_by(Run().play([500], 30)[-1]))
    lines = run.row(0, ReplayPhase.PAST, a=1, b=1)
    for time in range(100, 3000, 100):
        lines += run.row(time, ReplayPhase.PAST, b=1)
    (line,) = lines + run.play([500, 500], 30)
    assert line["incident"]["event"] == "open"


def test_an_incident_that_the_last_line_lacked_gets_a_new_name():
    found = Incident(10.0, "open", "High.", 1, 1)
    assert Announcer(LastPublished(50.0)).announce(found, 60.0, 999)[:2] == (60.0, "opened")


def test_a_silent_pipeline_goes_stale_and_is_then_forgotten_with_its_incident_closed():
    run = Run(
        published={(("group", "old"),): LastPublished(0.0, Incident(0.0, "open", "High.", 9, 9))}
    )
    lines = run.row(0, a=1, b=500) + run.play([1] * 8, 1)
    assert run.names() == [("b", True), ("a", False)]
    lines += run.play([1] * 20, 9)
    assert run.names() == [("a", False)]
    assert run.status.detail("group=b") is None
    assert sorted(event + name[:9] for event, name in events(lines)) == [
        "closedgroup=b@1",
        "closedgroup=old",
        "openedgroup=b@1",
    ]
    assert len({line["id"] for line in lines}) == len(lines)


def test_nothing_is_current_once_the_source_is_silent_or_far_behind():
    run = Run(in_time_order=False)
    run.row(0, age=600.0, late=1)
    run.row(0, fresh=1)
    assert run.names() == [("late", True), ("fresh", False)]
    run.clock.tick = 61.0
    assert all(stale for _, stale in run.names())


def test_the_worst_come_first():
    run = Run()
    run.row(0, calm=1, slow=50, near=99, over=200, far=900)
    assert [name for name, _ in run.names()] == ["far", "over", "near", "slow", "calm"]


def test_a_history_is_bounded():
    run = Run()
    run.play([1, 500] * HISTORY_ROWS + [7])
    detail = run.status.detail("group=a")
    assert {len(column) for column in detail["history"].values()} == {HISTORY_ROWS}
    last = {name: column[-1] for name, column in detail["history"].items()}
    assert (last["time"], last["lag"], last["advised"]) == (detail["time"], 7, 3)
    assert (last["consumers"], len(detail["incidents"])) == (None, 10)
    assert detail["incidents"][-1]["closed"] == detail["time"]


def test_sites_go_by_labels_and_a_series_without_one_learns_its_own():
    sites = [known(series={"group": name}) for name in "xya"]
    run = Run(sites)
    lines = run.row(0, a=1, b=1)
    assert [watch.site for watch in run.advisors] == [sites[2], None]
    assert [line["warnings"] for line in lines] == [[], [NO_SITE().message]]
    assert "no site for group=b" in run.fleet.doubts(Samples())[0]
    assert run.fleet.doubts(Samples()) == []
    run = Run([known()])
    run.row(0, a=1)
    assert run.advisors[0].site is not None


def test_a_failure_of_the_model_costs_one_line_of_one_pipeline():
    run = Run()
    lines = run.row(0, a=UNLUCKY, b=1) + run.row(10, a=1, b=1)
    assert [line["status"] for line in lines] == ["abstain", "ok", "ok", "ok"]
    assert "ZeroDivisionError" in run.fleet.doubts(Samples())[0]


def test_a_clock_that_is_put_back_begins_the_pipeline_again():
    run = Run()
    run.play([500, 500], 1000)
    lines = run.play([500] * 6)
    assert (len(lines), len(run.advisors), events(lines)) == (3, 2, [])
    assert "before their series' last" in run.fleet.doubts(Samples())[0]
    assert run.fleet.summary()["incidents"] == next(iter(run.fleet.metrics(None))).value == 1


def test_two_pipelines_under_one_name_are_warned_of_and_a_mere_repeat_is_not():
    run = Run()
    run.row(0, a=1)
    run.row(0, a=1)
    assert run.fleet.doubts(Samples()) == []
    run.row(0, a=2)
    assert "series = [...]" in run.fleet.doubts(Samples())[0]


def test_different_labels_never_share_a_key():
    assert key_of((("a", "1,b=2"),)) != key_of((("a", "1"), ("b", "2")))
    assert key_of(()) == "pipeline"


def test_each_group_has_the_limit_of_the_first_pattern_that_fits():
    assert [line["max_wait_s"] for line in Run().row(0, a=1, slower=1)] == [30, 600]


def test_a_silent_group_is_counted_and_comes_before_those_that_are_slipping():
    run = Run()
    run.row(0, quiet=1)
    for time in range(100, 800, 100):
        run.row(time, near=99, over=200)
    assert [name for name, _ in run.names()] == ["over", "quiet", "near"]
    counts = counts_of(run.status.worst_first())
    assert counts == {"count": 3, "incidents": 1, "silent": 1, "slipping": 1}
