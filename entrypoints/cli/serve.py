"""`aepo serve`."""

from argparse import Namespace

from aepo.entrypoints.cli import variables
from aepo.entrypoints.cli.serving_arguments import DEFAULT_PORT
from aepo.entrypoints.server.container import ServerContainer
from aepo.entrypoints.server.process import serve


def run(arguments: Namespace) -> int:
    # Not a flag, which any user of the machine could read in the process list.
    token = variables.secret("AEPO_TOKEN")
    container = ServerContainer(
        audit_path=arguments.audit,
        token=token,
        capacity=arguments.max_sessions,
        idle_seconds=arguments.idle_timeout,
    )
    ports = arguments.port or [DEFAULT_PORT]
    serve(container.app(), arguments.host, ports, has_token=token is not None)
    return 0
