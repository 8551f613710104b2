import pytest
from fakes import RAIL, FakeClock, FakeRandomSource, make_runner

from aepo.application.grading.baseline import Baseline
from aepo.application.grading.evaluate import Evaluate
from aepo.application.lobby import BusyError, Lobby, UnknownSessionError
from aepo.application.policies.baselines import RulePolicy


class Place:
    closed = False

    def close(self):
        self.closed = True


def test_a_model_that_thinks_for_five_minutes_keeps_its_place_and_an_absent_one_does_not():
    clock = FakeClock()
    lobby = Lobby(Place, clock, FakeRandomSource())
    thinker, absent = lobby.open(), lobby.open()
    kept, lost = lobby.visit(thinker), lobby.visit(absent)
    for _ in range(4):
        clock.now += 301
        lobby.expire()
        assert lobby.visit(thinker) is kept
    assert (kept.closed, lost.closed, lobby.shared.closed, lobby.expired) == (False, True, False, 1)
    with pytest.raises(UnknownSessionError):
        lobby.visit(absent)


def test_a_full_lobby_refuses_until_a_place_is_closed_or_expires():
    clock = FakeClock()
    lobby = Lobby(Place, clock, FakeRandomSource(), capacity=2, idle_seconds=10)
    first, _ = lobby.open(), lobby.open()
    with pytest.raises(BusyError, match="all 2 sessions"):
        lobby.open()
    assert lobby.visit(None) is lobby.shared
    lobby.close(first)
    lobby.close(first)
    lobby.open()
    clock.now += 10
    lobby.open()
    assert len(lobby) == 1


def test_a_baseline_plays_the_graded_episodes_unless_given_a_seed():
    baseline = Baseline(Evaluate(make_runner()), lambda name, env: RulePolicy(name, env.heuristic))
    results = baseline(RAIL, "heuristic", None, 10, None)
    assert [each["score"] == each["graded_score"] for each in results] == [True] * 3
    (other,) = baseline(RAIL, "heuristic", "hard", 10, 5)
    assert other["score"] != other["graded_score"] == results[2]["score"]
