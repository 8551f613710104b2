import pytest
from telemetry import HEURISTIC

from aepo.application.backtest.ports import BacktestOptions
from aepo.application.backtest.run import RunBacktest
from aepo.application.research.policies.chosen import ChosenPolicy
from aepo.domain.errors import InvalidInputError


def choose(name):
    if name == "nobody":
        raise InvalidInputError("unknown policy")
    return ChosenPolicy(HEURISTIC, name, warnings=(f"doubt {name}",))


def test_each_policy_runs_once_and_its_warnings_reach_both_the_findings_and_the_user():
    told = []
    backtest = RunBacktest(choose, lambda *given: given, told.append)
    given = backtest(lambda: "recording", ["a", "b", "a"])
    assert given == ("recording", [HEURISTIC] * 2, BacktestOptions(), ["doubt a", "doubt b"])
    assert told == ["doubt a", "doubt b"]


def test_a_wrong_policy_is_refused_before_the_recording_is_read():
    with pytest.raises(InvalidInputError, match="unknown policy"):
        RunBacktest(choose, pytest.fail)(lambda: pytest.fail("read"), ["nobody"])
