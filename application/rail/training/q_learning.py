"""Tabular Q-learning up the curriculum, with a lag model trained beside it for planning."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, cast

import numpy as np

from aepo.application.arrays import Floats, Ints
from aepo.application.clock import Clock
from aepo.application.rail.lag_model import LagModel, WorldModel, with_lag_model
from aepo.application.rail.q_table import (
    COLUMN_COUNTS,
    QPolicy,
    QTables,
    actions_for,
    columns_for,
    look_up,
    restore_q_policy,
    rows_for,
)
from aepo.application.rail.training.dyna import Planner
from aepo.application.rail.training.experience import Experience, gather
from aepo.application.rail.training.journal import Journal
from aepo.application.rail.training.lag_predictor import LagPredictor
from aepo.application.research.episodes.environment import Environment
from aepo.application.research.episodes.ports import RandomSource
from aepo.application.research.episodes.seeds import training_seeds
from aepo.application.research.episodes.session import Session
from aepo.application.research.episodes.simulator import Simulator
from aepo.application.research.policies.base import BatchActor, Choices
from aepo.application.research.policies.saved import SavedPolicy, grouped
from aepo.application.research.training.method import LearningMethod, TrainingTools
from aepo.application.research.training.ports import Learned, ProgressListener
from aepo.application.research.training.settings import check_ranges, setting
from aepo.domain.environments.core.task import AnyTask
from aepo.domain.environments.rail.task import RailTask


@dataclass(frozen=True)
class QSettings:
    rounds: int = setting(900, 1, 1_000_000, "batches of episodes to learn from")
    batch: int = setting(256, 1, 16_384, "episodes in a round")
    discount: float = setting(0.95, 0, 0.999, "weight of the next step against this one")
    trace: float = setting(0.9, 0, 1, "lambda: trust in real returns over the table")
    first_rate: float = setting(0.25, 0, 0.25, "learning rate at the start")
    last_rate: float = setting(0.02, 0, 0.25, "learning rate at the end")
    doubt: float = setting(8.0, 0.001, 10_000, "visits at which a cell moves half as far")
    first_exploration: float = setting(0.15, 0, 1, "chance of a random choice at the start")
    last_exploration: float = setting(0.01, 0, 1, "chance of a random choice at the end")
    planning: float = setting(0.25, 0, 1, "imagined steps for each real one; 0 turns Dyna-Q off")

    def __post_init__(self) -> None:
        check_ranges(self)

    def at(self, round_number: int) -> tuple[float, float]:
        """The chance of exploring, and the learning rate."""
        done = round_number / self.rounds
        return (
            np.interp(done, (0, 1), (self.first_exploration, self.last_exploration)),
            np.interp(done, (0, 1), (self.first_rate, self.last_rate)),
        )


def exploring(tables: QTables, chance: float, generator: np.random.Generator) -> BatchActor:
    best = tables.best_columns_by_row()

    def act(signals: Floats, _previous: Ints | None) -> Choices:
        columns = look_up(best, rows_for(signals))
        draws = generator.random((2, *columns.shape))
        at_random = (draws[0] * COLUMN_COUNTS).astype(np.int64)
        return Choices(actions_for(np.where(draws[1] < chance, at_random, columns)))

    return act


def lambda_returns(real: Experience, next_values: Floats, settings: QSettings) -> Floats:
    """Peng's Q(lambda). Throttling pays off a step later, through state that no signal shows, so
    one-step targets would never credit it. An episode that ran out of steps is bootstrapped."""
    rewards, values = np.zeros((2, *real.played.shape))
    rewards[real.played] = real.rewards
    values[real.played] = np.where(real.terminated, 0.0, next_values)
    returns = rewards + settings.discount * values
    for step in reversed(range(len(returns) - 1)):
        surprise = (returns[step + 1] - values[step]) * real.played[step + 1]
        returns[step] += settings.discount * settings.trace * surprise
    targets: Floats = returns[real.played]
    return targets


class TaskLearner:
    """One task's tables, which start as a copy of those of the task before it."""

    def __init__(self, task: RailTask, earlier: QTables, settings: QSettings) -> None:
        self.tables = QTables(earlier.tables)
        self._planner = Planner(task.scenario.rules.queue.crash_lag, settings.discount)
        self._settings = settings

    def update(
        self, real: Experience, model: LagModel, rate: float, generator: np.random.Generator
    ) -> None:
        tables, settings = self.tables, self._settings
        rows, columns = rows_for(real.signals), columns_for(real.actions)
        targets = lambda_returns(real, tables.best_values(rows_for(real.next_signals)), settings)
        steps: Sequence[Any] = (rows, columns, targets)
        if count := int(settings.planning * len(rows)):
            self._planner.observe(real, rows, columns)
            imagined = self._planner.imagine(
                real, rows, columns, targets, tables, model, count, generator
            )
            steps = [np.concatenate(pair) for pair in zip(steps, imagined, strict=True)]
        rows, columns, targets = steps
        tables.nudge(rows, columns, targets, rate, settings.doubt)


@dataclass(frozen=True)
class QLearner:
    settings: QSettings
    simulator: Simulator
    make_world_model: Callable[[int], WorldModel]
    make_session: Callable[[Environment], Session]
    randomness: RandomSource
    clock: Clock

    def learn(
        self, environment: Environment, task: AnyTask | None, seed: int, listener: ProgressListener
    ) -> Learned:
        settings, generator = self.settings, self.randomness.generator(seed)
        world_model = self.make_world_model(seed)
        session = self.make_session(environment)
        journal = Journal(listener, self.clock, settings.rounds)
        unlocked: dict[str, TaskLearner] = {}
        latest = QTables()

        for round_number in range(settings.rounds):
            # One greedy episode a round answers to the curriculum and the adversary.
            lead = session.reset(task, int(training_seeds(generator, 1)[0]), adaptive=True)
            played = cast(RailTask, lead.setting.task)
            if played.name not in unlocked:
                if unlocked:
                    journal.promoted(played.name)
                unlocked[played.name] = TaskLearner(played, latest, settings)
                latest = unlocked[played.name].tables
            greedy = QPolicy("trained", environment.numeric, {played.name: latest})
            act = greedy.start(played, lead.setting.seed)
            while not lead.done:
                lead = session.step(act(lead.now.observation).action)

            # Every other round rehearses an unlocked task as it is graded: unescalated.
            if round_number % 2:
                name = [*unlocked][round_number // 2 % len(unlocked)]
                played = cast(RailTask, task or environment.task(name))
            learner, (chance, rate) = unlocked[played.name], settings.at(round_number)
            batch = self.simulator.open(played, training_seeds(generator, settings.batch))
            real = gather(batch, exploring(learner.tables, chance, generator))
            world_model.learn(real.signals, real.actions, real.true_lag)
            learner.update(real, world_model.frozen(), rate, generator)
            journal.round_played(lead, real, played.scenario.rules.fraud)

        snapshots = (grouped(f"q/{name}", each.tables.tables) for name, each in unlocked.items())
        arrays = {key: table for snapshot in snapshots for key, table in snapshot.items()}
        saved = SavedPolicy("q", environment.name, tuple(unlocked), asdict(settings), arrays)
        return Learned(
            with_lag_model(saved, world_model.frozen()), journal.curve, journal.milestones
        )


def _q_learner(settings: QSettings, environment: Environment, tools: TrainingTools) -> QLearner:
    return QLearner(
        settings,
        environment.simulator(),
        partial(LagPredictor, tools.make_regressor),
        tools.make_session,
        tools.randomness,
        tools.clock,
    )


Q_LEARNING = LearningMethod(
    name="q", defaults=QSettings(), make_learner=_q_learner, restore=restore_q_policy, audits=True
)
