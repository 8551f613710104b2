"""Parses the command line, runs the command, and turns errors into exit codes."""

import os
import sys
from collections.abc import Sequence

from threadpoolctl import threadpool_limits

from aepo.domain.errors import AepoError, InvalidInputError
from aepo.entrypoints.cli import settings
from aepo.entrypoints.cli.output import warn
from aepo.entrypoints.cli.parsing.parser import parse

FAILED, WRONG_INPUT, INTERRUPTED = 1, 2, 130


def _complain(message: object, code: int) -> int:
    warn(" ".join(str(message).split()))
    return code


def _run(given: settings.Settings) -> int:
    """A command is imported only to be run, so that --help and a mistyped flag answer at once."""
    match given:
        case settings.TrainSettings():
            from aepo.entrypoints.cli import train

            return train.run(given)
        case settings.EvaluateSettings():
            from aepo.entrypoints.cli import evaluate

            return evaluate.run(given)
        case settings.ServeSettings():
            from aepo.entrypoints.cli import serve

            return serve.run(given)
        case settings.InferSettings():
            from aepo.entrypoints.cli import infer

            return infer.run(given)
        case settings.SiteShadowSettings():
            from aepo.entrypoints.cli.pipeline import shadow as site_shadow

            return site_shadow.run(given)
        case settings.ShadowSettings():
            from aepo.entrypoints.cli import shadow

            return shadow.run(given)
        case settings.FitSettings():
            from aepo.entrypoints.cli.pipeline import fit

            return fit.run(given)
        case settings.SiteBacktestSettings():
            from aepo.entrypoints.cli.pipeline import backtest as site_backtest

            return site_backtest.run(given)
        case settings.TuneSettings():
            from aepo.entrypoints.cli.pipeline import tune

            return tune.run(given)
        case settings.SweepSettings():
            from aepo.entrypoints.cli import sweep

            return sweep.run(given)
        case settings.ExploitsSettings():
            from aepo.entrypoints.cli import exploits

            return exploits.run(given)
        case settings.ScenarioSettings():
            from aepo.entrypoints.cli import scenario

            return scenario.run(given)
        case settings.ReplaySettings():
            from aepo.entrypoints.cli import replay

            return replay.run(given)


def main(argv: Sequence[str] | None = None) -> int:
    try:
        given = parse(argv)
        # Our matrices are small: a second BLAS thread would only spin, and take a core to do it.
        threadpool_limits(1, "blas")
        code = _run(given)
        sys.stdout.flush()
    except InvalidInputError as error:
        return _complain(error, WRONG_INPUT)
    except BrokenPipeError:
        # The reader, such as `head`, has left. Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    except (AepoError, OSError) as error:
        return _complain(error, FAILED)
    except KeyboardInterrupt:
        return _complain("interrupted", INTERRUPTED)
    return code
