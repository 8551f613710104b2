import inspect
import json
from dataclasses import replace

import pytest
from fakes import NUMERIC, RAIL, FakeDice
from hypothesis import given
from hypothesis import strategies as st

import aepo
from aepo.adapters.schemas.briefing import briefing_of
from aepo.domain.errors import InvalidInputError

NUMBERS = (2, 1, 0, 1, 0, 2)
FIELDS = dict(zip(RAIL.codec.action_model.model_fields, NUMBERS, strict=True))
JSON = json.dumps(FIELDS)


@pytest.mark.parametrize(
    "reply",
    [
        "2 1 0 1 0 2",
        " 2, 1, 0, 1, 0, 2.\r\n",
        "[2,1,0,1,0,2]",
        "Step 1: 2 1 0 1 0 2",
        "**Step 12: Action:** `2 1 0 1 0 2`",
        "<think>\n0 0 0 0 0 0\nno, lag is 1\n</think>\n\n2 1 0 1 0 2",
        "0 0 0 0 0 0\n</think>2 1 0 1 0 2",
        "Risk is 1 in 2, so:\n```\n2 1 0 1 0 2\n```",
        JSON,
        f"Step 1: {json.dumps(dict(reversed(FIELDS.items())))}",
        f"```json\n{json.dumps({'action': FIELDS}, indent=2)}\n```\n2 1 0 1 0 2",
    ],
)
def test_decoration_never_shifts_a_field(reply):
    assert RAIL.briefing.parse(reply, None) == NUMBERS


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "Step 1: 1 0 1 0 2",
        "1. 1 0 1 0 2",
        "1 2 1 0 1 0 2",
        "3 1 0 1 0 2",
        "-2 1 0 1 0 2",
        "0.1 0.1 0.1",
        "Never play 2 1 0 1 0 2",
        "2 1 0 1 0 2\n0 0 0 0 0 0",
        "<think>\n2 1 0 1 0 2",
        json.dumps(FIELDS | {"crypto_verify": True}),
        JSON[:-1] + ', "risk_decision": 0}',
        f"{JSON}\n{JSON}",
        pytest.param('{"a":' * 5000 + "1" + "}" * 5000, id="nested"),
    ],
)
def test_nothing_is_guessed(reply):
    with pytest.raises(InvalidInputError):
        RAIL.briefing.parse(reply, None)


@given(st.text(st.sampled_from('012 \n{}[]":,-.*`Step')))
def test_any_reply_is_a_valid_action_or_refused(reply):
    try:
        action = RAIL.briefing.parse(reply, None)
    except InvalidInputError:
        return
    assert RAIL.briefing.write(action).split() == [c for c in reply if c.isdigit()][-6:]


def test_the_prompt_takes_its_thresholds_from_the_scenario():
    task = RAIL.task()
    rules = task.scenario.rules
    rules = rules._replace(
        queue=rules.queue._replace(crash_lag=5432), fraud=rules.fraud._replace(high_risk_above=66)
    )
    usual = RAIL.briefing.instructions(task)
    changed = RAIL.briefing.instructions(
        replace(task, scenario=task.scenario._replace(rules=rules))
    )
    assert "kafka_lag above 4000" in usual
    assert changed == usual.replace("4000", "5432").replace(
        "is above 80 is", "is above 66 is"
    ).replace("score is above 80", "score is above 66")


@pytest.mark.parametrize("environment", [*NUMERIC, replace(RAIL, briefing=None)])
def test_every_environment_reads_back_the_actions_it_writes(environment):
    briefing, task = briefing_of(environment), environment.task()
    seen = task.start(FakeDice(1)).observation
    action = environment.heuristic(task)(seen)
    assert briefing.parse(f"Step 1: {briefing.write(action)}", seen) == action
    assert task.summary in briefing.instructions(task)


def test_trl_finds_one_tool_and_the_score_as_reward():
    env, typed = aepo.TrlEnv(training=False), aepo.UnifiedFintechEnv(task="hard")
    methods = [name for name, _ in inspect.getmembers(type(env), inspect.isfunction)]
    assert [name for name in methods if not name.startswith("_")] == ["act", "get_reward", "reset"]
    assert "Step 1\ntransaction_type=" in env.reset(prompt=[], task="hard", seed=5, other=None)
    with pytest.raises(InvalidInputError):
        env.act("approve it")
    typed.reset(seed=5)
    while not typed.step(FIELDS)[2]:
        assert env.act(FIELDS).startswith("Step ")
    assert env.act(JSON) == env.act(JSON) == "The episode is over."
    assert env.get_reward() == typed.score() > 0
