"""A compiler for an environment's loops, which also call the core's rules and the dice."""

import aepo.domain.environments.core
from aepo.adapters.simulation import splitmix
from aepo.adapters.simulation.numba.compiling import Compiler
from aepo.application.research.episodes import seeds


def episode_compiler(*modules: str, variant: str = "") -> Compiler:
    shared = aepo.domain.environments.core, splitmix, seeds
    return Compiler(*modules, *(module.__name__ for module in shared), variant=variant)
