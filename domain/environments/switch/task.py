"""A task of the pipeline, played in the interpreter beside a twin in which nothing is done."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from operator import add
from typing import Any, NamedTuple

from aepo.domain.environments.core.sealed import as_json
from aepo.domain.environments.core.task import Dice, Ratio, TimeStep
from aepo.domain.environments.switch import engine, money, queues
from aepo.domain.environments.switch.dashboard import Observation
from aepo.domain.environments.switch.decisions import NOTHING, STEP_SECONDS, Decisions
from aepo.domain.environments.switch.incidents import SCRIPTED, Botnet, Kind, strength
from aepo.domain.environments.switch.money import Money
from aepo.domain.environments.switch.scenario import Scenario, unheld
from aepo.domain.environments.switch.world import World, draw_physics, draw_shares, draw_world

ENV = "pipeline"
LEAST_SERVED = 0.6


class Played(NamedTuple):
    """A game with its buffers frozen, and the sum of its rewards."""

    game: engine.Game
    cells: tuple[float, ...]
    history: tuple[float, ...]
    earned: float = 0.0


class Progress(NamedTuple):
    world: World
    shares: tuple[float, ...]
    player: Played
    twin: Played
    ideal: float = 0.0
    last: Money = Money()
    total: Money = Money()
    """Like `last`, in usual steps' fees, so that its lines add up to the rewards."""
    customers: float = 0.0
    last_customers: float = 0.0


def measures_of(total: Money, customers: float, steps: float) -> Mapping[str, Ratio]:
    """The profit and each of its lines over the usual fees, and the share of customers served."""
    lines = {f"{line}_per_usual_fee": Ratio(sum_, steps) for line, sum_ in total._asdict().items()}
    return {
        "profit": Ratio(money.profit(total), steps),
        "served_share": Ratio(total.fees, customers),
        **lines,
    }


def costs_of(lines: Money) -> dict[str, float]:
    """What a constrained learner may bound: fees stolen and customers lost, over a usual step's."""
    lost = (lines.turned_away + lines.abandoned) / money.LOST_CUSTOMER
    return {"fraud": 0.0 - lines.fraud, "lost_customers": 0.0 - lost}


@dataclass(frozen=True, kw_only=True)
class PipelineTask:
    name: str
    summary: str
    scenario: Scenario
    pass_mark: float
    chosen: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """The options that made it."""
    env: str = ENV
    first_graded_seed: int = 0

    @property
    def max_steps(self) -> int:
        return self.scenario.steps

    @cached_property
    def _twins_scenario(self) -> Scenario:
        return unheld(self.scenario)

    def options(self) -> Mapping[str, Any]:
        return self.chosen

    def start(self, dice: Dice) -> TimeStep[Progress, Observation]:
        scenario, first = self.scenario, dice.roll(engine.PHYSICS_ROLL)
        physics = draw_physics(scenario, first)
        shares = [0.0] * physics.partitions
        draw_shares(scenario, first, shares)
        world = draw_world(scenario, physics, shares, dice.roll(engine.WORLD_ROLL))
        rolls = (
            dice.roll(engine.SALE_ROLL),
            dice.roll(engine.BOTNET_ROLL),
            dice.roll(engine.BANK_ROLL),
        )
        cells, history = [0.0] * (len(shares) + 2 * queues.MAX_BATCHES), [0.0] * engine.HISTORY
        game = engine.start(world, scenario, rolls, shares, cells, history)
        played = Played(game, tuple(cells), tuple(history))
        return TimeStep(Progress(world, tuple(shares), played, played), game.seen)

    def step(
        self, state: Progress, action: Decisions, dice: Dice, attack: Botnet = SCRIPTED
    ) -> TimeStep[Progress, Observation]:
        """An attacker's botnet takes the place of the task's, for the twin too."""
        world, shares = state.world, state.shares
        roll = dice.roll(engine.FIRST_STEP_ROLL + state.player.game.step)

        def play(
            played: Played, decisions: Decisions, scenario: Scenario
        ) -> tuple[Played, engine.Outcome]:
            cells, history = list(played.cells), list(played.history)
            game, outcome = engine.step(
                played.game, decisions, attack, world, scenario, roll, shares, cells, history
            )
            earned = played.earned + outcome.reward
            return Played(game, tuple(cells), tuple(history), earned), outcome

        player, outcome = play(state.player, action, self.scenario)
        twin, _ = play(state.twin, NOTHING, self._twins_scenario)
        last = Money._make(line / money.usual_fees(world) + 0.0 for line in outcome.money)
        total = Money._make(map(add, state.total, last))
        ideal, customers = state.ideal + outcome.ideal, state.customers + outcome.customers
        after = Progress(
            world, shares, player, twin, ideal, last, total, customers, outcome.customers
        )
        ended = player.game.step >= self.max_steps
        return TimeStep(after, player.game.seen, outcome.reward, False, ended)

    def info(self, state: Progress) -> dict[str, Any]:
        return {
            "task": self.name,
            "step_in_episode": state.player.game.step,
            "reward_breakdown": state.last._asdict(),
        }

    def costs(self, state: Progress) -> dict[str, float]:
        return costs_of(state.last)

    def truth(self, state: Progress) -> dict[str, Any]:
        game = state.player.game
        now, fronts = game.switch.queues.time, game.weather[:3]
        return {
            "world": as_json(state.world),
            "shares": list(state.shares),
            "lag": queues.lag(game.switch.queues),
            "switch": as_json(game.switch),
            "incidents": [
                {**as_json(each), "kind": each.kind.name.lower(), "strength": strength(each, now)}
                for each in fronts
                if each.kind != Kind.NONE
            ],
        }

    def score(self, state: Progress) -> float:
        player = state.player
        return money.score(player.earned, state.twin.earned, state.ideal, player.game.step)

    def measures(self, state: Progress) -> Mapping[str, Ratio]:
        return measures_of(state.total, state.customers, state.player.game.step)

    def job_was_done(self, measures: Mapping[str, Ratio]) -> bool:
        """Doing nothing is so ruinous that shedding half of the customers can reach the mark."""
        served, customers = measures["served_share"]
        return measures["profit"].part > 0.0 and served >= LEAST_SERVED * customers

    def render(self, state: Progress) -> str:
        seen, step = state.player.game.seen, state.player.game.step
        minutes, seconds = divmod(step * STEP_SECONDS, 60)
        lines = ", ".join(f"{line} {sum_:+.2f}" for line, sum_ in state.last._asdict().items())
        return (
            f"{self.name} at {minutes}:{seconds:02}, score so far {self.score(state):.3f}\n"
            f"lag {seen.lag:,.0f}, wait {seen.wait_s:.1f} s, load {seen.load:.2f} of usual,"
            f" bank {seen.slowdown:.2f} of usual\n"
            f"{seen.consumers:.0f} consumers ({seen.asked:.0f} asked for) on"
            f" {seen.partitions:.0f} partitions, admitting {seen.admit:.0%}\n{lines}"
        )
