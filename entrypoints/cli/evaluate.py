"""`aepo evaluate`."""

import sys
from argparse import Namespace
from contextlib import redirect_stdout

from aepo.application.grading.concurrent import ConcurrentRunner
from aepo.application.grading.evaluate import DEFAULT_EPISODES, GRADED_EPISODES, Evaluate
from aepo.application.grading.report import evaluation_json
from aepo.application.policies.base import VETO
from aepo.application.policies.language import LLM
from aepo.entrypoints.cli.chosen_task import chosen_tasks
from aepo.entrypoints.cli.container import CliContainer
from aepo.entrypoints.cli.language_model import language_policy
from aepo.entrypoints.cli.output import console, print_evaluation, print_json


def run(arguments: Namespace) -> int:
    container = CliContainer(audit_path=arguments.audit)
    environment, tasks = chosen_tasks(arguments, arguments.option)
    names = container.policies()
    runner = ConcurrentRunner(container.runner(), {LLM, f"{LLM}+{VETO}"}, arguments.concurrency)
    usual_episodes = GRADED_EPISODES if LLM in arguments.policy else DEFAULT_EPISODES
    episodes = usual_episodes if arguments.episodes is None else arguments.episodes
    # What a user's policy prints must not spoil the results.
    with redirect_stdout(sys.stderr):
        policies = [
            language_policy(container, environment, arguments)
            if name == LLM
            else names.resolve(name, environment)
            for name in dict.fromkeys(arguments.policy)
        ]
        if arguments.veto is not None:
            policies += [names.vetoed(policy, arguments.veto, environment) for policy in policies]
        with console(stderr=True).status("Playing (a first run also compiles the rules)"):
            evaluation = Evaluate(runner)(tasks, policies, episodes, arguments.seed)
    changes = {"options": dict(arguments.option)} if arguments.option else {}
    (print_json if arguments.json else print_evaluation)(evaluation_json(evaluation) | changes)
    return 0
