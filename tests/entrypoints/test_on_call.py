"""On call is the same episode, with the same briefing, on every way in."""

import copy
import inspect
import json
import pickle

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env
from serving import in_process, running_server
from shifts import ON_CALL
from stand_in import stand_in_model
from starlette.testclient import TestClient

import aepo
from aepo.entrypoints.server.container import ServerContainer

BRIEFING, NAMES = ON_CALL.toolbox.briefing, [each.name for each in ON_CALL.toolbox.tools]
SEED = 7


@pytest.fixture(scope="module")
def episode():
    """The investigator's calls, the texts from the page on, and its score."""
    actions, seen = in_process(ON_CALL, ON_CALL.task("medium"), SEED)
    assert seen[0][0]["briefing"] == BRIEFING
    return actions, [each[0]["text"] for each in seen], seen[-1][1]


def as_a_model(actions):
    def reply(request):
        place = sum(each["role"] == "tool" for each in request["messages"])
        name, arguments = actions[min(place, len(actions) - 1)].values()
        call = {"id": f"c{place}", "function": {"name": name, "arguments": json.dumps(arguments)}}
        return json.dumps({"choices": [{"message": {"tool_calls": [call]}}]}).encode()

    return reply


def test_mcp_offers_the_tools_by_name_and_answers_in_text(episode):
    actions, texts, score = episode
    with TestClient(ServerContainer().app()) as client:

        def rpc(method, **params):
            request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            return client.post("/envs/on-call/mcp", json=request).json()["result"]

        def said(name, arguments):
            return rpc("tools/call", name=name, arguments=arguments)["content"][0]["text"]

        assert [each["name"] for each in rpc("tools/list")["tools"]] == [*NAMES, "reset", "grader"]
        assert said("reset", {"task": "medium", "seed": SEED}) == f"{BRIEFING}\n\n{texts[0]}"
        assert [said(*action.values()) for action in actions] == texts[1:]
        assert json.loads(said("grader", {}))["score"] == score
        said("reset", {})
        assert rpc("tools/call", name="query", arguments={"promql": "sum("})["isError"]


def test_gymnasium_plays_it_in_strings(episode):
    actions, texts, score = episode
    env = gymnasium.make("aepo/OnCall-v0", task="medium").unwrapped
    opening, _ = env.reset(seed=SEED)
    assert opening.startswith(BRIEFING)
    assert opening.endswith(texts[0])
    twins = copy.deepcopy(env), pickle.loads(pickle.dumps(env))  # It never leaves the test.
    written = [json.dumps({"name": a["tool_name"], "arguments": a["arguments"]}) for a in actions]
    steps = [env.step(f"Let me look.\n<tool_call>{each}</tool_call>") for each in written]
    assert [each[0] for each in steps] == texts[1:]
    assert [each[1] for each in steps] == [0.0] * (len(steps) - 1) + [score]
    assert twins[0].step(actions[0])[0] == texts[1]
    assert "no single JSON call" in twins[1].step("restart everything")[0]
    assert twins[1].step("")[2]
    check_env(env, skip_render_check=True)


def test_trl_finds_the_tools_by_name_and_grades_an_episode_that_is_left(episode):
    actions, texts, score = episode
    env = aepo.TrlEnv("on-call", training=False)
    public = {name for name, _ in inspect.getmembers(env, inspect.ismethod) if name[0] != "_"}
    assert public == {*NAMES, "reset", "get_reward"}
    assert env.reset(prompt=[], task="medium", seed=SEED).endswith(f"{BRIEFING}\n\n{texts[0]}")
    assert [getattr(env, a["tool_name"])(**a["arguments"]) for a in actions[:-1]] == texts[1:-1]
    assert env.get_reward() == env.get_reward() == pytest.approx(score - 0.2)
    assert env.wait(minutes=1) == "The episode is over."


@pytest.mark.slow
def test_transformers_reads_each_tools_schema_from_its_method():
    utils = pytest.importorskip("transformers.utils")
    for tool in ON_CALL.toolbox.tools:
        schema = utils.get_json_schema(getattr(aepo.TrlEnv("on-call"), tool.name))["function"]
        assert [*schema["parameters"]["properties"]] == [each.name for each in tool.parameters]


@pytest.mark.slow
def test_evaluate_gives_a_model_the_tools_and_records_its_calls(aepo_cli, monkeypatch, episode):
    actions, texts, score = episode
    flags = ["--env", "on-call", "--task", "medium", "--episodes", 1, "--seed", SEED, "--json"]
    with stand_in_model(monkeypatch) as model:
        model.usual = as_a_model(actions)
        run = aepo_cli("evaluate", *flags, "--policy", "llm", "--record", "run", "--audit", "trail")
    assert run.json["results"][0]["score"] == score
    assert [each["function"]["name"] for each in model.requests[0]["tools"]] == NAMES
    with open("run") as record:  # noqa: PTH123
        messages = json.loads(record.readlines()[1])["messages"]
    heard = [each["content"] for each in messages if each["role"] != "assistant"]
    assert heard == [BRIEFING, *texts[:-1]]
    assert aepo_cli("replay", "trail").code == 0
    assert aepo_cli("report", "run", "--json").json["episodes"][0]["score"] == score


@pytest.mark.slow
def test_infer_plays_a_models_calls_through_the_server(aepo_cli, monkeypatch, episode):
    actions, _, score = episode
    with running_server() as server, stand_in_model(monkeypatch) as model:
        monkeypatch.setenv("SPACE_URL", server.url)
        model.usual = as_a_model(actions)
        run = aepo_cli("infer", "--env", "on-call", "--task", "medium", "--seed", SEED)
    assert f"steps={len(actions)} score={score:.2f}" in run.out.splitlines()[-1]


@pytest.mark.parametrize(
    "command", [["train", "--out", "out"], ["evaluate", "--policy", "constant:1"]]
)
def test_what_needs_numbers_is_refused_in_one_line(aepo_cli, command):
    run = aepo_cli(*command, "--env", "on-call")
    assert (run.code != 0, len(run.err.splitlines())) == (True, 1)


@pytest.mark.slow
def test_the_report_and_an_episodes_page_keep_a_players_text_as_text(aepo_cli, tmp_path):
    env = aepo.TrlEnv("on-call", audit="trail")
    env.reset(task="easy", seed=SEED)
    env.query(promql="<script>alert(1)</script>")
    env.act(action="shed", value="50")
    env.get_reward()
    for flags, words in (([], "always-roll-back"), (["--episode", 1], "&lt;script&gt;")):
        assert aepo_cli("report", "trail", "--name", "<b>me", "--out", "page", *flags).code == 0
        page = (tmp_path / "page").read_text()
        assert (words in page, "<script" in page, "<b>me" in page) == (True, False, False)
    assert len(aepo_cli("report", "trail", "--json").json["rules"]) == 16
    refusals = {
        "from 1 to 1": ["trail", "--json", "--episode", 2],
        "would overwrite": ["trail", "--out", "trail"],
        "give --out": ["trail"],
        "cannot read": ["nothing", "--json"],
        "line 1": ["page", "--json"],
    }
    for words, flags in refusals.items():
        assert words in aepo_cli("report", *flags).err
