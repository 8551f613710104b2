import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from fakes import NUMERIC, RAIL
from serving import ACTION
from starlette.testclient import TestClient, WebSocketDenialResponse

from aepo.adapters.server import bodies, service
from aepo.adapters.server.fair_executor import CapacityLimit, FairExecutor
from aepo.adapters.server.origins import OwnOriginOnly
from aepo.adapters.server.wire import StoppingError
from aepo.application.research.episodes.environment import Catalog
from aepo.entrypoints.server.container import ServerContainer

FOREIGN = {"Origin": "http://other.example"}
SPACE = "me-aepo.hf.space"


@pytest.fixture(autouse=True)
def no_pause(monkeypatch):
    monkeypatch.setattr(service, "BUSY_PAUSE_SECONDS", 0)


@pytest.fixture(scope="module")
def app():
    return ServerContainer().app()


@pytest.fixture
def client(app):
    with TestClient(app) as client:
        yield client


def private(client):
    return {"X-Session-Id": client.post("/sessions").json()["session_id"]}


def guarded(app, allowed=(), loopback_name="127.0.0.1"):
    return TestClient(OwnOriginOnly(app, allowed, loopback_name), "http://localhost:7860")


def test_another_sites_page_reaches_no_route_and_no_socket(app):
    client = guarded(app)
    before = client.post("/reset", json={"seed": 1}).json()["observation"]
    for base in ("", "/envs/ledger"):
        for path, methods in client.get(f"{base}/openapi.json").json()["paths"].items():
            for method in methods:
                reply = client.request(method, base + path, headers=FOREIGN)
                assert (reply.status_code, reply.json()["code"]) == (403, "FORBIDDEN"), path
    with (
        pytest.raises(WebSocketDenialResponse) as denial,
        client.websocket_connect("ws://localhost:7860/ws", headers=FOREIGN),
    ):
        pass
    assert denial.value.status_code == 403
    assert client.get("/state").json()["observation"] == before


@pytest.mark.parametrize(
    ("allowed", "loopback", "headers", "status"),
    [
        ([], "::1", {}, 200),
        ([], "::1", {"Origin": "http://localhost:7860"}, 200),
        ([], "::1", {"Origin": "http://[::1]:7860", "Host": "[::1]:7860"}, 200),
        ([], "::1", {"Origin": "http://localhost:3000"}, 403),
        ([], "::1", {"Origin": "null"}, 403),
        ([], "::1", {"Host": "other.example"}, 403),
        ([], "::1", {"Host": "localhost.other.example"}, 403),
        ([], "::1", {"Host": "[oops"}, 403),
        ([], "::1", FOREIGN | {"Host": "other.example", "Sec-Fetch-Site": "same-origin"}, 403),
        ([], "::1", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "no-cors"}, 403),
        ([], None, {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}, 200),
        ([], None, {"Host": "other.example"}, 200),
        ([], None, FOREIGN, 403),
        ([], None, {"Origin": f"https://{SPACE}", "Host": f"{SPACE}:443"}, 200),
        ([], None, {"Origin": f"https://{SPACE}", "X-Forwarded-Host": SPACE}, 200),
        ([], None, {"Origin": f"https://{SPACE}", "Sec-Fetch-Site": "same-origin"}, 200),
        (["HTTP://Other.example:80/"], "::1", FOREIGN | {"Host": "other.example"}, 200),
        (["https://other.example"], "::1", FOREIGN, 403),
        (["*"], "::1", FOREIGN | {"Host": "third.example"}, 200),
    ],
)
def test_who_is_let_in(app, allowed, loopback, headers, status):
    assert guarded(app, allowed, loopback).get("/health", headers=headers).status_code == status


def test_large_cases_queue_up_to_a_limit_and_hold_up_no_light_player():
    release = threading.Event()

    class Slow(type(RAIL.task())):
        def start(self, dice):
            release.wait(30)
            return super().start(dice)

    slow = Slow(**vars(RAIL.task()))
    environment = replace(
        RAIL, configure=lambda *_: slow, case_bytes=lambda _: 30_000_000, batch=None
    )
    app = ServerContainer(catalog=Catalog({"rail": environment})).app()
    with TestClient(app) as client, ThreadPoolExecutor(45) as pool:
        heavy = [
            pool.submit(
                client.post, "/reset", json={"options": {"big": 1}}, headers=private(client)
            )
            for _ in range(45)
        ]
        deadline = time.monotonic() + 20
        while sum(each.done() for each in heavy) < 42 and time.monotonic() < deadline:
            time.sleep(0.01)
        assert client.post("/reset").status_code == 200
        assert sum(each.done() for each in heavy) == 42
        release.set()
        assert sorted(each.result().status_code for each in heavy) == [200] * 3 + [429] * 42


@pytest.mark.parametrize(
    ("env", "option", "most"),
    [("ledger", "num_transactions", 10_000), ("forensics", "num_entities", 5000)],
)
def test_a_case_has_a_largest_size(client, env, option, most):
    largest, over = (
        client.post(f"/envs/{env}/reset", json={"options": {option: size}})
        for size in (most, most + 1)
    )
    assert (largest.status_code, over.status_code) == (200, 422)
    assert f"equal to {most}," in over.json()["detail"]


def test_large_cases_share_a_budget_that_closing_or_a_small_case_gives_back():
    def reset(player, **options):
        return client.post("/envs/ledger/reset", json={"options": options}, headers=player)

    with TestClient(ServerContainer(case_megabytes=1).app()) as client:
        first, second = private(client), private(client)
        assert [reset(first, num_transactions=700).status_code for _ in range(2)] == [200, 200]
        assert "--max-case-memory" in reset(second, num_transactions=700).json()["detail"]
        assert reset(second).status_code == reset(first).status_code == 200
        assert reset(second, num_transactions=700).status_code == 200
        assert reset(first, num_transactions=700).status_code == 429
        client.delete("/sessions", headers=second)
        assert reset(first, num_transactions=700).status_code == 200


def test_an_executor_serves_the_least_served_first_and_turns_the_rest_away_when_it_stops():
    class Owner: ...

    async def scene():
        executor, hog, newcomer, order = FairExecutor(1, CapacityLimit(9, "")), Owner(), Owner(), []
        await executor.run(lambda: time.sleep(0.01), hog)
        jobs = [(None, "running"), (hog, "hog"), (newcomer, "newcomer")]
        await asyncio.gather(
            *(executor.run(lambda n=name: order.append(n), by) for by, name in jobs)
        )
        assert order == ["running", "newcomer", "hog"]

        release = threading.Event()
        left = [asyncio.ensure_future(executor.run(lambda: release.wait(30))) for _ in range(2)]
        await asyncio.sleep(0)
        executor.stop(0.01)
        outcomes = await asyncio.gather(*left, return_exceptions=True)
        assert ([type(each) for each in outcomes], executor.busy) == ([StoppingError] * 2, True)
        release.set()

    asyncio.run(scene())


@pytest.mark.parametrize("declared", [True, False], ids=["with a length", "chunked"])
def test_an_upload_needs_a_place_before_it_is_read_and_loses_it_by_stalling(monkeypatch, declared):
    monkeypatch.setattr(bodies, "STALL_SECONDS", 0.5)
    app = ServerContainer().app()

    async def upload():
        sent, chunks = [], 0

        async def receive():
            nonlocal chunks
            if chunks == 3:
                await asyncio.sleep(5)
                return {"type": "http.disconnect"}
            chunks += 1
            return {"type": "http.request", "body": b"1" * 300_000, "more_body": True}

        async def send(message):
            sent.append((message.get("status"), chunks))

        headers = [(b"content-length", b"8000000")] * declared
        scope = {"type": "http", "method": "POST", "path": "/backtest/files", "query_string": b""}
        await app(scope | {"headers": headers}, receive, send)
        return sent[0]

    async def scene():
        return sorted(await asyncio.gather(*(upload() for _ in range(100)))), await upload()

    places = 8 if declared else 2  # With no length, it counts as the largest.
    expected = [(408, 3)] * places + [(429, 0)] * (100 - places)
    assert asyncio.run(scene()) == (expected, (408, 3))


def test_custom_tasks_share_one_label(client):
    for name in ("one", "two", "three"):
        scenario = {"name": name, "phases": [{"kind": "normal", "steps": 1}]}
        client.post("/reset", json={"options": {"scenario": scenario}})
        assert client.post("/step", json={"action": ACTION}).json()["done"]
    lines = client.get("/metrics").text.splitlines()
    assert [line for line in lines if line.startswith("aepo_episodes_total")] == [
        'aepo_episodes_total{env="rail",task="custom"} 3.0'
    ]


def rpc(client, method, params=None, base="", headers=None):
    request = {"jsonrpc": "2.0", "id": 7, "method": method, "params": params or {}}
    return client.post(f"{base}/mcp", json=request, headers=headers)


def test_mcp_agrees_on_a_revision_and_refuses_one_that_it_does_not_speak(client):
    for asked, agreed in (("2025-11-25",) * 2, ("2025-03-26",) * 2, ("2099-01-01", "2025-11-25")):
        header = {"MCP-Protocol-Version": asked}
        greeting = rpc(client, "initialize", {"protocolVersion": asked}, headers=header)
        assert greeting.json()["result"]["protocolVersion"] == agreed
        reply = rpc(client, "ping", headers=header)
        assert reply.status_code == (200 if asked == agreed else 400)
    assert (reply.json()["id"], reply.json()["error"]["code"]) == (7, -32600)


@pytest.mark.parametrize("environment", NUMERIC, ids=lambda each: each.name)
def test_tools_have_whole_schemas_and_actions_may_carry_metadata(client, environment):
    base = f"/envs/{environment.name}"
    listed = rpc(client, "tools/list", base=base)
    assert "$ref" not in listed.text
    step = next(t["inputSchema"] for t in listed.json()["result"]["tools"] if t["name"] == "step")
    assert step["properties"]["action"]["type"] == "object"

    action = step["examples"][0]["action"]
    noted = action | {"metadata": {"why": "a thought " * 1000}}
    rewards = []
    for given in (action, noted):
        client.post(f"{base}/reset", json={"seed": 42})
        rewards.append(client.post(f"{base}/step", json={"action": given}).json()["reward"])
    client.post(f"{base}/reset", json={"seed": 42})
    called = rpc(client, "tools/call", {"name": "step", "arguments": {"action": noted}}, base)
    rewards.append(called.json()["result"]["structuredContent"]["reward"])
    with client.websocket_connect(f"{base}/ws") as socket:
        socket.send_json({"type": "reset", "data": {"seed": 42}})
        socket.send_json({"type": "step", "data": noted})
        rewards.append([socket.receive_json() for _ in range(2)][1]["data"]["reward"])
    assert rewards == rewards[:1] * 4


@pytest.mark.parametrize("base", ["", "/envs/ledger"])
def test_the_docs_page_needs_neither_a_network_nor_the_token(base):
    client = TestClient(ServerContainer(token="s3cret").app())
    page = client.get(f"{base}/docs").text
    assert "//" not in page
    for name in ("docs/swagger-ui-bundle.js", "docs/swagger-ui.css", "openapi.json"):
        assert name in page
        assert client.get(f"{base}/{name}").status_code == 200
