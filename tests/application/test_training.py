from dataclasses import replace

import fakes
import numpy as np
import pytest
from fakes import RAIL

from aepo.adapters.environments.ledger.registration import LEDGER
from aepo.application.rail.lag_model import restore_lag_model
from aepo.application.rail.q_table import (
    QTables,
    actions_for,
    columns_for,
    restore_q_policy,
    rows_for,
)
from aepo.application.rail.training import lag_fitting
from aepo.application.rail.training.dyna import Planner
from aepo.application.rail.training.experience import Experience
from aepo.application.rail.training.q_learning import QLearner, QSettings, lambda_returns
from aepo.application.research.episodes.seeds import FIRST_TRAINING_SEED
from aepo.application.research.evaluation.evaluate import Evaluate
from aepo.application.research.policies.saved import SavedPolicy
from aepo.application.research.training.settings import settings_from_text
from aepo.application.research.training.train import Train
from aepo.domain.environments.rail.curriculum import RailCampaign
from aepo.domain.environments.rail.decisions import ALL_DECISIONS
from aepo.domain.environments.rail.signals import FULL_SCALE
from aepo.domain.errors import InvalidInputError

EAGER = RailCampaign(tuple(replace(task, pass_mark=0.0) for task in RAIL.tasks), 1, 1)


def make_learner(simulator=None, **settings):
    return QLearner(
        QSettings(**{"rounds": 6, "batch": 4, **settings}),
        simulator or fakes.InterpretedSimulator(),
        fakes.FakeWorldModel,
        fakes.make_session,
        fakes.FakeRandomSource(),
        fakes.FakeClock(),
    )


def learn(learner, task=None, seed=0):
    return learner.learn(replace(RAIL, campaign=EAGER), task, seed, fakes.ListListener())


def test_each_promotion_adds_a_snapshot_and_every_seed_is_a_training_seed():
    simulator = fakes.InterpretedSimulator()
    saved, curve, milestones = learn(
        make_learner(simulator, rounds=12, first_exploration=1.0, last_exploration=1.0)
    )
    assert saved.tasks == ("easy", "medium", "hard")
    assert [each.kind for each in milestones] == ["promotion", "promotion", "blind_spot"]
    assert curve[-1].episodes == 48
    assert min(seeds.min() for _, seeds in simulator.opened) >= FIRST_TRAINING_SEED
    assert {task.name for task, _ in simulator.opened[6:]} == {"easy", "medium", "hard"}


def test_the_seed_and_planning_decide_the_tables():
    def table(seed=0, **settings):
        return learn(make_learner(**settings), seed=seed).policy.arrays["q/easy/queue"].tolist()

    assert table() == table()
    assert table() != table(seed=1)
    assert table() != table(planning=0.0)


def test_train_grades_what_it_saves(monkeypatch):
    monkeypatch.setattr(lag_fitting, "HELD_OUT_EPISODES", 3)
    store, listener, task = fakes.MemoryStore(), fakes.ListListener(), RAIL.task("easy")
    evaluate = Evaluate(fakes.make_runner())
    randomness = fakes.FakeRandomSource()
    fitter = lag_fitting.LagModelFitter(
        fakes.InterpretedSimulator(), fakes.FakeWorldModel, randomness
    )
    train = Train(evaluate, randomness, restore_q_policy, fitter)
    metrics = train(make_learner(rounds=30), RAIL, task, 0, store, listener, episodes=4)

    random, _, trained = metrics["results"]
    (again,), *_ = evaluate([task], [restore_q_policy(store.policy, "again", RAIL.codec)], 4)
    assert trained["score"] == again.score.mean > random["score"] + 0.2
    assert metrics["world_model"]["mse"] < metrics["world_model"]["persistence_mse"]
    assert store.checked
    assert listener.shares[-1] == 1


def steps(rewards, terminated, played, lag=0.0):
    signals = np.tile(FULL_SCALE._replace(kafka_lag=lag), (len(rewards), 1))
    actions = np.tile([0, 1, 0, 0, 0, 0], (len(rewards), 1))
    columns = (signals, actions, rewards, signals, terminated, [lag] * len(rewards), played)
    return Experience(*map(np.array, columns))


def test_returns_bootstrap_at_truncation_but_not_at_a_crash():
    # Two episodes: the first crashes on its first step, the second runs out after two.
    real = steps([0.0, 1.0, 1.0], [True, False, False], [[True, True], [False, True]])
    targets = lambda_returns(real, np.array([9.0, 4.0, 10.0]), QSettings(discount=0.5, trace=0.5))
    assert targets.tolist() == [0, 1 + 0.5 * (0.5 * 4 + 0.5 * 6), 1 + 0.5 * 10]


def test_planning_foresees_that_verifying_would_have_crashed():
    real = steps([0.7], [False], [[True]], lag=3900.0)
    rows, columns = rows_for(real.signals), columns_for(real.actions)
    real, rows, columns = (
        Experience(*(a.repeat(99, 0) for a in real)),
        rows.repeat(99, 0),
        columns.repeat(99, 0),
    )
    _, other, targets = Planner(4000.0, 0.9).imagine(
        real,
        rows,
        columns,
        np.full(99, 5.0),
        QTables(),
        fakes.linear_lag_model(),
        99,
        np.random.default_rng(0),
    )
    verified = actions_for(other)[:, 1] == 0
    assert set(targets[verified]) == {0}
    assert set(targets[~verified]) == {5}


def test_columns_and_actions_are_inverses():
    actions = np.array(ALL_DECISIONS)
    assert (actions_for(columns_for(actions)) == actions).all()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"round": "1"}, "unknown setting 'round'"),
        ({"rounds": "1.5"}, "a whole number"),
        ({"discount": "nan"}, "discount must be from 0 to 0.999"),
    ],
)
def test_bad_settings(given, message):
    with pytest.raises(InvalidInputError, match=message):
        settings_from_text(QSettings(), given)


def test_what_cannot_be_learned_or_restored_is_refused():
    with pytest.raises(InvalidInputError, match="ledger has no q agent: choose from ppo"):
        LEDGER.learner("q")
    with pytest.raises(InvalidInputError, match="no agent can be trained"):
        replace(RAIL, learners=()).learner()
    with pytest.raises(InvalidInputError, match="ledger has none"):
        LEDGER.simulator()
    strange = SavedPolicy("oracle", "rail", (), {"recall": "hearsay"}, {})
    with pytest.raises(InvalidInputError, match="oracle"):
        RAIL.learner("ppo").restore(strange, "dir", RAIL.codec)
    with pytest.raises(InvalidInputError, match="no lag model"):
        restore_lag_model(strange, "dir")
