"""One environment's compiled loops, and what prepares their input."""

from collections.abc import Sequence
from functools import cache, lru_cache
from operator import attrgetter
from typing import Any, get_origin, get_type_hints

import numpy as np
from numba.core import types

from aepo.adapters.simulation.drawn_numbers import salt_of
from aepo.adapters.simulation.kernel import Kernel
from aepo.adapters.simulation.numba import blocks, entries
from aepo.adapters.simulation.numba.compiling import Compiler
from aepo.adapters.simulation.numba.disk_cache import is_on_disk
from aepo.adapters.simulation.numba.episode_compiler import episode_compiler
from aepo.adapters.simulation.numba.loops import Loops, Variant
from aepo.adapters.simulation.numba.records import SHORT_TABLE, packer
from aepo.adapters.simulation.numba.rows import CACHE_LINE, LANES, leaves_of
from aepo.application.arrays import Floats, Ints
from aepo.application.research.episodes.ranges import NumberRange, with_numbers
from aepo.domain.environments.core.rules import decisions_of
from aepo.domain.environments.core.task import NORMALS_PER_ROLL, UNIFORMS_PER_ROLL
from aepo.domain.errors import InvalidInputError


def _check_records(kernel: Kernel) -> None:
    """Compiled code would read the wrong bits in silence."""
    records = kernel.rules.records
    for record in (records.observation, records.tally, records.luck, records.opening_luck):
        if set(get_type_hints(record).values()) != {float}:
            raise TypeError(f"every field of {record.__name__} must be a float")
    for luck in (records.luck, records.opening_luck):
        if len(luck._fields) > UNIFORMS_PER_ROLL + NORMALS_PER_ROLL:
            raise TypeError(f"{luck.__name__} has more fields than a roll has draws")
    if unknown := set(kernel.scored) - set(records.tally._fields):
        raise TypeError(f"{records.tally.__name__} has no field {unknown.pop()}")
    if len(kernel.full_scale) != len(records.observation._fields):
        raise TypeError(
            f"full_scale needs a number for each field of {records.observation.__name__}"
        )


def _compiler_for(kernel: Kernel) -> Compiler:
    rules = kernel.rules
    functions = [
        rules.start,
        rules.step,
        rules.observe,
        rules.count,
        rules.score,
        *kernel.reporter.functions,
        kernel.probe,
        kernel.fast_path,
    ]
    parts = [part for part in (*functions, *rules.records) if part]
    names = [f"{part.__module__}.{part.__qualname__}" for part in parts]
    modules = [*kernel.modules, *(part.__module__ for part in parts)]
    layout = kernel.full_scale, kernel.fits_32_bits, kernel.scored, kernel.reporter.codes
    return episode_compiler(*modules, variant=f"{names}{layout}")


def _aligned_zeros(size: int) -> Any:
    """Bytes that start on a cache line's edge, so that no vector load straddles two."""
    cells = np.zeros(size + CACHE_LINE, np.uint8)
    return cells[-cells.ctypes.data % CACHE_LINE :][:size]


class CompiledKernel:
    def __init__(self, kernel: Kernel) -> None:
        _check_records(kernel)
        self.kernel, records = kernel, kernel.rules.records
        self.layout = layout = blocks.Layout(kernel)
        self.option_counts = tuple(map(len, decisions_of(records.action)))
        self._pack = packer(records.scenario)
        # A scenario may have thousands of rows, and training opens it every round.
        self.pack_scenario = lru_cache(8)(self._pack)
        leaves = leaves_of(records.scenario)
        self._tables = [attrgetter(name) for name, kind in leaves if get_origin(kind) is Sequence]

        compiler = _compiler_for(kernel)
        start = blocks.episode_starter(kernel, layout, compiler)
        loops = Loops(kernel, layout, compiler, start, blocks.block_roller(layout, compiler))
        self.autoreset_loop, self.step_graded = cache(loops.autoreset), loops.grading()
        self._open_copies = entries.opening_loop(kernel, layout, compiler, start)
        self._take_actions = entries.action_taker(self.option_counts, layout, compiler)
        self._play_solo = entries.solo_player(kernel, layout, compiler, start)
        arrays = (types.uint8[::1], types.float64[::1], types.float32[::1])
        action = types.UniTuple(types.int64, len(self.option_counts))
        self._solo_signature = (*arrays, action, types.int64)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy of a batch shares its compiled code."""
        return compiled, (self.kernel,)

    def variant_for(self, scenario: Any, with_info: bool, *, with_ranges: bool) -> Variant:
        """Each variant costs a compilation, so those that would gain little are left out."""
        if with_ranges or not all(0 < len(of(scenario)) <= SHORT_TABLE for of in self._tables):
            return Variant(with_info, with_ranges)
        fast = not with_info and self.kernel.fast_path and self.kernel.fast_path(scenario)
        return Variant(with_info, short_tables=True, fast_path=bool(fast))

    def pack_ranges(self, task: Any, ranges: Sequence[NumberRange]) -> Floats:
        """A row for each cell of the packed scenario that a range is drawn into."""
        rows = []
        for each in ranges:
            tasks: list[Any] = [with_numbers(task, [each], [number]) for number in (0.0, 1.0)]
            zero, one = (self._pack(changed.scenario).view(np.int64) for changed in tasks)
            for cell in np.flatnonzero(zero != one):
                rows.append((cell, salt_of(each), each.low, each.high))
        return np.array(rows, np.float64).reshape(-1, 4)

    def fresh_tally(self, fields: Sequence[str]) -> Floats:
        tally = self.kernel.rules.records.tally()
        return np.array([getattr(tally, name) for name in fields], np.float64)

    def allocate_cells(self, copies: int, tally: Floats) -> Any:
        return _aligned_zeros(-(-copies // LANES) * (self.layout.key.end + LANES * tally.nbytes))

    def allocate_actions(self, copies: int) -> Any:
        return _aligned_zeros(-(-copies // LANES) * self.layout.action.end)

    def open(
        self, cells: Any, numbers: Floats, ranges: Floats, copies: Ints, seeds: Ints, tally: Floats
    ) -> tuple[Floats, Floats]:
        """For each of the listed copies, its signals and the first numbers of its `info`."""
        if not self._open_copies.overloads:
            self.solo_entry()  # It adds little to this wait, and single environments then find it.
        signals = np.empty((len(copies), len(self.kernel.full_scale)))
        info = np.empty((len(copies), 1 + len(self.layout.of_state.names)))
        self._open_copies(cells, numbers, ranges, copies, seeds, tally, signals, info)
        return signals, info

    def solo_is_ready(self) -> bool:
        return bool(self._play_solo.overloads) or is_on_disk(self._play_solo, self._solo_signature)

    def solo_entry(self) -> Any:
        """Without numba's dispatcher, which takes longer to look at the types than a step does."""
        return self._play_solo.compile(self._solo_signature)

    def take_actions(self, actions: object, copies: int, into: Any) -> Ints:
        """Compiled code trusts its input, so nothing reaches it unchecked."""
        try:
            array = np.asarray(actions)
        except ValueError:
            raise InvalidInputError("actions must be an array with rows of equal length") from None
        shape = (copies, len(self.option_counts))
        # Gymnasium gives a lone decision as Discrete, which has no second axis.
        rows = array[:, None] if shape[1] == 1 and array.ndim == 1 else array
        if rows.shape != shape or array.dtype.kind not in "iu":
            raise InvalidInputError(
                f"actions must be whole numbers of shape {shape},"
                f" not {array.dtype} of shape {array.shape}"
            )
        ready = rows.dtype == np.int64 and rows.flags.carray
        numbers: Ints = rows if ready else np.array(rows, np.int64, order="C")
        if self._take_actions(numbers, into):
            copy = ((numbers < 0) | (numbers >= self.option_counts)).any(axis=1).argmax()
            raise InvalidInputError(
                f"action {array[copy].tolist()} of copy {copy} is out of range:"
                f" the decisions have {list(self.option_counts)} options, numbered from 0"
            )
        return numbers


@cache
def compiled(kernel: Kernel) -> CompiledKernel:
    return CompiledKernel(kernel)
