"""The pipeline's wiring. It knows no environment."""

from functools import cache

from dependency_injector import containers, providers

from aepo.adapters.simulation.pipeline.scipy_solver import solve_least_squares
from aepo.adapters.simulation.pipeline.simulator import PipelineSimulator
from aepo.application.pipeline.backtest.use_case import Backtest
from aepo.application.pipeline.fit.use_case import Fit
from aepo.application.pipeline.tune.use_case import Tune
from aepo.application.pipeline.use_cases import UseCases


class PipelineContainer(containers.DeclarativeContainer):
    simulator = providers.Singleton(PipelineSimulator)

    fit = providers.Factory(Fit, simulator, solve_least_squares)
    backtest = providers.Factory(Backtest, simulator, fit)
    tune = providers.Factory(Tune, simulator)
    use_cases = providers.Factory(UseCases, fit, backtest, tune)


@cache
def pipeline_container() -> PipelineContainer:
    return PipelineContainer()
