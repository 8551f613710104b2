"""The process that does a real server's baselines, rollouts and backtests."""

import json
import os
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import httpx2
import pytest
from screens import last_line, result_of, uploaded
from serving import eventually, is_alive, running_server, worker_of
from starlette.testclient import TestClient

from aepo.adapters import example
from aepo.adapters.server.backtest_routes import MAX_RUNNING_LONG
from aepo.entrypoints.server.container import ServerContainer

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")]
LONG_JOB = "/envs/forensics/baseline", b'{"episodes": 200}'
A_DAY = "time,lag,end_offset,members\n" + "".join(
    f"{1_700_000_000 + 60 * row},40,{3000 * row},6\n" for row in range(1441)
)


def cpu_ticks(pid):
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]))


def is_idle(pid):
    before = cpu_ticks(pid)
    time.sleep(0.5)
    return cpu_ticks(pid) == before


def test_long_jobs_hold_up_no_short_one_stop_when_hung_up_on_and_end_with_their_process():
    with (
        running_server() as server,
        httpx2.Client(base_url=server.url, trust_env=False, timeout=240) as client,
    ):
        recording = uploaded(client, {"day.csv": A_DAY.encode()})
        runbook = {"name": "keda", "text": example.RUNBOOKS[0].read_text()}
        on_site = {"recording": recording, "site": example.SITE.read_text(), "max_wait": "30s"}

        def tuning(stack, until):
            body = on_site | {"runbook": runbook}
            reply = stack.enter_context(client.stream("POST", "/backtest/pipeline/tune", json=body))
            lines = (json.loads(line) for line in reply.iter_lines() if line)
            assert any(until in line.get("doing", "") for line in lines)
            return lines

        with ExitStack() as stack:
            under_way = [tuning(stack, "Tuning") for _ in range(MAX_RUNNING_LONG)]
            under_way.append(tuning(stack, "Waiting for other work"))
            short = on_site | {"runbooks": [runbook], "first_look": True}
            assert result_of(client, "pipeline/compare", short)["runbooks"]
        process = worker_of(server)
        assert eventually(lambda: is_idle(process))
        assert result_of(client, "pipeline/read", recording)["plots"]

        with ExitStack() as stack:
            lines = tuning(stack, "Tuning")
            os.kill(process, signal.SIGKILL)
            assert "try again" in list(lines)[-1]["detail"]
        assert last_line(client, "pipeline/read", recording)["code"] == "FILE_GONE"

        with ExitStack() as stack:
            on_site["recording"] = uploaded(client, {"day.csv": A_DAY.encode()})
            lines, process = tuning(stack, "Tuning"), worker_of(server)
            server.process.terminate()
            assert "stopping" in list(lines)[-1]["detail"]
        assert server.process.wait() == 0
        assert not is_alive(process)


def post(server, path, body):
    return httpx2.post(server.url + path, content=body, trust_env=False, timeout=120)


def test_a_worker_that_dies_is_replaced_and_answers_as_the_server_itself_would():
    here = TestClient(ServerContainer().app())
    with running_server() as server, ThreadPoolExecutor(1) as pool:
        asked = pool.submit(post, server, *LONG_JOB)
        os.kill(worker_of(server), signal.SIGKILL)
        assert asked.result().status_code == 500
        assert "try again" in asked.result().json()["detail"]

        for path, body, status in (
            ("/rollout", b'{"seed": 3}', 200),
            ("/rollout", b'{"policy": "nobody"}', 422),
            ("/baseline", b'{"episodes": 2}', 200),
        ):
            reply = post(server, path, body)
            assert reply.status_code == status
            assert reply.json() == here.post(path, content=body).json()
        worker = worker_of(server)
    assert not is_alive(worker)


def test_a_busy_worker_leaves_with_a_server_that_is_killed():
    with running_server() as server, ThreadPoolExecutor(1) as pool:
        pool.submit(post, server, *LONG_JOB)
        worker = worker_of(server)
        server.process.kill()
        assert eventually(lambda: not is_alive(worker))
