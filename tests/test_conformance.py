"""Every numeric environment conforms, and those with a hidden truth keep it."""

import json
import os
import subprocess
import sys

import pytest
from conformance import Conformance, any_numbers, episodes_of, make, transcript
from fakes import NUMERIC
from games import BRIEF_PIPELINE

from aepo.domain.environments.core.sealed import SealedTask
from aepo.domain.environments.root_cause.blackout import Blackout
from aepo.domain.environments.root_cause.system import COMPONENTS, Status
from aepo.domain.environments.triage.storm import Storm
from aepo.entrypoints import registry
from aepo.entrypoints.gym_ids import GYM_IDS
from aepo.entrypoints.registry import ENVIRONMENTS, PIPELINE

TASKS = {f"{e.name}-{task.name}": (e, task) for e in NUMERIC for task in e.tasks}
SEALED = {name: each for name, each in TASKS.items() if isinstance(each[1], SealedTask)}


class TestEveryEnvironment(Conformance):
    """The pipeline's hour is too long to interpret hundreds of times, so it is put in brief."""

    environments = tuple(BRIEF_PIPELINE if each is PIPELINE else each for each in NUMERIC)

    @pytest.fixture(autouse=True)
    def brief_pipeline(self, monkeypatch):
        monkeypatch.setitem(registry._registered, PIPELINE.name, BRIEF_PIPELINE)


def test_every_environment_has_its_line_in_gym_ids():
    assert (
        tuple((e.name, e.gym_id, bool(e.batch), bool(e.toolbox)) for e in ENVIRONMENTS) == GYM_IDS
    )


@pytest.mark.slow
def test_trails_replay_in_another_process(aepo_cli):
    for environment in NUMERIC:
        for task in environment.tasks:
            env = make(environment, task=task.name, audit="trail")
            env.reset(seed=9)
            transcript(env, any_numbers(environment, 3))
    command = [sys.executable, "-m", "aepo", "replay", "trail", "--json"]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONHASHSEED": "7"})
    finding = json.loads(done.stdout)
    assert (finding["confirmed"], finding["episodes"]) == (True, len(TASKS))


def test_the_rail_imports_nothing_that_only_forensics_needs():
    script = "import aepo, sys; aepo.UnifiedFintechEnv().reset(); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert not {b"faker", b"networkx"} & set(done.stdout.split())


def other_triage_truth(desk):
    if isinstance(desk, Storm):
        queue = [a._replace(true_severity=1 - a.true_severity) for a in desk.queue]
        hidden = {"resting": {}, "levels": {}, "monitors": desk.monitors[::-1], "incidents": ()}
        return desk._replace(queue=tuple(queue), **hidden)
    queue = [a._replace(true_severity=1 - a.true_severity, link=None) for a in desk.queue]
    return desk._replace(queue=tuple(queue), coming=(), outcomes=())


def other_root_cause_truth(incident):
    roots = frozenset(COMPONENTS) - incident.roots
    if isinstance(incident, Blackout):
        return incident._replace(roots=roots, uncured=tuple(roots), ailments={}, wrong_repairs=9)
    system = [p._replace(faulty=not p.faulty, status=Status.DOWN) for p in incident.system]
    return incident._replace(roots=roots, system=tuple(system), identified=frozenset())


def other_ledger_truth(bench):
    books = bench.books._replace(dependencies={}, planted=bench.books.planted[1:])
    return bench._replace(books=books, pending=(), overcorrections=9)


def other_forensics_truth(inquiry):
    case = inquiry.case
    everything = frozenset(each.id for each in case.network.payments())
    fraud, guilty = everything - case.fraud, frozenset(case.network.ids)
    return inquiry._replace(case=case._replace(fraud=fraud, fraud_entities=guilty))


OTHER_TRUTH = {
    "triage": other_triage_truth,
    "root-cause": other_root_cause_truth,
    "ledger": other_ledger_truth,
    "forensics": other_forensics_truth,
}


@pytest.mark.parametrize(("environment", "task"), SEALED.values(), ids=SEALED)
def test_nothing_said_before_the_end_depends_on_hidden_truth(environment, task):
    def said(state):
        return [f(state) for f in (task.observe, task.info, task.render, task.score, task.measures)]

    for seed in (2, 3):
        *running, last = episodes_of(environment, task, seed)
        for episode in running:
            other = OTHER_TRUTH[environment.name](episode.now.state)
            assert task.truth(other) != episode.truth()
            assert said(other) == said(episode.now.state)
        assert last.info()["truth"] == last.truth()
