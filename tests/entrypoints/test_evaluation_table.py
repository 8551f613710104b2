import re

import pytest

from aepo.entrypoints.cli.output import print_evaluation
from aepo.entrypoints.registry import ENVIRONMENTS


@pytest.mark.parametrize("environment", ENVIRONMENTS, ids=lambda each: each.name)
def test_every_task_of_an_environment_gets_its_rows(aepo_cli, environment):
    run = aepo_cli("evaluate", "--env", environment.name, "--policy", "heuristic", "--episodes", 1)
    assert run.code == 0, run.err
    for task in environment.tasks:
        assert len(re.findall(rf"^{task.name} +heuristic ", run.out, re.MULTILINE)) == 2


def test_a_measure_that_only_some_tasks_have_is_a_dash_for_the_rest(aepo_cli, capsys):
    flags = ["--env", "ledger", "--task", "easy", "--policy", "heuristic", "--episodes", 1]
    report = aepo_cli("evaluate", *flags, "--json").json
    (result,) = report["results"]
    report["results"] = [result | {"first_rate": 0.25}, result | {"second_rate": 0.75}]
    print_evaluation(report)
    shown = capsys.readouterr().out
    assert re.search(r" 25\.0% +- ?", shown)
    assert re.search(r" - +75\.0%", shown)
