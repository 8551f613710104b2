"""PromQL's machine, compiled once for all queries."""

from typing import Any

import numpy as np

import aepo.domain.promql.machine
from aepo.adapters.simulation.numba.compiling import Compiler
from aepo.application.promql import Machine
from aepo.domain.promql.machine.alerts import firing
from aepo.domain.promql.machine.evaluation import play
from aepo.domain.promql.machine.program import Program

_compiler = Compiler(aepo.domain.promql.machine.__name__)


@_compiler.entry_point
def _play(code: Any, initial: Any, results: Any, sizes: Any, rest: Any) -> None:
    play(Program(code, initial, results, sizes[0], sizes[1], sizes[2]), *rest)


@_compiler.entry_point
def _firing(arguments: Any) -> None:
    firing(*arguments)


def _compiled_play(program: Program, *rest: Any) -> None:
    code, results = np.array(program.code, np.int64), np.array(program.results, np.int64)
    _play(code, np.array(program.initial), results, program[3:], rest)


COMPILED = Machine(_compiled_play, lambda *arguments: _firing(arguments))
