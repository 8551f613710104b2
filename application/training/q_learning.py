"""Tabular Q-learning up the curriculum, with a lag model trained beside it for planning."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import cast

import numpy as np

from aepo.application.arrays import Floats, Ints
from aepo.application.environment import Environment
from aepo.application.policies.base import BatchActor, Choices
from aepo.application.policies.q_table import (
    COLUMN_COUNTS,
    QPolicy,
    QTables,
    actions_for,
    columns_for,
    look_up,
    rows_for,
)
from aepo.application.policies.saved import SavedPolicy, grouped, with_lag_model
from aepo.application.ports import Clock, RandomSource
from aepo.application.session import Session
from aepo.application.simulator import Simulator
from aepo.application.training.dyna import Planner
from aepo.application.training.experience import Experience, gather, training_seeds
from aepo.application.training.journal import Journal
from aepo.application.training.ports import Learned, Watcher, WorldModel
from aepo.application.training.settings import check_ranges, setting
from aepo.domain.errors import InvalidInputError
from aepo.domain.rail.task import RailTask
from aepo.domain.task import AnyTask


@dataclass(frozen=True)
class QSettings:
    rounds: int = setting(900, 1, 1_000_000, "batches of episodes to learn from")
    batch: int = setting(256, 1, 16_384, "episodes in a round")
    discount: float = setting(0.97, 0, 0.999, "weight of the next step against this one")
    trace: float = setting(0.8, 0, 1, "lambda: trust in real returns over the table")
    first_rate: float = setting(0.25, 0, 0.25, "learning rate at the start")
    last_rate: float = setting(0.02, 0, 0.25, "learning rate at the end")
    doubt: float = setting(8.0, 0.001, 10_000, "visits at which a cell moves half as far")
    first_exploration: float = setting(0.4, 0, 1, "chance of a random choice at the start")
    last_exploration: float = setting(0.02, 0, 1, "chance of a random choice at the end")
    planning: float = setting(0.25, 0, 1, "imagined steps for each real one; 0 turns Dyna-Q off")

    def __post_init__(self) -> None:
        check_ranges(self)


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


@dataclass(frozen=True)
class QLearner:
    settings: QSettings
    simulator: Simulator
    make_world_model: Callable[[int], WorldModel]
    make_session: Callable[[Environment], Session]
    randomness: RandomSource
    clock: Clock

    def learn(
        self, environment: Environment, task: AnyTask | None, seed: int, watcher: Watcher
    ) -> Learned:
        if not environment.compiled:
            raise InvalidInputError(f"the q agent learns only the rail, not {environment.name}")
        settings, generator = self.settings, self.randomness.generator(seed)
        world_model = self.make_world_model(seed)
        session = self.make_session(environment)
        journal = Journal(watcher, self.clock, settings.rounds)
        snapshots: dict[str, QTables] = {}
        planners: dict[str, Planner] = {}
        greedy = QPolicy("trained", environment.codec, snapshots)

        for round_number in range(settings.rounds):
            # One greedy episode a round answers to the curriculum and the adversary.
            lead_seed = int(training_seeds(generator, 1)[0])
            lead = session.reset(task, lead_seed, adaptive=True)
            current = cast(RailTask, lead.setting.task)
            if current.name not in snapshots:
                if snapshots:
                    journal.promoted(current.name)
                snapshots[current.name] = QTables(
                    snapshots[[*snapshots][-1]].tables if snapshots else None
                )
                planners[current.name] = Planner(
                    current.scenario.rules.queue.crash_lag, settings.discount
                )
            act = greedy.start(current, lead_seed)
            while not lead.done:
                lead = session.step(act(lead.now.observation).action)

            # Every other round rehearses an unlocked task as it is graded: unescalated.
            played = current
            if round_number % 2:
                name = [*snapshots][round_number // 2 % len(snapshots)]
                played = cast(RailTask, task or environment.task(name))
            done = round_number / settings.rounds
            chance = np.interp(
                done, (0, 1), (settings.first_exploration, settings.last_exploration)
            )
            batch = self.simulator.open(played, training_seeds(generator, settings.batch))
            real = gather(batch, exploring(snapshots[played.name], chance, generator))
            world_model.learn(real.signals, real.actions, real.true_lag)
            self._update(
                snapshots[played.name], planners[played.name], world_model, real, done, generator
            )
            journal.round_played(lead, real, played.scenario.rules.fraud)

        arrays = {}
        for name, tables in snapshots.items():
            arrays.update(grouped(name, tables.tables))
        saved = SavedPolicy("q", environment.name, tuple(snapshots), asdict(settings), arrays)
        return Learned(
            with_lag_model(saved, world_model.frozen()), journal.curve, journal.milestones
        )

    def _update(
        self,
        tables: QTables,
        planner: Planner,
        world_model: WorldModel,
        real: Experience,
        done: float,
        generator: np.random.Generator,
    ) -> None:
        settings = self.settings
        rows, columns = rows_for(real.signals), columns_for(real.actions)
        targets = lambda_returns(real, tables.best_values(rows_for(real.next_signals)), settings)
        if count := int(settings.planning * len(rows)):
            planner.observe(real, rows, columns)
            model = world_model.frozen()
            imagined = planner.imagine(
                real, rows, columns, targets, tables, model, count, generator
            )
            rows, columns, targets = map(
                np.concatenate, zip((rows, columns, targets), imagined, strict=True)
            )
        rate = np.interp(done, (0, 1), (settings.first_rate, settings.last_rate))
        tables.nudge(rows, columns, targets, rate, settings.doubt)
