"""How a block of LANES episodes is laid out, and the compiled parts that every loop shares."""

from functools import partial
from typing import Any, get_type_hints

import numpy as np

from aepo.adapters.simulation.kernel import Kernel
from aepo.adapters.simulation.numba.compiling import Compiler
from aepo.adapters.simulation.numba.dice import (
    Normals,
    Words,
    key_for,
    luck_maker,
    normals_of,
    words_of,
)
from aepo.adapters.simulation.numba.hints import prefer_wide_vectors, prefetch, promise_no_overlap
from aepo.adapters.simulation.numba.records import reader
from aepo.adapters.simulation.numba.rows import CACHE_LINE, LANES, Rows, leaves_of, narrowest
from aepo.adapters.simulation.numba.transposing import GROUP
from aepo.domain.environments.core.rules import FIRST_ROLL, OPENING_ROLL, roll_for_next_step


def as_float(_kind: Any) -> Any:
    return np.float64


class Layout:
    """A block holds states, the keys of their dice, and as much of a tally as its loop keeps.

    Actions lie in blocks of their own. The rest is scratch space, which the blocks use in turn.
    """

    def __init__(self, kernel: Kernel) -> None:
        records, reporter = kernel.rules.records, kernel.reporter
        whole = np.int32 if kernel.fits_32_bits else np.int64
        self.state = Rows(records.state, 0, partial(narrowest, whole=whole))
        self.key = Rows(int, self.state.end)
        self.tally = Rows(records.tally, self.key.end)
        unscored = set(self.tally.names) - set(kernel.scored or self.tally.names)
        self.scored = Rows(records.tally, self.key.end, left_out=unscored)

        self.action_type = np.result_type(*(narrowest(k) for _, k in leaves_of(records.action)))
        self.action = Rows(records.action, 0, lambda _: self.action_type)

        self.words = Rows(Words)
        self.normals = Rows(Normals, self.words.end)
        self.seen = Rows(records.observation, self.normals.end)
        self.reward = Rows(float, self.seen.end)
        self.failed = Rows(bool, self.reward.end)
        self.out_of_steps = Rows(bool, self.failed.end)
        self.score = Rows(float, self.out_of_steps.end)
        of_state, of_step = (get_type_hints(each)["return"] for each in reporter.functions)
        self.of_state = Rows(of_state, self.score.end, as_float, reporter.codes)
        self.of_step = Rows(of_step, self.of_state.end, as_float, reporter.codes)
        self.no_step = Rows(of_step, left_out=[name for name, _ in leaves_of(of_step)])
        self.reported = [name for name, _ in leaves_of(of_state) + leaves_of(of_step)]
        self.info_names = ("score", *self.of_state.names, *self.of_step.names)


def episode_starter(kernel: Kernel, layout: Layout, compiler: Compiler) -> Any:
    """A compiled function that starts one lane's episode, and gives its first observation."""
    start, observe, records = kernel.rules.start, kernel.rules.observe, kernel.rules.records
    read_scenario = reader(records.scenario, 1)
    make_luck, make_opening = luck_maker(records.luck), luck_maker(records.opening_luck)
    write_state, write_key = layout.state.write, layout.key.write

    @compiler.separate
    def start_episode(block: Any, lane: int, seed: int, numbers: Any) -> Any:
        scenario, key = read_scenario(numbers, 0), key_for(seed)
        words = words_of(key, OPENING_ROLL)
        opening = make_opening(words, normals_of(words))
        words = words_of(key, FIRST_ROLL)
        luck = make_luck(words, normals_of(words))
        state = start(scenario, opening, luck)
        write_state(block, lane, state)
        write_key(block, lane, key)
        return observe(state, luck, scenario)

    return start_episode


def block_roller(layout: Layout, compiler: Compiler) -> Any:
    """A compiled function that rolls a block's dice into the scratch space.

    It fills the last group of lanes with the last episode, so that whole vectors can be stepped.
    """
    read_state, write_state = layout.state.read, layout.state.write
    read_key, write_normals = layout.key.read, layout.normals.write
    read_words, write_words = layout.words.read, layout.words.write
    lines_per_lane = -(-layout.key.end // (LANES * CACHE_LINE))
    spacing = layout.key.end // (LANES * lines_per_lane)

    @compiler.separate
    def roll_block(block: Any, lanes: int, scratch: Any, block_size: int) -> None:
        promise_no_overlap()
        prefer_wide_vectors()
        filled = (lanes + GROUP - 1) // GROUP * GROUP
        for lane in range(lanes, filled):
            write_state(block, lane, read_state(block, lanes - 1))
        for lane in range(filled):
            roll = roll_for_next_step(read_state(block, lane).step)
            write_words(scratch, lane, words_of(read_key(block, lane), roll))
        for lane in range(filled):
            write_normals(scratch, lane, normals_of(read_words(scratch, lane)))
            # The processor cannot foresee a walk through twenty rows at once.
            for line in range(lines_per_lane):
                prefetch(block, block_size + (lane * lines_per_lane + line) * spacing)

    return roll_block
