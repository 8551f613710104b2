import asyncio
import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress

import httpx2
import pytest
from fakes import DESKS, RAIL
from serving import ACTION, ask, essentials, in_process, running_server
from sidecar import running_sidecar
from websockets.asyncio.client import connect as connect_async
from websockets.exceptions import ConnectionClosed, ConnectionClosedOK, InvalidStatus
from websockets.sync.client import connect

pytestmark = pytest.mark.slow


async def play_over_socket(server, seed, actions, everyone):
    async with connect_async(server.ws, proxy=None, open_timeout=120) as socket:
        await everyone.wait()
        seen = []
        for kind, data in [("reset", {"task": "hard", "seed": seed})] + [
            ("step", action) for action in actions
        ]:
            await socket.send(json.dumps({"type": kind, "data": data}))
            seen.append(essentials(json.loads(await socket.recv())["data"]))
        return seen


async def play_over_http(server, seed, actions, everyone):
    async with httpx2.AsyncClient(
        base_url=server.url, trust_env=False, verify=False, timeout=120
    ) as client:
        client.headers["X-Session-Id"] = (await client.post("/sessions")).json()["session_id"]
        await everyone.wait()
        replies = [await client.post("/reset", json={"task": "hard", "seed": seed})]
        replies += [await client.post("/step", json={"action": action}) for action in actions]
        return [essentials(reply.json()) for reply in replies]


@pytest.mark.parametrize("clients", [4, pytest.param(256, marks=pytest.mark.release)])
def test_clients_at_once_get_their_seeds_episodes_and_an_audit_trail(clients, aepo_cli):
    episodes = [in_process(RAIL, RAIL.task("hard"), seed) for seed in range(clients)]

    async def crowd(play):
        everyone = asyncio.Barrier(clients)
        return await asyncio.gather(
            *(play(server, seed, actions, everyone) for seed, (actions, _) in enumerate(episodes))
        )

    with running_server("--audit", "trail.jsonl") as server:
        for play in (play_over_socket, play_over_http):
            assert asyncio.run(crowd(play)) == [seen for _, seen in episodes]
        assert len(server.log("episode ended")) == 2 * clients
    assert aepo_cli("replay", "trail.jsonl", "--json").json["episodes"] == 2 * clients


def test_sessions_at_once_get_the_cases_that_their_seeds_give_in_another_process():
    def play(environment, seed):
        task, url = environment.tasks[-1], f"{server.url}/envs/{environment.name}"
        actions, expected = in_process(environment, task, seed)
        with httpx2.Client(base_url=url, trust_env=False, verify=False, timeout=120) as client:
            client.headers["X-Session-Id"] = client.post("/sessions").json()["session_id"]
            replies = [client.post("/reset", json={"task": task.name, "seed": seed})]
            replies += [client.post("/step", json={"action": action}) for action in actions]
        assert [essentials(reply.json()) for reply in replies] == expected

    with running_server() as server, ThreadPoolExecutor(12) as pool:
        for played in [pool.submit(play, desk, seed) for desk in DESKS for seed in (1, 1, 2)]:
            played.result()


def test_the_token_covers_every_port_and_the_socket_and_a_signal_stops_it_cleanly(aepo_cli):
    bearer = {"Authorization": "Bearer s3cret"}
    with running_server("--port", 0, token="s3cret") as server, httpx2.Client(trust_env=False) as c:
        assert c.get(f"{server.url}/health").json()["status"] == "healthy"
        first, second = (entry["url"] for entry in server.log("listening"))
        assert first.startswith("http://127.0.0.1:")
        assert c.post(f"{first}/reset").status_code == 401
        assert c.get(f"{second}/envs/rail/state", headers={"Authorization": "Bearer x"}).is_error
        assert c.post(f"{second}/reset", headers=bearer).status_code == 200
        with pytest.raises(InvalidStatus, match="401"), connect(server.ws, proxy=None):
            pass
        taken = aepo_cli("serve", "--port", first.rpartition(":")[2])
        assert (taken.code, "already in use" in taken.err) == (1, True)

        with connect(server.ws, proxy=None, additional_headers=bearer) as socket:
            assert ask(socket, "reset")["reward"] is None
            server.process.send_signal(signal.SIGTERM)
            with pytest.raises(ConnectionClosed, match="1012"):
                socket.recv(timeout=30)
        assert server.process.wait(30) == 0
        assert server.log("stopped")
        assert "s3cret" not in server.log_file.read_text()
        assert '"error"' not in server.log_file.read_text()


def test_only_our_own_pages_and_the_named_ones_get_in_and_a_blank_token_is_warned_of():
    with (
        running_server("--allow-origin", "https://a.example", SPACE_HOST="me.hf.space") as server,
        httpx2.Client(base_url=server.url, trust_env=False) as client,
    ):
        origins = server.url, "https://a.example", "https://me.hf.space", "http://other.example"
        replies = [client.post("/reset", headers={"Origin": origin}) for origin in origins]
        replies.append(client.get("/state", headers={"Host": "other.example"}))
        assert [reply.status_code for reply in replies] == [200, 200, 200, 403, 403]
        with pytest.raises(InvalidStatus, match="403"):
            connect(server.ws, proxy=None, origin=origins[-1]).close()
        assert server.log("AEPO_TOKEN is set but empty, so no token is required")


def test_the_sidecars_port_keeps_other_sites_out_too(tmp_path):
    flags = "--allow-origin", "https://a.example"
    with running_sidecar(tmp_path, "-", *flags, first_input=b"time,kafka_lag\n") as sidecar:
        url = sidecar.get("metrics").url
        asked = {}, {"Origin": flags[1]}, {"Origin": "http://b.example"}, {"Host": "b.example"}
        replies = [httpx2.get(url, headers=headers, trust_env=False) for headers in asked]
    assert [reply.status_code for reply in replies] == [200, 200, 403, 403]


@pytest.mark.parametrize("reader", ["leaves", "stalls"])
def test_the_logs_reader_changes_no_reply_nor_the_exit_code(reader):
    command = [sys.executable, "-m", "aepo", "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        try:
            url = json.loads(process.stderr.readline())["url"]
            if reader == "leaves":
                process.stderr.close()
            with httpx2.Client(base_url=url, trust_env=False, timeout=20) as client:
                # More log than a pipe holds.
                wrong = {"task": "x" * 3000}
                assert {client.post("/reset", json=wrong).status_code for _ in range(40)} == {422}
                scenario = {"name": "short", "phases": [{"kind": "normal", "steps": 1}]}
                client.post("/reset", json={"options": {"scenario": scenario}})
                assert client.post("/step", json={"action": ACTION}).json()["done"]
            process.terminate()
            assert process.wait(30) == 0
        finally:
            process.kill()


def test_a_signal_answers_long_work_with_503_and_does_not_wait_for_it():
    def ask_much():
        url, body = f"{server.url}/envs/forensics/baseline", {"episodes": 200}
        return httpx2.post(url, json=body, trust_env=False, timeout=60).status_code

    with running_server() as server, ThreadPoolExecutor(9) as pool:
        asked = [pool.submit(ask_much) for _ in range(9)]
        assert next(as_completed(asked)).result() == 429
        server.process.terminate()
        assert sorted(each.result() for each in asked) == [429] + [503] * 8
        assert server.process.wait(30) == 0
        assert '"error"' not in server.log_file.read_text()


def test_an_idle_socket_is_told_and_closed_and_its_place_is_freed():
    with running_server("--idle-timeout", 0.3, "--max-sessions", 1) as server:
        for _ in range(2):
            with connect(server.ws, proxy=None) as socket:
                assert "expired" in json.loads(socket.recv(timeout=30))["data"]["message"]
                with pytest.raises(ConnectionClosed, match="1001"):
                    socket.recv(timeout=30)


@pytest.mark.parametrize(
    "flag", ["--port=65536", "--idle-timeout=nan", "--max-sessions=0", "--allow-origin=a.org"]
)
def test_a_wrong_flag_is_named(aepo_cli, flag):
    run = aepo_cli("serve", flag)
    assert (run.code, flag.partition("=")[0] in run.err) == (2, True)


@pytest.mark.release
def test_ten_thousand_abandoned_sessions_leave_nothing_behind():
    def metric(name):
        lines = client.get("/metrics").text.splitlines()
        return next(float(line.split()[1]) for line in lines if line.startswith(f"{name} "))

    def abandon(sessions):
        while sessions:
            if (opened := client.post("/sessions")).is_success:
                mine = {"X-Session-Id": opened.json()["session_id"]}
                client.post("/reset", headers=mine)
                # On a busy machine the socket can expire before its first message.
                with connect(server.ws, proxy=None) as socket, suppress(ConnectionClosedOK):
                    socket.send(json.dumps({"type": "reset"}))
                    socket.send(json.dumps({"type": "step", "data": ACTION}))
                sessions -= 2
        return metric("process_resident_memory_bytes")

    with (
        running_server("--idle-timeout", 0.2, "--max-sessions", 64) as server,
        httpx2.Client(base_url=server.url, trust_env=False) as client,
    ):
        warm = abandon(1000)
        # Kept, they would come to about 600 MB.
        assert abandon(10_000) < warm + 10e6
        assert metric("aepo_sessions_expired_total") > 5000
        assert '"error"' not in server.log_file.read_text()
