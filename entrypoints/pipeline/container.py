"""The pipeline's wiring. It knows no environment.

numba is imported only when a job is built, so that a mistyped flag answers at once.
"""

from functools import cache

from dependency_injector import containers, providers

from aepo.application.pipeline.advise.goal import Goal
from aepo.application.pipeline.backtest.policy_backtest import NamedPolicy
from aepo.application.pipeline.backtest.use_case import Backtest
from aepo.application.pipeline.check.use_case import Check
from aepo.application.pipeline.fit.use_case import Fit
from aepo.application.pipeline.scan.use_case import Scan
from aepo.application.pipeline.simulation import Simulator
from aepo.application.pipeline.tune.alerts import TuneAlerts
from aepo.application.pipeline.tune.use_case import Tune
from aepo.application.pipeline.use_cases import UseCases
from aepo.application.promql import Machine


def _simulator() -> Simulator:
    from aepo.adapters.simulation.pipeline.simulator import PipelineSimulator

    return PipelineSimulator()


def _machine() -> Machine:
    from aepo.adapters.simulation.promql_machine import COMPILED

    return COMPILED


def _policy_in_charge(name: str, goal: Goal) -> NamedPolicy:
    from aepo.adapters.simulation.pipeline.stepped_run import policy_in_charge

    return policy_in_charge(name, goal)


class PipelineContainer(containers.DeclarativeContainer):
    simulator = providers.Singleton(_simulator)
    machine = providers.Singleton(_machine)
    policy_in_charge = providers.Factory(_policy_in_charge)

    fit = providers.Factory(Fit, simulator)
    backtest = providers.Factory(Backtest, simulator, fit, machine)
    tune = providers.Factory(Tune, simulator, fit)
    check = providers.Factory(Check, backtest)
    tune_alerts = providers.Factory(TuneAlerts, machine)
    scan = providers.Factory(Scan, simulator, fit, tune)
    use_cases = providers.Factory(UseCases, fit, backtest, tune, tune_alerts, scan)


@cache
def pipeline_container() -> PipelineContainer:
    return PipelineContainer()
