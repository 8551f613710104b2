from dataclasses import replace

import numpy as np
import pytest
from fakes import RAIL, FakeRandomSource, InterpretedSimulator, linear_lag_model, make_runner
from rail import PLAIN, decide

from aepo.application.rail.veto import VetoedPolicy, safer_actions
from aepo.application.research.episodes.environment import Catalog
from aepo.application.research.episodes.seeds import FIRST_TRAINING_SEED
from aepo.application.research.evaluation.evaluate import Evaluate
from aepo.application.research.evaluation.runners import FastestRunner, LockstepRunner
from aepo.application.research.evaluation.statistics import estimate, student_t
from aepo.application.research.policies.base import FALLBACK, VETO, Choice
from aepo.application.research.policies.baselines import ConstantPolicy, RandomPolicy, RulePolicy
from aepo.domain.environments.rail.scenario import Rules
from aepo.domain.environments.rail.signals import FULL_SCALE
from aepo.domain.errors import InvalidInputError

EASY, MEDIUM, HARD = RAIL.tasks
HEURISTIC = RulePolicy("heuristic", RAIL.heuristic)
RANDOM = RandomPolicy(RAIL.codec, FakeRandomSource())
VETOED = VetoedPolicy(HEURISTIC, linear_lag_model(drift=900), RAIL.codec)


def test_policies_are_compared_on_the_same_seeds():
    plain = ConstantPolicy(RAIL.codec, PLAIN)
    throttled = ConstantPolicy(RAIL.codec, (0, 1, 1, 0, 0, 2))
    results, (difference,), _ = Evaluate(make_runner())([EASY], [throttled, plain], 5)
    assert [result.passed for result in results] == [False, True]
    assert (difference.policy, difference.baseline) == (plain.name, throttled.name)
    assert difference.gain.mean == pytest.approx(0.2, abs=0.003)
    assert results[0].measures["blind_spot_rate"] is None


def test_the_graded_score_is_the_mean_of_the_ten_from_the_tasks_first_seed():
    (graded,), *_ = Evaluate(make_runner())([HARD], [HEURISTIC], 10, first_seed=44)
    (other,), *_ = Evaluate(make_runner())([HARD], [HEURISTIC], 3)
    assert graded.score.mean == other.graded_score != other.score.mean


def test_a_fallback_is_counted_and_never_passes():
    class Stumbling:
        name, lockstep = "stumbling", False

        def start(self, task, seed):
            return lambda _: Choice(decide(), (FALLBACK,))

    (result,), *_ = Evaluate(make_runner())([EASY], [Stumbling()], 2)
    assert result.graded_score > EASY.pass_mark
    assert (result.passed, result.flags) == (False, {FALLBACK: 200})


@pytest.mark.parametrize(("episodes", "seed"), [(0, 0), (10**8, 0), (1, FIRST_TRAINING_SEED)])
def test_bad_sizes_and_training_seeds_are_refused(episodes, seed):
    with pytest.raises(InvalidInputError):
        Evaluate(make_runner())([EASY], [HEURISTIC], episodes, seed)


@pytest.mark.parametrize("policy", [HEURISTIC, RANDOM, VETOED], ids=lambda policy: policy.name)
def test_both_runners_give_the_same_numbers(policy):
    one_by_one = make_runner().play(HARD, policy, np.arange(6))
    together = LockstepRunner(InterpretedSimulator()).play(HARD, policy, np.arange(6))
    assert one_by_one.scores.tolist() == together.scores.tolist()
    assert one_by_one[1:] == together[1:]
    assert (VETO in together.flags) == (policy is VETOED)


def test_a_policy_that_may_remember_is_never_interleaved():
    simulator = InterpretedSimulator()
    runner = FastestRunner(make_runner(), Catalog({"rail": replace(RAIL, batch=lambda: simulator)}))
    runner.play(EASY, RulePolicy("own", RAIL.heuristic, lockstep=False), np.arange(2))
    assert not simulator.opened
    runner.play(EASY, HEURISTIC, np.arange(2))
    assert simulator.opened


@pytest.mark.parametrize(("degrees", "t"), [(1, 12.706), (6, 2.447), (9, 2.262), (999, 1.962)])
def test_students_t(degrees, t):
    assert student_t(degrees) == pytest.approx(t, abs=0.003)


def test_intervals():
    assert estimate(np.array([0.4, 0.5, 0.6])) == pytest.approx((0.5, 0.2516, 0.7484), abs=1e-4)
    assert estimate(np.array([0.4])) == (0.4, 0, 1)


@pytest.mark.parametrize(
    ("lag", "risk", "proposed", "chosen"),
    [
        (3700, 10, (0, 0, 0), (0, 0, 0)),
        (3900, 10, (0, 0, 0), (0, 0, 2)),
        (4350, 10, (0, 0, 0), (0, 1, 2)),
        (9000, 90, (1, 0, 0), (1, 1, 2)),
        (9000, 90, (0, 0, 0), (0, 0, 2)),
    ],
    ids=["safe", "one change", "two changes", "hopeless", "never lets fraud in"],
)
def test_the_veto(lag, risk, proposed, chosen):
    signals = np.array([FULL_SCALE._replace(kafka_lag=lag, risk_score=risk)])
    model = linear_lag_model(drift=100, typical_error=50)
    actions = safer_actions(signals, np.array([[*proposed, 1, 0, 2]]), model, Rules())
    assert actions.tolist() == [[*chosen, 1, 0, 2]]
