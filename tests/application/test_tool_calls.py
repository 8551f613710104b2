"""A language model that plays through tools."""

import pytest
from fakes import FakeClock, FakeRandomSource
from shifts import ON_CALL

from aepo.application.research.episodes.session import Session
from aepo.application.research.policies.language import NoReplyError, Reply, RequestedCall
from aepo.application.research.policies.tool_calls import RandomCalls, ToolCallingPolicy
from aepo.domain.environments.core.tools import ToolCall, ToolResult
from aepo.domain.errors import InvalidInputError

TOOLBOX = ON_CALL.toolbox


class Model:
    def __init__(self, *replies):
        self.replies, self.asked = list(replies), []

    def reply(self, conversation, seconds_left):
        self.asked.append([turn.message() for turn in conversation])
        if isinstance(reply := self.replies.pop(0), Exception):
            raise reply
        return reply


def calling(*arguments):
    return Reply(
        "", calls=tuple(RequestedCall(f"c{n}", "wait", a) for n, a in enumerate(arguments))
    )


def actor(model):
    return ToolCallingPolicy(model, TOOLBOX, FakeClock(), 1e9).heard_by(id).start(None, 0)


def test_calls_made_together_are_played_in_turn_and_each_is_answered():
    model = Model(calling('{"minutes": 1}', '{"minutes": 2}'), calling(""))
    act = actor(model)
    actions = [act(ToolResult(text)).action for text in ("page", "one", "two")]
    assert [each.arguments for each in actions] == [{"minutes": 1}, {"minutes": 2}, {}]
    system, page, calls, *results = model.asked[1]
    assert (system["content"], page["content"]) == (TOOLBOX.briefing, "page")
    assert [each["id"] for each in calls["tool_calls"]] == ["c0", "c1"]
    assert [(each["tool_call_id"], each["content"]) for each in results] == [
        ("c0", "one"),
        ("c1", "two"),
    ]


@pytest.mark.parametrize("written", ["{", "[1]", '{"minutes": NaN}', '{"minutes": 1e999}'])
def test_arguments_that_are_not_json_are_refused_in_words(written):
    call = actor(Model(calling(written)))(ToolResult("page")).action
    with pytest.raises(InvalidInputError, match="not a JSON object"):
        TOOLBOX.checked(call)


@pytest.mark.parametrize(
    ("replies", "action", "flags"),
    [
        ([Reply("Hm."), calling("{}")], ToolCall("wait", {}), ("asked_again",)),
        ([Reply("Done."), Reply("")], TOOLBOX.stop, ("left",)),
        ([Reply("Hm"), Reply("Hm", cut_off=True)], TOOLBOX.stop, ("fallback", "cut_off")),
        ([NoReplyError("timeout")], TOOLBOX.stop, ("fallback", "timeout")),
    ],
)
def test_a_model_that_calls_nothing_is_reminded_once_and_then_has_left(replies, action, flags):
    assert actor(Model(*replies))(ToolResult("page")) == (action, flags)


def test_random_calls_follow_from_the_seed():
    acts = [RandomCalls(TOOLBOX, FakeRandomSource()).start(None, 3) for _ in range(2)]
    first, second = ([act(None).action for _ in range(40)] for act in acts)
    assert first == second
    assert {each.tool for each in first} == {each.name for each in TOOLBOX.tools}


def test_an_episode_that_is_left_is_played_out_and_there_are_no_features():
    session = Session.open(ON_CALL, FakeRandomSource())
    session.reset(seed=1)
    assert session.leave().info()["termination_reason"] == "resolved"
    with pytest.raises(InvalidInputError, match="played in text"):
        _ = ON_CALL.numeric
