"""The compiled loops over the domain's engine. Each copy is one row of a flat array."""

from typing import Any

import numpy as np

from aepo.adapters.environments.switch.codec import FULL_SCALE
from aepo.adapters.simulation import splitmix
from aepo.adapters.simulation.numba.episode_compiler import episode_compiler
from aepo.adapters.simulation.numba.records import reader, width, writer
from aepo.adapters.simulation.numba.spans import span
from aepo.domain.environments.switch import engine, money
from aepo.domain.environments.switch.dashboard import Observation
from aepo.domain.environments.switch.decisions import Decisions
from aepo.domain.environments.switch.engine import HISTORY, Game, Outcome
from aepo.domain.environments.switch.incidents import SCRIPTED, Botnet
from aepo.domain.environments.switch.queues import MAX_BATCHES
from aepo.domain.environments.switch.scenario import Scenario
from aepo.domain.environments.switch.world import (
    Physics,
    World,
    draw_physics,
    draw_shares,
    draw_world,
)

_OWN = (
    "bank customers dashboard decisions engine incidents money queues scenario screening switch"
    " world"
)
RULES = (
    *(f"aepo.domain.pipeline.{name}" for name in ("control", "site")),
    *(f"aepo.domain.environments.switch.{name}" for name in _OWN.split()),
)
_compiler = episode_compiler(*RULES, variant=repr(FULL_SCALE))

SIGNALS, OUTCOMES, DECISIONS = width(Observation), width(Outcome), width(Decisions)
GAME_AT = width(World)
RATE_AT = width(Physics) + World._fields.index("rate") - 1
SEEN_AT = GAME_AT + width(Game) - SIGNALS
_HISTORY_AT = GAME_AT + width(Game)
_SHARES_AT = _HISTORY_AT + HISTORY
_TO_FEATURES = 1.0 / np.array(FULL_SCALE)

_read_scenario, _read_decisions = reader(Scenario, 1), reader(Decisions, 1)
_read_world, _write_world = reader(World, 1), writer(World, 1)
_read_game, _write_game = reader(Game, 1), writer(Game, 1)
_write_outcome = writer(Outcome, 1)


def row_size(scenario: Scenario) -> int:
    return _SHARES_AT + 2 * int(scenario.site.partitions.high) + 2 * MAX_BATCHES


@_compiler.inlined
def _pieces(key: Any, counter: int) -> Any:
    word, mask = splitmix.word(key, np.uint64(counter)), np.uint64(0xFFFF)
    return (
        np.int64(word & mask),
        np.int64(word >> np.uint64(16) & mask),
        np.int64(word >> np.uint64(32) & mask),
        np.int64(word >> np.uint64(48)),
    )


@_compiler.inlined
def _uniforms(key: Any, counter: int) -> Any:
    a, b, c, d = _pieces(key, counter)
    return splitmix.uniform(a), splitmix.uniform(b), splitmix.uniform(c), splitmix.uniform(d)


@_compiler.inlined
def _roll(key: Any, number: int) -> Any:
    """What `SeededDice.roll` gives."""
    first = number * splitmix.WORDS_PER_ROLL
    a, b, c, d = _pieces(key, first + 3)
    last = splitmix.uniform(a), splitmix.uniform(b), splitmix.normal(c), splitmix.normal(d)
    return _uniforms(key, first) + _uniforms(key, first + 1) + _uniforms(key, first + 2) + last


@_compiler.inlined
def _buffers(rows: Any, at: int, partitions: int) -> Any:
    return (
        span(rows, at + _SHARES_AT, partitions),
        span(rows, at + _SHARES_AT + partitions, partitions + 2 * MAX_BATCHES),
        span(rows, at + _HISTORY_AT, HISTORY),
    )


@_compiler.entry_point
def open_copies(rows: Any, numbers: Any, seeds: Any, chosen: Any) -> None:
    scenario, size = _read_scenario(numbers, 0), len(rows) // len(seeds)
    for copy in range(len(seeds)):
        if chosen[copy]:
            at, key = copy * size, splitmix.dice_key(np.uint64(seeds[copy]))
            first = _roll(key, engine.PHYSICS_ROLL)
            physics = draw_physics(scenario, first)
            shares, cells, history = _buffers(rows, at, physics.partitions)
            draw_shares(scenario, first, shares)
            world = draw_world(scenario, physics, shares, _roll(key, engine.WORLD_ROLL))
            rolls = (
                _roll(key, engine.SALE_ROLL),
                _roll(key, engine.BOTNET_ROLL),
                _roll(key, engine.BANK_ROLL),
            )
            _write_world(rows, at, world)
            game = engine.start(world, scenario, rolls, shares, cells, history)
            _write_game(rows, at + GAME_AT, game)


@_compiler.entry_point
def step_copies(
    rows: Any, numbers: Any, seeds: Any, idle: Any, actions: Any, attacks: Any, outcomes: Any
) -> None:
    """`actions` are whole numbers viewed as floats. `attacks` may be empty."""
    scenario, size = _read_scenario(numbers, 0), len(rows) // len(seeds)
    for copy in range(len(seeds)):
        if not idle[copy]:
            at, key = copy * size, splitmix.dice_key(np.uint64(seeds[copy]))
            world, game = _read_world(rows, at), _read_game(rows, at + GAME_AT)
            shares, cells, history = _buffers(rows, at, world.physics.partitions)
            attack = Botnet(attacks[2 * copy], attacks[2 * copy + 1]) if len(attacks) else SCRIPTED
            decided = _read_decisions(actions, copy * DECISIONS)
            roll = _roll(key, engine.FIRST_STEP_ROLL + game.step)
            game, outcome = engine.step(
                game, decided, attack, world, scenario, roll, shares, cells, history
            )
            _write_game(rows, at + GAME_AT, game)
            _write_outcome(outcomes, copy * OUTCOMES, outcome)


@_compiler.entry_point
def write_features(rows: Any, features: Any) -> None:
    size = len(rows) // len(features)
    for copy in range(len(features)):
        seen = span(rows, copy * size + SEEN_AT, SIGNALS)
        for signal in range(SIGNALS):
            features[copy, signal] = seen[signal] * _TO_FEATURES[signal]


@_compiler.entry_point
def write_scores(earned: Any, nothing: Any, ideal: Any, steps: Any, scores: Any) -> None:
    for copy in range(len(scores)):
        scores[copy] = money.score(earned[copy], nothing[copy], ideal[copy], steps[copy])
