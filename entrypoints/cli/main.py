"""Parses the command line, runs the command, and turns errors into exit codes."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence

from threadpoolctl import threadpool_limits

from aepo.domain.errors import AepoError, InvalidInputError
from aepo.entrypoints.cli.output import warn
from aepo.entrypoints.cli.parsing.parser import command_for

FAILED, WRONG_INPUT, INTERRUPTED = 1, 2, 130

# Looking through all of numba for garbage, only to exit, takes a third of a second.
atexit.register(gc.freeze)


def _complain(message: object, code: int) -> int:
    warn(" ".join(str(message).split()))
    return code


def main(argv: Sequence[str] | None = None) -> int:
    try:
        command = command_for(sys.argv[1:] if argv is None else argv)
        # Our matrices are small: a second BLAS thread would only spin, and take a core to do it.
        threadpool_limits(1, "blas")
        code = command()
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
