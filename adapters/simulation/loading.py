"""Loads numba only when it is needed, since that alone takes most of a second."""

from collections import Counter
from dataclasses import dataclass

from aepo.adapters.simulation.kernel import Kernel
from aepo.application.research.episodes.simulator import Simulator
from aepo.application.research.episodes.solo import Solo
from aepo.domain.environments.core.task import AnyTask

# Interpreting this many steps wastes about as long as loading numba and the cached rules takes.
STEPS_WORTH_LOADING = 30_000

# For each kernel in this process, since its cache was last found empty.
_interpreted_steps: Counter[Kernel] = Counter()
_loaded: set[Kernel] = set()


def load_simulator(kernel: Kernel) -> Simulator:
    """Register it as `batch=partial(load_simulator, KERNEL)`."""
    from aepo.adapters.simulation.numba.compiled_kernel import compiled
    from aepo.adapters.simulation.numba.simulator import CompiledSimulator

    _loaded.add(kernel)
    return CompiledSimulator(compiled(kernel))


@dataclass(frozen=True)
class SoloLoader:
    """The solo source port. Register it as `solo=SoloLoader(KERNEL)`."""

    kernel: Kernel

    def compiled(self, task: AnyTask) -> Solo:
        from aepo.adapters.simulation.numba.compiled_kernel import compiled
        from aepo.adapters.simulation.numba.solo import CompiledSolo

        _loaded.add(self.kernel)
        return CompiledSolo(compiled(self.kernel), task)

    def if_worthwhile(self, task: AnyTask, interpreted_steps: int) -> Solo | None:
        kernel = self.kernel
        _interpreted_steps[kernel] += interpreted_steps
        if kernel not in _loaded and _interpreted_steps[kernel] < STEPS_WORTH_LOADING:
            return None
        from aepo.adapters.simulation.numba.compiled_kernel import compiled

        if compiled(kernel).solo_is_ready():
            return self.compiled(task)
        _loaded.discard(kernel)
        del _interpreted_steps[kernel]
        return None
