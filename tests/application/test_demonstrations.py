import pytest
from fakes import RAIL, make_session

from aepo.application.research.demonstrations import Demonstrate
from aepo.application.research.policies.base import FALLBACK, Choice
from aepo.application.research.policies.baselines import RulePolicy
from aepo.domain.errors import AepoError

HEURISTIC, EASY = RulePolicy("heuristic", RAIL.heuristic), RAIL.tasks[0]


class Faltering:
    """Falls back on odd seeds."""

    name = "faltering"

    def start(self, task, seed):
        rule = RAIL.heuristic(task)
        return lambda seen: Choice(rule(seen), (FALLBACK,) * (seed % 2))


def test_episodes_are_whole_on_training_seeds_and_without_fallbacks():
    demonstrate = Demonstrate(make_session(), Faltering())
    played = list(demonstrate([EASY], 4, 10))
    assert [each.moments[0].setting.seed - 2**52 for each in played] == [10, 12]
    assert all(it.moments[-1].done and len(it.moments) == len(it.actions) + 1 for it in played)
    assert demonstrate.counts == {"kept": 2, "fell_back": 2}


def test_keeping_nothing_is_an_error():
    with pytest.raises(AepoError, match="2 scored under 1, and 0 had a fallback"):
        list(Demonstrate(make_session(), HEURISTIC, least_score=1)([EASY], 2, 0))
