import json

import pytest
from serving import in_process
from starlette.testclient import TestClient

from aepo.adapters.server.grading import Grading
from aepo.entrypoints.registry import ENVIRONMENTS
from aepo.entrypoints.server.container import ServerContainer

SEED = 987_654_321_012
ROUTES = {"/", "/health", "/metadata", "/tasks", "/schema", "/metrics", "/sessions", "/mcp"}
ROUTES |= {"/reset", "/step", "/state", "/grader"}


@pytest.fixture(scope="module")
def client():
    with TestClient(ServerContainer(grading=Grading(SEED)).app()) as client:
        yield client


def tool_call(name, arguments):
    params = {"name": name, "arguments": arguments}
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}


def transports(client, base, socket):
    """Four ways to run an operation. Each gives the reply, or the refusal's text."""

    def http(name, given):
        method = "GET" if name == "state" else "POST"
        reply = client.request(method, f"{base}/{name}", json=given).json()
        return reply.get("detail", reply)

    def frame(kind, data):
        socket.send_json({"type": kind, "data": data})
        return socket.receive_json()["data"]

    def websocket(name, given):
        if name == "grader":
            return mcp_on_socket(name, given)
        reply = frame(name, given.get("action", given))
        return reply.get("message", reply)

    def unwrapped(reply):
        return reply["result"].get("structuredContent", reply["result"]["content"][0]["text"])

    def mcp(name, given):
        return unwrapped(client.post(f"{base}/mcp", json=tool_call(name, given)).json())

    def mcp_on_socket(name, given):
        return unwrapped(frame("mcp", tool_call(name, given)))

    return http, websocket, mcp, mcp_on_socket


@pytest.mark.parametrize("environment", ENVIRONMENTS, ids=lambda each: each.name)
def test_no_transport_shows_a_seed_a_reward_or_info(client, environment):
    base, task = f"/envs/{environment.name}", environment.task()
    with client.websocket_connect(f"{base}/ws") as socket:
        ways = transports(client, base, socket)
        for number, ask in enumerate(ways if environment is ENVIRONMENTS[0] else ways[1:2]):
            for forbidden in ({"seed": 0}, {"adaptive": True}):
                assert "takes no seed" in ask("reset", forbidden)
            actions, seen = in_process(environment, task, SEED + number)
            replies = [ask("reset", {})]
            assert "only at an episode's end" in ask("grader", {})
            refusal = ask("step", {"action": {"nonsense": 1}})
            replies += [ask("step", {"action": action}) for action in actions]
            assert [each["observation"] for each in replies] == [e[0] for e in seen]
            assert replies[0]["metadata"].pop("briefing") == replies[0]["briefing"]
            for each in replies:
                assert (each["reward"], each["info"], each["metadata"]) == (None, {}, {})
                assert (each["score"] is not None) == each["done"]
            state = ask("state", {})
            assert state["seed"] is None
            assert str(SEED + number) not in json.dumps([replies, state, refusal])
            assert ask("grader", {})["score"] == replies[-1]["score"] > 0


@pytest.mark.parametrize("base", ["", *(f"/envs/{each.name}" for each in ENVIRONMENTS)])
def test_nothing_else_is_served(client, base):
    """Whoever adds a route to a grading server must add it here, and say why it tells nothing."""
    mounts = {route.path: route.app for route in client.app.routes if hasattr(route, "routes")}
    paths = {route.path for route in (mounts[base] if base else client.app).routes} - set(mounts)
    documentation = {path for path in paths if path.startswith(("/docs", "/openapi", "/static"))}
    assert paths - documentation - {"/console"} == ROUTES | {"/ws"}
    listed = client.post(f"{base}/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
    names = [tool["name"] for tool in listed.json()["result"]["tools"]]
    on_call = ["query", "logs", "describe", "act", "wait", "resolve", "reset", "grader"]
    assert names == (on_call if "on-call" in base else ["reset", "step", "state", "grader"])


def test_options_and_the_console_are_refused(client):
    assert client.post("/reset", json={"options": {"escalation": 1}}).status_code == 403
    assert "has no console" in client.get("/", headers={"Accept": "text/html"}).text
