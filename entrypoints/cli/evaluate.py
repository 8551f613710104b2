"""`aepo evaluate`."""

import sys
from argparse import Namespace
from contextlib import redirect_stdout

from aepo.application.grading.report import evaluation_json
from aepo.entrypoints.cli.container import CliContainer
from aepo.entrypoints.cli.output import console, print_evaluation, print_json


def run(arguments: Namespace) -> int:
    container = CliContainer(audit_path=arguments.audit)
    environment = container.catalog().named(arguments.env)
    tasks = environment.tasks if arguments.task is None else [environment.task(arguments.task)]
    names = container.policies()
    # What a user's policy prints must not spoil the results.
    with redirect_stdout(sys.stderr):
        policies = [names.resolve(name, environment) for name in dict.fromkeys(arguments.policy)]
        if arguments.veto is not None:
            policies += [names.vetoed(policy, arguments.veto, environment) for policy in policies]
        with console(stderr=True).status("Playing (a first run also compiles the rules)"):
            evaluation = container.evaluate()(tasks, policies, arguments.episodes, arguments.seed)
    (print_json if arguments.json else print_evaluation)(evaluation_json(evaluation))
    return 0
