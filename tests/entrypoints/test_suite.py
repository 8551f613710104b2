"""The suite's published figures are those in the manual, and those that the policies score."""

import re
from pathlib import Path

import pytest

from aepo.application.research.evaluation.suite import suite_cases
from aepo.entrypoints.registry import CATALOG

MANUAL = (Path(__file__).parents[2] / "docs/research/benchmark.md").read_text()
CASES = suite_cases(CATALOG)


@pytest.mark.parametrize(("task", "published"), CASES, ids=[f"{t.env}-{t.name}" for t, _ in CASES])
def test_the_manuals_table_holds_each_tasks_figures(task, published):
    scores = [figure.score for figure in published[1:]]
    assert scores == sorted(scores)
    row = re.search(rf"^\| `{task.env}` \| `{task.name}` \|.*", MANUAL, re.MULTILINE)[0]
    assert re.findall(r"\d\.\d{3}", row) == [f"{score:.3f}" for score in scores]


@pytest.mark.parametrize("desk", ["triage", "root-cause", "ledger", "forensics"])
def test_a_desks_figures_leave_room_on_both_sides(desk):
    ((task, published),) = suite_cases(CATALOG, desk)
    assert published.blind.score < min(published.best_known.score - 0.25, task.pass_mark)
    assert task.pass_mark < published.runbook.score < published.ceiling.score - 0.1


def test_the_command_plays_the_whole_suite(aepo_cli):
    run = aepo_cli("evaluate", "--suite", "--policy", "random", "--episodes", 2)
    assert (run.code, f"0 of {len(CASES)}" in run.out) == (0, True)
    assert (
        "tasks are fixed"
        in aepo_cli("evaluate", "--suite", "--policy", "random", "--option", "a=1").err
    )
