"""An episode's opening and its step. The interpreter and the compiled batches both run these.

The state is a `Game` and three buffers that the caller owns: each partition's share, the queues'
cells, and `HISTORY` produced counts.
"""

from collections.abc import Sequence
from typing import NamedTuple

from aepo.domain.environments.switch import money, queues
from aepo.domain.environments.switch.dashboard import (
    USUAL_RISKY,
    Observation,
    Scrape,
    first_observation,
    next_observation,
)
from aepo.domain.environments.switch.decisions import (
    NOTHING,
    STEP_SECONDS,
    Above,
    Challenge,
    Decisions,
    Rail,
    Retry,
    obeyed,
)
from aepo.domain.environments.switch.incidents import (
    Botnet,
    Kind,
    Weather,
    conditions_at,
    draw_incident,
    next_weather,
)
from aepo.domain.environments.switch.queues import Cells, wait_seconds
from aepo.domain.environments.switch.scenario import Scenario
from aepo.domain.environments.switch.switch import Database, Rollout, Switch, operate
from aepo.domain.environments.switch.world import World, site_of

HISTORY = 9
"""Produced counts, a step apart. A wait that is longer than they cover is extrapolated."""
PHYSICS_ROLL, WORLD_ROLL, SALE_ROLL, BOTNET_ROLL, BANK_ROLL, FIRST_STEP_ROLL = range(6)
# The most that a reading is off, as a share of itself.
_COUNT_NOISE, _CALL_NOISE, _SHARE_NOISE, _FRAUD_NOISE = 0.05, 0.15, 0.4, 0.6
# Compiled code doesn't fill in a record's defaults.
_UNMEASURED = tuple(Scrape._field_defaults.values())

Roll = Sequence[float]


class Game(NamedTuple):
    step: int
    weather: Weather
    switch: Switch
    unseen: Scrape
    """The latest, which the player gets after the next step."""
    seen: Observation


class Outcome(NamedTuple):
    money: money.Money
    customers: float
    """Those who came to pay, without their repeats, over a usual step's."""
    reward: float
    ideal: float
    """The ideal's reward for the same step."""


def start(
    world: World,
    scenario: Scenario,
    rolls: tuple[Roll, Roll, Roll],
    shares: Sequence[float],
    cells: Cells,
    history: Cells,
) -> Game:
    """`rolls` are the sale's, the botnet's and the bank's."""
    physics, rate = world.physics, world.rate
    lag = rate * physics.commit_interval / 2.0
    if len(scenario.recording):
        seconds = min(30, len(scenario.recording) - world.recording_from)
        rate = 0.0
        for second in range(seconds):
            rate += scenario.recording[world.recording_from + second].offered
        rate /= seconds
        lag = rate * physics.commit_interval / 2.0 if world.recording_from else scenario.first_lag
    for at in range(HISTORY):
        history[at] = rate * STEP_SECONDS * at
    weather = Weather(
        draw_incident(Kind.SALE, 0.0, scenario, rolls[0]),
        draw_incident(Kind.BOTNET, 0.0, scenario, rolls[1]),
        draw_incident(Kind.SLOW, 0.0, scenario, rolls[2]),
        0.0,
    )
    switch = Switch(
        queues.start(site_of(physics, shares, 1.0), world.consumers, lag, rate, cells),
        Rollout(
            Above.NEVER, Above.NEVER, Retry.ONCE, Challenge.OFF, Rail.UPI, Challenge.OFF, Rail.UPI
        ),
        Database(1.0, 1.0, 0.0),
        1.0,
        0.0,
        0.0,
    )
    wait, size = lag / rate if rate > 0.0 else 0.0, float(world.consumers)
    scrape = Scrape(lag, wait, rate, rate, rate, size, physics.downstream, *_UNMEASURED)
    usual = first_observation(
        physics.partitions, world.consumers, world.rate, physics.downstream, world.patience
    )
    return Game(0, weather, switch, scrape, next_observation(usual, scrape, NOTHING))


def _wait(history: Cells, produced: float, lag: float) -> float:
    """Moves the history on by a step in which `produced` messages came."""
    oldest = history[1]
    for at in range(HISTORY - 1):
        history[at] = history[at + 1] - oldest
    history[HISTORY - 1] = history[HISTORY - 2] + produced
    mean = history[HISTORY - 1] / (HISTORY - 1)
    return STEP_SECONDS * wait_seconds(history, HISTORY - 1, lag, mean)


def _off(size: float, draw: float) -> float:
    return 1.0 + size * (2.0 * draw - 1.0)


def _as_read(true: Scrape, wait: float, scenario: Scenario, roll: Roll) -> Scrape:
    noise = scenario.noise
    behind, arriving = _off(noise * _COUNT_NOISE, roll[5]), _off(noise * _COUNT_NOISE, roll[6])
    return Scrape(
        true.lag * behind,
        wait * behind,
        true.offered * arriving,
        true.produced * arriving,
        true.consumed * _off(noise * _COUNT_NOISE, roll[7]),
        true.consumers,
        true.downstream * _off(noise * _CALL_NOISE, roll[8]),
        true.contention * _off(noise * _SHARE_NOISE, roll[9]),
        true.shards,
        true.bank_errors * _off(noise * _SHARE_NOISE, roll[10]),
        true.repeats * _off(noise * _SHARE_NOISE, roll[11]),
        true.risky * _off(noise * _SHARE_NOISE, roll[12]) if scenario.fraud else USUAL_RISKY,
        true.challenged_away * arriving,
        true.fraud * _off(noise * _FRAUD_NOISE, roll[13]),
        true.neft_batch_in,
    )


def step(
    game: Game,
    given: Decisions,
    attack: Botnet,
    world: World,
    scenario: Scenario,
    roll: Roll,
    shares: Sequence[float],
    cells: Cells,
    history: Cells,
) -> tuple[Game, Outcome]:
    """`attack` is an attacker's botnet for this step, or `SCRIPTED`."""
    now, decided = game.switch.queues.time, obeyed(given, scenario.held, scenario.holding)
    weather = next_weather(game.weather, now, scenario, roll)
    outside = conditions_at(weather, now, attack, world, scenario, roll[15])
    switch, lines, true = operate(game.switch, decided, outside, world, scenario, shares, cells)
    scrape = _as_read(true, _wait(history, true.produced * STEP_SECONDS, true.lag), scenario, roll)
    seen = next_observation(game.seen, game.unseen if scenario.late else scrape, decided)
    ideal = money.ideal_profit(outside, world) / money.usual_fees(world)
    return (
        Game(game.step + 1, weather, switch, scrape, seen),
        Outcome(lines, outside.honest / world.rate, money.reward_for(lines, world), ideal),
    )
