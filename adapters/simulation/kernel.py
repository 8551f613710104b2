"""What an environment hands over to have its rules compiled. Importing this loads no compiler."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from aepo.adapters.simulation.reporter import Reporter
from aepo.domain.environments.core.rules import PureRules


def _no_probe(_state: Any) -> float:
    return 0.0


@dataclass(frozen=True)
class Kernel:
    """Rules to compile. Every task must have the rules' record as `scenario`."""

    rules: PureRules
    full_scale: tuple[float, ...]
    """Dividing an observation by this gives its features, as in the codec."""
    modules: tuple[str, ...] = ()
    """Each module or package that the rules take a function, record or constant from, beyond
    their own and `domain.core`. A change to any of them is compiled afresh."""
    probe: Callable[[Any], float] = _no_probe
    """A true value to read from the state after each graded step, for a world model to learn."""
    fast_path: Callable[[Any], bool] | None = None
    """A test of the scenario that the rules branch on. A vectorised loop computes both sides of
    a branch, so scenarios that pass get a loop without the side that they never take."""
    reporter: Reporter = field(default_factory=Reporter)
    """Needed if the tasks say more in `info` than `PureTask` does."""
    scored: tuple[str, ...] = ()
    """The fields of the tally that the score depends on, if not all. Learners keep only those."""
    fits_32_bits: bool = False
    """Whether every whole number in a state does. A smaller state is stepped sooner."""
