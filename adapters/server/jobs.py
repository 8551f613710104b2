"""Work of seconds that belongs to no session, and so can be done in another process."""

from collections.abc import Callable
from typing import NamedTuple

from pydantic_core import to_json

from aepo.application.backtest.run import RunBacktest
from aepo.application.research.episodes.environment import Catalog
from aepo.application.research.evaluation.baseline import Baseline
from aepo.application.research.policies.built_in import BuiltInPolicies
from aepo.application.research.registration import Registration, Telemetry


class Backtests(NamedTuple):
    """Loaders, since readers and charts are slow to import and many servers never need them."""

    telemetry: Callable[[], Telemetry]
    use_case: Callable[[], RunBacktest]


class Tools(NamedTuple):
    """What jobs work with. Each process has its own."""

    catalog: Catalog[Registration]
    baseline: Baseline
    policies: BuiltInPolicies
    backtests: Backtests


# A module's function with plain arguments bound to it, so that it can be sent to a process.
Job = Callable[[Tools], object]


def do_job(tools: Tools, job: Job) -> bytes:
    """Its reply, as JSON."""
    return to_json(job(tools))
