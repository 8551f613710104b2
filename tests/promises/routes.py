"""The facts of `aepo serve` and of the sidecar's port, from real processes on loopback."""

import json
import re

import httpx2
from websockets.sync.client import connect

from .commands import SHADOW, TELEMETRY
from .facts import Facts
from .running import listening, wait_for


def _add_reply(facts, subject, reply, *, keys=True):
    kind = reply.headers.get("content-type", "empty").partition(";")[0]
    facts.add(f"{subject} answers", str(reply.status_code), kind)
    if kind == "application/json" and keys:
        facts.add_keys(subject, reply.json())
    return reply


def _add_metrics(facts, subject, text):
    facts.add(subject, *map(":".join, re.findall(r"^# TYPE (aepo_\w+) (\w+)", text, re.MULTILINE)))
    for name, labels in re.findall(r"^(aepo_\w+)\{(.*)}", text, re.MULTILINE):
        facts.add(subject, *(f"{name}{{{label}}}" for label in re.findall(r'(\w+)="', labels)))


def _add_openapi(facts, name, document):
    for path, methods in document["paths"].items():
        for method, route in methods.items():
            facts.add(f"{name} routes", f"{method.upper()}:{path}")
            subject = f"{name} {method.upper()} {path} takes"
            for each in route.get("parameters", ()):
                facts.add(subject, f"{each['in']}:{each['name']}")
            for content in route.get("requestBody", {}).get("content", {}).values():
                facts.add_schema(subject, content["schema"], document, is_input=True)


def _rpc(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def _add_socket(facts, name, url, start, action, over_http):
    frames = {"reset": start, "step": action, "state": None, "mcp": _rpc("ping"), "wrong": None}
    with connect(url.replace("http", "ws", 1) + "/ws", proxy=None) as socket:
        for kind, data in frames.items():
            socket.send(json.dumps({"type": kind, "data": data}))
            reply = json.loads(socket.recv(timeout=60))
            facts.add(f"{name} ws {kind}", f"type={reply['type']}", *reply["data"])
            if reply["data"] == over_http.get(kind):
                facts.add(f"{name} ws {kind}", "same-as-http")
        socket.send(json.dumps({"type": "close"}))
        facts.add(f"{name} ws close", f"further-frames={len(list(socket))}")


def _add_mcp(facts, name, client, start, over_http):
    greeting = client.post("mcp", json=_rpc("initialize", protocolVersion="2025-06-18"))
    _add_reply(facts, f"{name} mcp initialize", greeting)
    session = {"Mcp-Session-Id": greeting.headers["Mcp-Session-Id"]}

    def result(method, **params):
        return client.post("mcp", json=_rpc(method, **params), headers=session).json()["result"]

    for tool in result("tools/list")["tools"]:
        facts.add(f"{name} mcp tool {tool['name']}", *tool)
        facts.add(f"{name} mcp tool {tool['name']}", *tool["inputSchema"].get("properties", ()))
    called = result("tools/call", name="reset", arguments=start)
    facts.add(f"{name} mcp tools/call", *called)
    if called["structuredContent"] == over_http["reset"]:
        facts.add(f"{name} mcp tools/call", "same-as-http")
    created = result("openenv/session/create")
    facts.add_keys(f"{name} mcp session/create", created)
    facts.add_keys(f"{name} mcp session/close", result("openenv/session/close", **created))
    _add_reply(facts, f"{name} DELETE /mcp", client.delete("mcp", headers=session))


def _add_environment(facts, name, url, client):
    def call(method, path, body=None, *, note="", keys=True, **more):
        reply = client.request(method, path, json=body, **more)
        return _add_reply(facts, f"{name} {method} /{path}{note}", reply, keys=keys)

    document = call("GET", "openapi.json", keys=False).json()
    _add_openapi(facts, name, document)
    for path in ("", "health", "metadata", "docs", "metrics", "baseline"):
        call("GET", path)
    facts.add(f"{name} GET /schema", *call("GET", "schema", keys=False).json())
    legend = call("GET", "legend").json()
    facts.add(f"{name} policies", *legend["policies"])
    tasks = call("GET", "tasks").json()["tasks"]
    facts.add(f"{name} tasks", *(f"{task['name']}:{task['pass_mark']}" for task in tasks))

    start = {"task": tasks[0]["name"], "seed": 42}
    call("POST", "baseline", start | {"policy": "random", "episodes": 2})
    frames = call("POST", "rollout", start | {"policy": "heuristic"}).json()["frames"]
    actions = [frame["action"] for frame in frames[1:]]
    start["episode_id"] = "promised"
    session = {"X-Session-Id": call("POST", "sessions").json()["session_id"]}
    call("GET", "state", note=" too soon", headers=session)
    call("POST", "reset", {"seed": "x"}, note=" refused", headers=session)
    over_http = {
        "reset": call("POST", "reset", start, headers=session).json(),
        "step": call("POST", "step", {"action": actions[0]}, headers=session).json(),
        "state": call("GET", "state", headers=session).json(),
    }
    call("GET", "render", headers=session)
    for method, path, body in (
        ("GET", "panel", None),
        ("POST", "advice", {"policy": "heuristic"}),
        ("POST", "what-if", {"action": actions[0]}),
    ):
        if f"/{path}" in document["paths"]:
            call(method, path, body, headers=session)
    for action in actions[1:]:
        call("POST", "step", {"action": action}, headers=session)
    call("POST", "grader", headers=session)
    if "/diagnose" in document["paths"]:
        call("POST", "diagnose", {"root_causes": ["database"]}, headers=session)
    call("DELETE", "sessions", headers=session)
    call("GET", "state", note=" too late", headers=session)
    _add_socket(facts, name, url, start, actions[0], over_http)
    _add_mcp(facts, name, client, start, over_http)


def _add_root(facts, client):
    """What only the root serves."""
    for path in ("console", "console/"):
        _add_reply(facts, f"GET /{path}", client.get(path, follow_redirects=True))
    browsing = client.get("", headers={"Accept": "text/html"}, follow_redirects=True)
    facts.add("GET / from a browser", browsing.url.path)
    _add_metrics(facts, "GET /metrics", client.get("metrics").text)


def _client(url):
    return httpx2.Client(base_url=url, timeout=180, trust_env=False)


def server_facts(environments):
    facts = Facts()
    with listening("serve") as (url, _):
        for name, base in {"root": "", **{env: f"/envs/{env}" for env in environments}}.items():
            with _client(url + base) as client:
                _add_environment(facts, name, url + base, client)
        with _client(url) as client:
            _add_root(facts, client)
    return facts


def sidecar_facts(out):
    """Has a sidecar append its advice on the stored telemetry to `out`, and asks its port."""
    facts, given = Facts(), TELEMETRY.read_bytes()
    with (
        listening("shadow", "-", *SHADOW, "--out", out, given=given) as (url, process),
        _client(url) as client,
    ):
        readings = len(given.splitlines()) - 1
        wait_for(lambda: client.get("health").json().get("advised") == readings, process)
        for path in ("health", "advice", "metrics"):
            reply = _add_reply(facts, f"GET /{path}", client.get(path))
        _add_metrics(facts, "GET /metrics", reply.text)
        process.stdin.close()
        assert process.wait(60) == 0
    return facts
