import json
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from fakes import NUMERIC, RAIL
from serving import ACTION, essentials, in_process
from starlette.testclient import TestClient

from aepo.adapters.server.models import Rendering
from aepo.adapters.server.wire import MAX_BODY_BYTES
from aepo.application.research.episodes.environment import Catalog
from aepo.application.research.episodes.operation import Operation
from aepo.entrypoints.registry import ENVIRONMENTS
from aepo.entrypoints.server.container import ServerContainer


def client_for(**settings):
    return TestClient(ServerContainer(**settings).app())


@pytest.fixture
def client():
    with client_for() as client:
        yield client


def private(client):
    return {"X-Session-Id": client.post("/sessions").json()["session_id"]}


def rpc(client, method, params=None, **headers):
    request = {"jsonrpc": "2.0", "id": 7, "method": method, "params": params or {}}
    return client.post("/mcp", json=request, headers=headers)


@pytest.mark.parametrize("environment", NUMERIC, ids=lambda each: each.name)
def test_every_transport_gives_the_episode_of_the_seed(client, environment):
    task, base = environment.tasks[-1], client.get("/").json()["environments"][environment.name]
    actions, expected = in_process(environment, task, 7)
    calls = [("reset", {"task": task.name, "seed": 7}), *(("step", {"action": a}) for a in actions)]
    over_http = [client.post(f"{base}/{name}", json=body).json() for name, body in calls]
    assert list(map(essentials, over_http)) == expected
    assert client.post(f"{base}/step", json=calls[-1][1]).status_code == 409
    grade = client.post(f"{base}/grader").json()
    assert grade["score"] == over_http[-1]["score"]
    assert grade["passed"] == (grade["score"] >= task.pass_mark)
    with client.websocket_connect(f"{base}/ws") as socket:
        for (name, body), reply in zip(calls, over_http, strict=True):
            socket.send_json({"type": name, "data": body.get("action", body)})
            assert socket.receive_json() == {"type": "observation", "data": reply}
        for (name, body), reply in zip(calls, over_http, strict=True):
            params = {"name": name, "arguments": body}
            request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
            socket.send_json({"type": "mcp", "data": request})
            assert socket.receive_json()["data"]["result"]["structuredContent"] == reply


@pytest.mark.parametrize("environment", ENVIRONMENTS, ids=lambda each: each.name)
def test_the_documented_examples_work(client, environment):
    base = f"/envs/{environment.name}"
    schemas = client.get(f"{base}/openapi.json").json()["components"]["schemas"]
    for path, name in (("reset", "ResetRequest"), ("step", "StepRequest")):
        assert client.post(f"{base}/{path}", json=schemas[name]["examples"][0]).status_code == 200
    assert {"reward", "done"} < client.get(f"{base}/schema").json()["observation"][
        "properties"
    ].keys()
    assert len(client.get(f"{base}/tasks").json()["tasks"]) == len(environment.tasks)


def step_with(**fields):
    return json.dumps({"action": ACTION | fields})


@pytest.mark.parametrize(
    ("path", "body", "status", "named"),
    [
        ("/step", step_with(risk_decision=True), 422, "action.risk_decision"),
        ("/step", step_with(risk_decision="1"), 422, "action.risk_decision"),
        ("/step", step_with(app_priority=3), 422, "action.app_priority"),
        ("/step", step_with(infra_routing=float("nan")), 422, "action.infra_routing"),
        ("/step", step_with(extra=1), 422, "action.extra: unknown key"),
        ("/step", "", 422, "action: Field required"),
        ("/step", "[1]", 422, "expected a JSON object"),
        ("/step", '{"action": ', 400, "invalid JSON"),
        ("/step", b"\xff\xfe", 400, "invalid JSON"),
        ("/reset", '{"task": "\\ud800"}', 400, "invalid JSON"),
        ("/reset", '{"seed": true}', 422, "seed"),
        ("/reset", '{"seed": -1}', 422, "seed"),
        ("/reset", '{"tsak": "easy"}', 422, "tsak: unknown key"),
        ("/reset", '{"task": "nope"}', 422, "choose from easy"),
        ("/reset", '{"adaptive": 1}', 422, "adaptive"),
        ("/reset", '{"options": {"escalation": NaN}}', 422, "escalation"),
        ("/reset", '{"options": {"scenario": "pyproject.toml"}}', 422, "scenario"),
        pytest.param("/reset", "[" * 202 + "]" * 202, 400, "recursion limit", id="nested"),
        pytest.param("/reset", " " * MAX_BODY_BYTES + "{}", 413, "262,144 bytes", id="large"),
        ("/reset", iter([b" " * MAX_BODY_BYTES, b"{}"]), 413, "262,144 bytes"),
        ("/grader", '{"task": "easy"}', 422, "task: unknown key"),
        ("/baseline", '{"policy": "json:loads"}', 422, "policy"),
        ("/baseline", '{"policy": "tests/stored"}', 422, "policy"),
        ("/baseline", '{"policy": "llm"}', 422, "policy"),
        ("/baseline", '{"episodes": 201}', 422, "episodes"),
    ],
)
def test_bad_input_is_named_and_leaves_the_episode_alone(client, path, body, status, named):
    client.post("/reset", json={"seed": 1})
    before = client.get("/state").json()
    reply = client.post(path, content=body)
    assert (reply.status_code, named in reply.json()["detail"]) == (status, True), reply.text
    assert client.get("/state").json() == before


def test_the_socket_survives_bad_frames(client):
    with client.websocket_connect("/ws") as socket:
        for frame, code in (
            (json.dumps({"type": "step", "data": ACTION}), "EXECUTION_ERROR"),
            ("{", "INVALID_JSON"),
            ('{"type": "jump"}', "UNKNOWN_TYPE"),
            ("[]", "VALIDATION_ERROR"),
            ('{"type": "reset", "data": {"sede": 1}}', "VALIDATION_ERROR"),
            (" " * (MAX_BODY_BYTES + 1), "VALIDATION_ERROR"),
        ):
            socket.send_text(frame)
            assert socket.receive_json()["data"]["code"] == code
        socket.send_json({"type": "reset", "data": {"episode_id": "mine"}})
        socket.send_json({"type": "step", "data": ACTION | {"metadata": {}}})
        socket.send_json({"type": "state"})
        state = [socket.receive_json() for _ in range(3)][-1]["data"]
        assert (state["episode_id"], state["step_count"], state["seed"]) == ("mine", 1, None)
        socket.send_json({"type": "close"})
        assert socket.receive()["code"] == 1000


def test_sessions_are_private_bounded_and_can_be_closed():
    with client_for(capacity=2) as client:
        mine, yours = private(client), private(client)
        assert client.post("/sessions").json()["code"] == "CAPACITY_REACHED"
        with client.websocket_connect("/ws") as socket:
            assert socket.receive_json()["data"]["code"] == "CAPACITY_REACHED"
        client.post("/reset", headers=mine)
        statuses = [client.get("/state", headers=each).status_code for each in (mine, yours, {})]
        assert statuses == [200, 409, 409]
        assert "step 0/100" in client.get("/envs/rail/render", headers=mine).json()["text"]
        assert client.delete("/sessions", headers=mine).status_code == 204
        assert client.get("/state", headers=mine).status_code == 404
        metrics = client.get("/metrics").text
        assert "aepo_sessions 1.0" in metrics
        assert 'aepo_refusals_total{code="CAPACITY_REACHED"} 2.0' in metrics


def test_adaptive_resets_keep_the_campaign_in_the_session(client):
    def level(headers):
        reply = client.post("/reset", json={"adaptive": True, "seed": 3}, headers=headers)
        return reply.json()["info"]["curriculum_level"]

    mine = private(client)
    with client.websocket_connect("/ws", headers=mine) as socket:
        for _ in range(9):
            assert level(mine) == 0
            for _ in range(100):
                socket.send_json({"type": "step", "data": ACTION})
                socket.receive_json()
    assert (level(mine), level({})) == (1, 0)


def test_mcp_gives_each_client_a_session_and_shows_the_model_its_mistakes(client):
    session = {"Mcp-Session-Id": rpc(client, "initialize").headers["Mcp-Session-Id"]}
    tools = rpc(client, "tools/list").json()["result"]["tools"]
    assert {"reset", "step", "state", "grader"} <= {tool["name"] for tool in tools}
    assert not rpc(client, "tools/call", {"name": "reset"}, **session).json()["result"]["isError"]
    assert client.get("/state").status_code == 409
    mistake = rpc(client, "tools/call", {"name": "step"}, **session).json()["result"]
    assert (mistake["isError"], mistake["content"][0]["text"]) == (True, "action: Field required")
    errors = [client.post("/mcp", content=body) for body in ("{", "{}")]
    errors += [rpc(client, "nope"), rpc(client, "tools/call", {"name": "nope"})]
    assert [each.json()["error"]["code"] for each in errors] == [-32700, -32600, -32601, -32602]
    assert client.post("/mcp", json={"jsonrpc": "2.0", "method": "a/notice"}).status_code == 202
    client.delete("/mcp", headers=session)
    assert rpc(client, "ping", **session).status_code == 404


def test_the_baseline_is_what_evaluate_gives(client, aepo_cli):
    graded = aepo_cli("evaluate", "--policy", "heuristic", "--episodes", 2, "--json").json
    served = client.post("/baseline").json()["results"]
    assert [each["score"] for each in served] == pytest.approx(
        [each["graded_score"] for each in graded["results"]]
    )


def test_an_environments_own_slow_operation_holds_up_no_other_session():
    entered, release = threading.Event(), threading.Event()

    def ponder(session, _request):
        entered.set()
        return {"text": f"{session.environment.name} {release.wait(30)}"}

    operation = Operation("ponder", "Take a while", ponder, Rendering, slow=True)
    catalog = Catalog({"rail": replace(RAIL, operations=(operation,))})
    with client_for(catalog=catalog) as client, ThreadPoolExecutor() as pool:
        pondering = pool.submit(client.post, "/envs/rail/ponder", headers=private(client))
        entered.wait(30)
        assert client.post("/reset").status_code == 200
        release.set()
        assert pondering.result().json() == {"text": "rail True"}
        assert rpc(client, "tools/list").json()["result"]["tools"][-1]["name"] == "ponder"
