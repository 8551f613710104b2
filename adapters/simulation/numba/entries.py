"""The compiled functions that take actions in, open a batch's copies, and play a lone episode."""

from typing import Any

import numpy as np

from aepo.adapters.simulation.kernel import Kernel
from aepo.adapters.simulation.numba.blocks import Layout
from aepo.adapters.simulation.numba.compiling import Compiler
from aepo.adapters.simulation.numba.dice import draw_into, luck_maker, normals_of, words_of
from aepo.adapters.simulation.numba.hints import prefer_wide_vectors, prefetch
from aepo.adapters.simulation.numba.records import reader
from aepo.adapters.simulation.numba.rows import (
    CACHE_LINE,
    LANES,
    address_of,
    copy_bytes,
    flattened,
    record_of,
    stack_space,
)
from aepo.adapters.simulation.numba.transposing import GROUP, checking_deinterleaver
from aepo.domain.environments.core.rules import roll_for_next_step

_READ_AHEAD = 4096


def action_taker(option_counts: tuple[int, ...], layout: Layout, compiler: Compiler) -> Any:
    """Lays a row of numbers for each copy out in blocks, and says whether any is out of range."""
    deinterleave = checking_deinterleaver(option_counts, layout.action_type)
    size, block_size = 8 * len(option_counts), layout.action.end
    spare_space = stack_space(GROUP * size)

    @compiler.entry_point
    def take_actions(given: Any, actions: Any) -> Any:
        prefer_wide_vectors()
        bad, spare = False, spare_space()
        for first in range(0, len(given), GROUP):
            group = address_of(given, first * size)
            for ahead in range(_READ_AHEAD, _READ_AHEAD + GROUP * size, CACHE_LINE):
                prefetch(group, ahead)
            if first + GROUP > len(given):
                for lane in range(GROUP):
                    last = address_of(given, min(first + lane, len(given) - 1) * size)
                    copy_bytes(address_of(spare, lane * size), last, size)
                group = spare
            block = address_of(actions, first // LANES * block_size)
            bad |= deinterleave(block, group, first % LANES)
        return bad

    return take_actions


def opening_loop(kernel: Kernel, layout: Layout, compiler: Compiler, start_episode: Any) -> Any:
    """Starts the listed copies. Each gets a row of its observation, in its own units, and a row
    of its score and what its state reports."""
    read_scenario, read_state = reader(kernel.rules.records.scenario, 1), layout.state.read
    score, fresh_tally = kernel.rules.score, kernel.rules.records.tally()
    of_state, write_of_state = kernel.reporter.of_state, layout.of_state.write
    write_score, info_at = layout.score.write, layout.score.start
    scratch_space, tally_at = stack_space(layout.of_state.end), layout.tally.start

    @compiler.entry_point
    def open_copies(
        cells: Any,
        numbers: Any,
        ranges: Any,
        copies: Any,
        seeds: Any,
        tally: Any,
        signals: Any,
        info: Any,
    ) -> None:
        scratch, block_size = scratch_space(), tally_at + len(tally) * 8 * LANES
        for at in range(len(copies)):
            block, lane = address_of(cells, copies[at] // LANES * block_size), copies[at] % LANES
            draw_into(numbers, ranges, seeds[at])
            seen = start_episode(block, lane, seeds[at], numbers)
            for signal in range(len(seen)):
                signals[at, signal] = seen[signal]
            for row in range(len(tally)):
                to = address_of(block, tally_at + (row * LANES + lane) * 8)
                copy_bytes(to, address_of(tally, row * 8), 8)
            scenario = read_scenario(numbers, 0)
            write_score(scratch, 0, score(fresh_tally, scenario))
            write_of_state(scratch, 0, of_state(read_state(block, lane), scenario))
            for row in range(info.shape[1]):
                to = address_of(info, at * info.strides[0] + row * 8)
                copy_bytes(to, address_of(scratch, info_at + row * LANES * 8), 8)

    return open_copies


def solo_player(kernel: Kernel, layout: Layout, compiler: Compiler, start_episode: Any) -> Any:
    """Steps a block's first lane. Given a seed that isn't negative, it starts an episode there."""
    rules, (of_state, of_step) = kernel.rules, kernel.reporter.functions
    step, observe, count, score = rules.step, rules.observe, rules.count, rules.score
    read_scenario, fresh_tally = reader(rules.records.scenario, 1), rules.records.tally()
    read_state, write_state, read_key = layout.state.read, layout.state.write, layout.key.read
    read_tally, write_tally = layout.scored.read, layout.scored.write
    make_luck, make_action = luck_maker(rules.records.luck), record_of(rules.records.action)
    no_step, to_features = layout.no_step.read, tuple(1.0 / scale for scale in kernel.full_scale)

    @compiler.entry_point
    def play_solo(cells: Any, numbers: Any, features: Any, given: Any, seed: int) -> Any:
        block, scenario = address_of(cells, 0), read_scenario(numbers, 0)
        if seed >= 0:
            seen = start_episode(block, np.int64(0), seed, numbers)
            state, tally, told = read_state(block, 0), fresh_tally, no_step(block, 0)
            reward, failed, out_of_steps = 0.0, False, False
        else:
            before, action = read_state(block, 0), make_action(given)
            words = words_of(read_key(block, 0), roll_for_next_step(before.step))
            luck = make_luck(words, normals_of(words))
            state, outcome = step(before, action, luck, scenario)
            seen, told = observe(state, luck, scenario), of_step(action, outcome, state, scenario)
            tally = count(read_tally(block, 0), action, outcome, state, scenario)
            reward, failed = outcome.reward, outcome.terminated
            out_of_steps = state.step >= scenario.steps and not failed
            write_state(block, 0, state)
        write_tally(block, 0, tally)
        for signal in range(len(to_features)):
            features[signal] = seen[signal] * to_features[signal]
        standing = flattened(of_state(state, scenario))
        return reward, failed, out_of_steps, score(tally, scenario), standing, flattened(told)

    return play_solo
