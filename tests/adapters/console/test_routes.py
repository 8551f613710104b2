import subprocess
import sys
from urllib.parse import urljoin

import pytest
from serving import ACTION, in_process
from starlette.testclient import TestClient

from aepo.entrypoints.registry import ENVIRONMENTS
from aepo.entrypoints.server.container import ServerContainer

every_environment = pytest.mark.parametrize("environment", ENVIRONMENTS, ids=lambda e: e.name)


@pytest.fixture(scope="module")
def client():
    with TestClient(ServerContainer().app(), follow_redirects=False) as client:
        yield client


@pytest.mark.parametrize(
    ("path", "target"),
    [("/", "console"), ("/console/", "console"), ("/envs/ledger/", "console#play?env=ledger")],
)
def test_a_browser_is_sent_to_the_console_even_behind_a_prefix(client, path, target):
    location = client.get(path, headers={"Accept": "text/html,*/*"}).headers["Location"]
    assert urljoin(f"https://proxy/aepo{path}", location) == f"https://proxy/aepo/{target}"


def test_other_clients_still_get_json(client):
    reply = client.get("/")
    assert (reply.json()["status"], reply.headers["Vary"]) == ("healthy", "Accept")


def test_the_page_needs_no_token_but_all_that_it_asks_for_does():
    with TestClient(ServerContainer(token="s3cret").app()) as client:
        page = client.get("/console")
        assert "default-src 'self'" in page.headers["Content-Security-Policy"]
        assert "javascript" in client.get("/console/main.js").headers["Content-Type"]
        for path in ("/legend", "/panel", "/console/nope.js"):
            assert client.get(path).status_code == 401
        for path in ("/advice", "/what-if", "/envs/ledger/rollout", "/backtest/files"):
            assert client.post(path).status_code == 401


@every_environment
def test_a_rollout_is_the_episode_of_the_seed(client, environment):
    task, base = environment.tasks[-1], f"/envs/{environment.name}"
    actions, expected = in_process(environment, task, 7)
    del expected[0][3]["briefing"]
    frames = client.post(f"{base}/rollout", json={"task": task.name, "seed": 7}).json()["frames"]
    assert [frame["action"] for frame in frames] == [None, *actions]
    assert [[f["observation"], f["reward"], f["done"], f["info"]] for f in frames] == expected
    for policy in client.get(f"{base}/legend").json()["policies"]:
        assert client.post(f"{base}/rollout", json={"policy": policy}).json()["grade"]["done"]


@every_environment
def test_the_legend_names_only_what_the_schemas_have(client, environment):
    legend = client.get(f"/envs/{environment.name}/legend").json()
    action, seen = environment.codec.action_model.model_fields, environment.codec.observation_model
    assert legend["rail"] or legend["fields"] or environment.toolbox or not environment.codec.masked
    for name, hint in legend["fields"].items():
        assert {name, *hint.get("only_with", ())} <= action.keys()
        assert "ids" not in hint or hint["ids"]["list"] in seen.model_fields
    options = dict(zip(action, getattr(environment.codec, "option_counts", ()), strict=False))
    for decision in legend["decisions"]:
        assert len(decision["options"]) == options[decision["name"]]
    if legend["rail"]:
        counts = tuple(len(each["options"]) for each in legend["rail"]["decisions"])
        assert counts == environment.codec.option_counts


@pytest.mark.parametrize("base", ["/envs/rail", "/envs/priced-rail"])
def test_following_advice_is_the_policys_own_episode_and_asking_changes_nothing(client, base):
    setup = {"task": "hard", "seed": 3}
    frames = client.post(f"{base}/rollout", json=setup | {"policy": "pretrained"}).json()["frames"]
    client.post(f"{base}/reset", json=setup)
    for frame in frames[1:45]:
        advice = client.post(f"{base}/advice").json()
        assert advice == {"action": frame["action"]}
        assert client.post(f"{base}/what-if", json={"action": ACTION}).json()["trials"] == 200
        assert client.post(f"{base}/step", json=advice).json()["info"] == frame["info"]
        assert client.get(f"{base}/panel").json() == frame["panel"]


@pytest.mark.parametrize("policy", ["heuristic", "keda"])
def test_the_pipelines_advice_and_panel_are_those_of_the_policys_own_episode(client, policy):
    base, setup = "/envs/pipeline", {"task": "retry-storm", "seed": 0}
    frames = client.post(f"{base}/rollout", json=setup | {"policy": policy}).json()["frames"]
    client.post(f"{base}/reset", json=setup)
    for frame in frames[1:16]:
        advice = client.post(f"{base}/advice", json={"policy": policy}).json()
        assert advice == {"action": frame["action"]}
        client.post(f"{base}/step", json=advice)
        assert client.get(f"{base}/panel").json() == frame["panel"]


def test_the_random_policy_advises_what_it_would_play_on_that_seed(client):
    setup = {"task": "hard", "seed": 7}
    frames = client.post("/rollout", json=setup | {"policy": "random"}).json()["frames"]
    client.post("/reset", json=setup)
    for frame in frames[1:6]:
        advice = client.post("/advice", json={"policy": "random"}).json()
        assert advice == {"action": frame["action"]}
        client.post("/step", json=advice)


def test_a_what_if_knows_nothing_of_the_episodes_luck(client):
    forecasts, lags = [], set()
    for seed in range(5):
        client.post("/reset", json={"task": "easy", "seed": seed})
        body = {"action": ACTION | {"crypto_verify": 0}}
        forecasts.append(client.post("/what-if", json=body).json()["kafka_lag"])
        lags.add(client.post("/step", json=body).json()["info"]["raw_obs"]["kafka_lag"])
    assert len(lags) == 5
    assert forecasts == forecasts[:1] * 5


@pytest.mark.parametrize(
    ("path", "body", "named"),
    [
        ("/advice", {"policy": "tests/stored"}, "choose from pretrained, heuristic, random"),
        ("/rollout", {"policy": "json:loads"}, "choose from"),
        ("/envs/ledger/rollout", {"policy": "pretrained"}, "choose from heuristic, greedy"),
        ("/rollout", {"options": {}}, "options: unknown key"),
        ("/what-if", {"action": ACTION | {"app_priority": 3}}, "app_priority"),
    ],
)
def test_bad_input_is_named(client, path, body, named):
    client.post("/reset")
    reply = client.post(path, json=body)
    assert (reply.status_code, named in reply.json()["detail"]) == (422, True), reply.text


def test_no_model_is_offered_the_agents_help(client):
    listed = client.post("/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/list"}).json()
    names = {tool["name"] for tool in listed["result"]["tools"]}
    assert names == {"reset", "step", "state", "grader", "render"}


USE_EVERY_ROUTE = """
import sys
from starlette.testclient import TestClient
from aepo.entrypoints.server.container import ServerContainer
client = TestClient(ServerContainer().app())
client.post("/rollout", json={"policy": "pretrained"}).raise_for_status()
client.post("/reset")
client.post("/what-if", json=client.post("/advice").json()).raise_for_status()
client.get("/backtest/screens").raise_for_status()
print({"numba", "torch"} & sys.modules.keys())
"""


def test_the_console_needs_neither_numba_nor_torch():
    assert subprocess.check_output([sys.executable, "-c", USE_EVERY_ROUTE], text=True) == "set()\n"
