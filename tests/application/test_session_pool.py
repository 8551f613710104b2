import pytest
from fakes import RAIL, FakeClock, FakeRandomSource, make_runner

from aepo.application.research.episodes.session_pool import SessionPool
from aepo.application.research.evaluation.baseline import Baseline
from aepo.application.research.evaluation.evaluate import Evaluate
from aepo.application.research.policies.baselines import RulePolicy
from aepo.domain.errors import BusyError, UnknownSessionError


class Place:
    closed = False

    def close(self):
        self.closed = True


def test_a_model_that_thinks_for_five_minutes_keeps_its_place_and_an_absent_one_does_not():
    clock = FakeClock()
    pool = SessionPool(Place, clock, FakeRandomSource())
    thinker, absent = pool.open(), pool.open()
    kept, lost = pool.visit(thinker), pool.visit(absent)
    for _ in range(4):
        clock.now += 301
        pool.expire()
        assert pool.visit(thinker) is kept
    assert (kept.closed, lost.closed, pool.shared.closed, pool.expired) == (False, True, False, 1)
    with pytest.raises(UnknownSessionError):
        pool.visit(absent)


def test_a_full_lobby_refuses_until_a_place_is_closed_or_expires():
    clock = FakeClock()
    pool = SessionPool(Place, clock, FakeRandomSource(), capacity=2, idle_seconds=10)
    first, _ = pool.open(), pool.open()
    with pytest.raises(BusyError, match="all 2 sessions"):
        pool.open()
    assert pool.visit(None) is pool.shared
    pool.close(first)
    pool.close(first)
    pool.open()
    clock.now += 10
    pool.open()
    assert len(pool) == 1


def test_a_baseline_plays_the_graded_episodes_unless_given_a_seed():
    baseline = Baseline(Evaluate(make_runner()), lambda name, env: RulePolicy(name, env.heuristic))
    results = baseline(RAIL, "heuristic", None, 10, None)
    assert [each["score"] == each["graded_score"] for each in results] == [True] * 3
    (other,) = baseline(RAIL, "heuristic", "hard", 10, 5)
    assert other["score"] != other["graded_score"] == results[2]["score"]
