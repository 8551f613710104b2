from types import SimpleNamespace

import numpy as np
import pytest
from fakes import DESKS, RAIL, FakeRandomSource, InterpretedSimulator, make_runner, make_session

from aepo.application.research.evaluation.evaluate import Evaluate
from aepo.application.research.evaluation.grade import Grade
from aepo.application.research.evaluation.passing import sample_verdict
from aepo.application.research.evaluation.runners import LockstepRunner, Played
from aepo.application.research.evaluation.statistics import Estimate
from aepo.application.research.evaluation.suite import Case, Figure, SuiteTask, suite_cases
from aepo.application.research.evaluation.training_seeds import interquartile_mean
from aepo.application.research.policies.batched import BatchedPolicy
from aepo.domain.environments.core.task import Ratio
from aepo.domain.errors import InvalidInputError

EASY, MEDIUM, HARD = RAIL.tasks
APPROVING = {"low_risk_approved_share": Ratio(1, 1)}
FIGURES = SuiteTask("hard", *(Figure(score, "") for score in (0.2, 0.4, 0.5, 0.6)))
CONTRIBUTOR = SimpleNamespace(suite=[FIGURES, FIGURES._replace(task="easy")], task=RAIL.task)


class Scripted:
    """A policy is the score that it gets on every episode."""

    def play(self, task, policy, seeds):
        return Played(np.full(len(seeds), policy), APPROVING, 1, {})


def grade(cases, scores, methods=None, baselines=None):
    baseline = (baselines or {}).get
    use_case = Grade(Evaluate(Scripted()), FakeRandomSource(), lambda name, _task: baseline(name))
    return use_case(cases, lambda _task: scores, 4, 0, methods or {})


def test_the_suite_is_scored_from_the_blind_policy_to_the_ceiling():
    report = grade(suite_cases([CONTRIBUTOR]), {"a": 0.5, "b": 0.1}, {"both": ["a", "b"]})
    a, b = report["suite"]["scores"]
    assert (a["normalized"], a["tasks_passed"]) == (pytest.approx(0.75), 1)
    assert (b["normalized"], b["tasks_passed"]) == (pytest.approx(-0.25), 0)
    assert report["suite"]["tasks"][0]["ceiling"] == {
        "score": 0.6,
        "source": "",
        "same_seeds": False,
    }
    assert [each["iqm"] for each in report["iqm"]] == pytest.approx([0.3, 0.3, 0.25])


def test_a_baseline_that_can_be_played_is_scored_on_the_samples_own_seeds():
    figures = FIGURES._replace(blind=Figure(0.2, "script"))
    suite = grade([Case(HARD, figures)], {"a": 0.5}, baselines={"script": 0.3})["suite"]
    assert suite["tasks"][0]["blind"] == {"score": 0.3, "source": "script", "same_seeds": True}
    assert suite["scores"][0]["normalized"] == pytest.approx(0.5)


def test_a_part_of_the_suite_is_chosen_by_name():
    assert suite_cases([CONTRIBUTOR], "rail", "hard") == [Case(HARD, FIGURES)]
    with pytest.raises(InvalidInputError, match="no ledger: it holds rail hard, rail easy"):
        suite_cases([CONTRIBUTOR], "ledger")


@pytest.mark.parametrize(("tasks", "entries"), [([EASY], 1), ([EASY, HARD], 3)])
def test_training_runs_are_summed_up_and_not_compared_with_each_other(tasks, entries):
    runs = {"w": 0.0, "x": 0.5, "y": 0.7, "z": 0.8}
    report = grade([Case(task) for task in tasks], runs | {"p": 0.1, "q": 0.2}, {"mine": [*runs]})
    assert [each["iqm"] for each in report["iqm"]] == pytest.approx([0.6] * entries)
    assert {(each["policy"], each["baseline"]) for each in report["differences"]} == {("q", "p")}
    with pytest.raises(InvalidInputError, match="mine has 1"):
        grade([Case(EASY)], runs, {"mine": ["w"]})


def test_the_bootstrap_interval_usually_holds_the_truth():
    draws = np.random.default_rng(0)
    found = [interquartile_mean(draws.normal(size=(10, 1)), draws) for _ in range(100)]
    assert 85 <= sum(each.low < 0 < each.high for each in found) < 100


@pytest.mark.parametrize(
    ("low", "high", "verdict"), [(0.3, 0.4, "pass"), (0.29, 0.3, "unclear"), (0.2, 0.29, "fail")]
)
def test_the_samples_verdict_needs_the_whole_interval(low, high, verdict):
    assert sample_verdict(HARD, Estimate((low + high) / 2, low, high), APPROVING) == verdict


def test_a_batched_policy_scores_the_same_however_it_is_played():
    def make_agent():
        def agent(observations, masks, starts):
            started.append(bool(starts.all()))
            assert (observations.dtype, masks.all()) == (np.float32, True)
            return (observations[:, :6] > 0.3).astype(np.int8)

        return agent

    policy, seeds, started = BatchedPolicy("own", RAIL.codec, make_agent), np.arange(3), []
    compiled = LockstepRunner(InterpretedSimulator()).play(HARD, policy, seeds).scores.tolist()
    assert started == [True] + [False] * (len(started) - 1)
    assert make_runner().play(HARD, policy, seeds).scores.tolist() == compiled
    assert make_runner().play_one(HARD, policy, 2).scores.tolist() == compiled[2:]


@pytest.mark.parametrize("answer", [[[0], [0, 1]], [0.5], None])
def test_what_is_no_batch_of_actions_is_refused(answer):
    desk = DESKS[1]
    policy = BatchedPolicy("own", desk.codec, lambda: lambda *_: answer)
    seen = make_session(desk).reset(seed=0).now.observation
    with pytest.raises(InvalidInputError, match=r"own must return whole numbers of shape \(1, 1\)"):
        policy.start(desk.task(), 0)(seen)
