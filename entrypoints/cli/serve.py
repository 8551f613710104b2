"""`aepo serve`."""

import os
import re
import secrets

from aepo.adapters.server.grading import Grading
from aepo.application.research.episodes.seeds import FIRST_TRAINING_SEED
from aepo.domain.errors import InvalidInputError
from aepo.entrypoints.cli import variables
from aepo.entrypoints.cli.settings import DEFAULT_PORT, ServeSettings
from aepo.entrypoints.server.container import ServerContainer
from aepo.entrypoints.server.job_process import JobProcess
from aepo.entrypoints.server.process import serve


def _first_graded_seed() -> int:
    """From the lower half of evaluation's seeds, so that those after it are evaluation's too."""
    limit, given = FIRST_TRAINING_SEED // 2, variables.text("AEPO_GRADING_SEED")
    if given is None:
        return secrets.randbelow(limit)
    if not (re.fullmatch("[0-9]{1,16}", given) and int(given) < limit):
        raise InvalidInputError(f"AEPO_GRADING_SEED must be a whole number under {limit}")
    return int(given)


def run(settings: ServeSettings) -> int:
    # Not a flag, which any user of the machine could read in the process list.
    token = variables.secret("AEPO_TOKEN")
    job_process = JobProcess()
    container = ServerContainer(
        audit_path=settings.audit,
        token=token,
        grading=Grading(_first_graded_seed()) if settings.grading else None,
        capacity=settings.max_sessions,
        idle_seconds=settings.idle_timeout,
        case_megabytes=settings.max_case_memory,
        job_runner=job_process,
    )
    # Hugging Face tells a Space its public names, whatever its proxy does to the headers.
    space_hosts = (variables.text("SPACE_HOST") or "").replace(",", " ").split()
    serve(
        container.app(),
        container.service(),
        job_process,
        settings.host,
        settings.port or [DEFAULT_PORT],
        [*(settings.allow_origin or ()), *(f"https://{host}" for host in space_hosts)],
        has_token=token is not None,
        token_is_blank=token is None and "AEPO_TOKEN" in os.environ,
    )
    return 0
