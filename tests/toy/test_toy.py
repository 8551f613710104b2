"""One registration is all that an environment needs. No other file knows of this one."""

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import gymnasium
import pytest
from conformance import Conformance
from serving import essentials, in_process
from starlette.testclient import TestClient

from aepo.adapters.rl.compiled_batch_env import CompiledBatchEnv
from aepo.adapters.simulation.kernel import Kernel
from aepo.adapters.simulation.loading import load_simulator
from aepo.entrypoints.registry import _registered as registered
from aepo.entrypoints.registry import register
from aepo.entrypoints.server.container import ServerContainer

from .registration import TOY
from .rules import FULL_SCALE, RULES, Day, Luck, Shop

HERE = Path(__file__).parent


@pytest.fixture(scope="module", autouse=True)
def _registered():
    register(TOY)
    yield
    del registered[TOY.name], gymnasium.registry[TOY.gym_id]


class TestToy(Conformance):
    environments = (TOY,)


def test_evaluate_grades_it(aepo_cli):
    flags = ["--env", "toy", "--task", "quiet", "--episodes", 20, "--json"]
    (result,) = aepo_cli("evaluate", "--policy", "constant:2", *flags).json["results"]
    assert (result["score"], result["steps"]) == (pytest.approx(0.4), 600)


def test_make_vec_is_compiled():
    envs = gymnasium.make_vec("aepo/Toy-v0", 3)
    envs.reset(seed=0)
    assert isinstance(envs, CompiledBatchEnv)
    assert envs.step([0, 1, 2])[1] == pytest.approx([1.0, 0.7, 0.4])


def test_the_server_plays_it():
    actions, expected = in_process(TOY, TOY.task("busy"), 7)
    with TestClient(ServerContainer().app()) as client:
        replies = [client.post("/envs/toy/reset", json={"task": "busy", "seed": 7})]
        replies += [client.post("/envs/toy/step", json={"action": each}) for each in actions]
    assert [essentials(reply.json()) for reply in replies] == expected


class Counted(NamedTuple):
    queue: int


def observe_whole_customers(shop: Shop, luck: Luck, day: Day) -> Counted:
    return Counted(int(shop.queue))


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (Kernel(replace(RULES, observe=observe_whole_customers), FULL_SCALE), "Counted must be"),
        (Kernel(RULES, (20.0, 1.0)), "each field of Seen"),
    ],
)
def test_records_that_would_be_misread_are_refused(kernel, message):
    with pytest.raises(TypeError, match=message):
        load_simulator(kernel)


def test_the_manual_quotes_this_code():
    manual = (HERE.parents[1] / "docs/contributing.md").read_text()
    section = manual.partition("## Adding an environment")[2]
    examples = re.findall(r"```python\n(.*?)```", section, re.DOTALL)
    source = "".join(file.read_text() for file in HERE.glob("*.py"))
    assert examples
    assert [example for example in examples if example not in source] == []
