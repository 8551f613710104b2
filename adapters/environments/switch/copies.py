"""Many copies of one scenario in compiled code. The batches, and any search, are built on it."""

from concurrent.futures import ThreadPoolExecutor
from copy import copy as shallow_copy
from functools import cache, lru_cache
from os import getpid

import numpy as np

from aepo.adapters.environments.switch import loops
from aepo.adapters.simulation.numba.records import packer
from aepo.application.arrays import Bools, Features, Floats, Ints
from aepo.domain.environments.switch.decisions import STEP_SECONDS
from aepo.domain.environments.switch.scenario import Scenario

# Below this, waking a thread costs more than the work it takes over.
MIN_COPIES_PER_THREAD = 256
_NO_ATTACKS = np.empty((0, 2))

# A scenario may hold a day's recording, and training opens it every round.
_packed = lru_cache(8)(packer(Scenario))


@cache
def _helpers(count: int, _process: int) -> ThreadPoolExecutor:
    """One pool for each process, because threads don't survive a fork."""
    return ThreadPoolExecutor(count, thread_name_prefix="aepo")


class Copies:
    """It trusts its caller: actions are in range, and no copy is stepped past its last step."""

    def __init__(self, scenario: Scenario, count: int, threads: int = 1) -> None:
        self._numbers = _packed(scenario)
        self.rows: Floats = np.zeros((count, loops.row_size(scenario)))
        self.seeds: Ints = np.zeros(count, np.int64)
        self._outcomes: Floats = np.zeros((count, loops.OUTCOMES))
        self._threads = max(1, min(threads, count // MIN_COPIES_PER_THREAD))

    def open(self, chosen: Bools | None = None) -> None:
        """Starts the chosen copies, or all, on their `seeds`."""
        chosen = np.ones(len(self.seeds), np.bool_) if chosen is None else chosen
        loops.open_copies(self.rows.reshape(-1), self._numbers, self.seeds, chosen)
        self._outcomes[chosen] = 0.0

    def step(self, actions: Ints, attacks: Floats | None = None, idle: Bools | None = None) -> None:
        """`attacks` has a botnet's size and disguise for each copy."""
        count = len(self.seeds)
        idle = np.zeros(count, np.bool_) if idle is None else idle
        bits, attacks = actions.view(np.float64), _NO_ATTACKS if attacks is None else attacks
        by_copy = (self.seeds, idle, bits, attacks, self._outcomes)
        share = -(-count // self._threads)

        def step_share(first: int) -> None:
            rows, *rest = (each[first : first + share].ravel() for each in (self.rows, *by_copy))
            loops.step_copies(rows, self._numbers, *rest)

        if share == count:
            return step_share(0)
        pool = _helpers(self._threads - 1, getpid())
        others = pool.map(step_share, range(share, count, share))
        step_share(0)
        list(others)
        return None

    def taken(self, copies: Ints) -> "Copies":
        """These copies as they stand, to go on from alone. One may be taken many times."""
        fork = shallow_copy(self)
        fork.rows, fork.seeds = self.rows[copies], self.seeds[copies]
        fork._outcomes = self._outcomes[copies]
        return fork

    def signals(self) -> Floats:
        return self.rows[:, loops.SEEN_AT : loops.SEEN_AT + loops.SIGNALS].copy()

    def features(self) -> Features:
        features = np.empty((len(self.seeds), loops.SIGNALS), np.float32)
        loops.write_features(self.rows.reshape(-1), features)
        return features

    def steps(self) -> Ints:
        return self.rows[:, loops.GAME_AT].view(np.int64).copy()

    def rewards(self) -> Floats:
        """The last step's, as are `ideals`, `customers` and `money`."""
        return self._outcomes[:, -2].copy()

    def ideals(self) -> Floats:
        return self._outcomes[:, -1].copy()

    def customers(self) -> Floats:
        return self._outcomes[:, -3].copy()

    def money(self) -> Floats:
        """A column for each line of `Money`, in the reward's unit."""
        return self._outcomes[:, :-3] / (self.rows[:, loops.RATE_AT, None] * STEP_SECONDS) + 0.0


def opened(scenario: Scenario, seeds: Ints) -> Copies:
    copies = Copies(scenario, len(seeds))
    copies.seeds[:] = seeds
    copies.open()
    return copies


def scores(earned: Floats, nothing: Floats, ideal: Floats, steps: Ints) -> Floats:
    found = np.empty(len(earned))
    loops.write_scores(earned, nothing, ideal, steps, found)
    return found
