"""Parses the command line, runs the command, and turns errors into exit codes."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

from threadpoolctl import threadpool_limits

from aepo.domain.errors import AepoError, InvalidInputError
from aepo.entrypoints.cli.arguments import build_parser

FAILED, WRONG_INPUT, INTERRUPTED = 1, 2, 130


def _complain(message: object, code: int) -> int:
    print("aepo:", " ".join(str(message).split()), file=sys.stderr)
    return code


def main(argv: Sequence[str] | None = None) -> int:
    try:
        arguments = build_parser().parse_args(argv)
        # Our matrices are small: a second BLAS thread would only spin, and take a core to do it.
        threadpool_limits(1, "blas")
        # Imported late, so that --help and a mistyped flag answer at once.
        code: int = import_module(f"aepo.entrypoints.cli.{arguments.command}").run(arguments)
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
