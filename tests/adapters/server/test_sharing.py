"""How the event loop and the interpreter are shared between light and heavy work."""

import asyncio
import threading
import time

import pytest
from starlette.testclient import TestClient

from aepo.adapters.server import paces, turns
from aepo.adapters.server.fair_executor import CapacityLimit, FairExecutor
from aepo.adapters.server.turnstile import PlayersFirst, Turnstile
from aepo.entrypoints.server.container import ServerContainer


def test_work_is_quick_only_once_seen_to_be_and_for_as_long_as_it_stays_so(monkeypatch):
    clock = iter([0, 0.001, 0, 0.1])
    monkeypatch.setattr(time, "thread_time", lambda: next(clock))
    known = paces.Paces()
    verdicts = [known.is_quick("step")]
    for _ in range(2):
        assert known.timed("step", lambda: "reply") == "reply"
        verdicts.append(known.is_quick("step"))
    assert verdicts == [False, True, False]


def test_a_desks_quick_steps_move_onto_the_event_loop(monkeypatch):
    monkeypatch.setattr(paces, "_QUICK_SECONDS", 60)
    timed, on_a_thread = paces.Paces.timed, []

    def noting(*arguments):
        on_a_thread.append(threading.current_thread().name.startswith("ThreadPoolExecutor"))
        return timed(*arguments)

    monkeypatch.setattr(paces.Paces, "timed", noting)
    with TestClient(ServerContainer().app()) as client:
        client.post("/envs/ledger/reset")
        for _ in range(2):
            client.post("/envs/ledger/step", json={"action": {"operation": "skip"}})
    assert on_a_thread == [True, True, False]


def test_heavy_work_gets_its_turn_on_a_loop_that_is_never_idle():
    async def scene():
        job = asyncio.ensure_future(
            FairExecutor(1, CapacityLimit(9, ""), turns.Turns()).run(lambda: "done")
        )
        async with asyncio.timeout(30):
            while not job.done():
                time.sleep(0.002)
                await asyncio.sleep(0)
        return job.result()

    assert asyncio.run(scene()) == "done"


def test_a_step_overtakes_a_crowd_that_came_before_it():
    served = []

    async def app(scope, _receive, _send):
        served.append(scope["path"])

    async def scene():
        door = PlayersFirst(app, Turnstile())
        paths = ["/backtest/files"] * 50 + ["/envs/ledger/step"]
        await asyncio.gather(*(door({"type": "http", "path": path}, None, None) for path in paths))

    asyncio.run(scene())
    assert served == ["/envs/ledger/step"] + ["/backtest/files"] * 50


@pytest.mark.parametrize("stop_first", [True, False])
def test_a_server_that_stops_does_not_wait_for_a_stalled_body(stop_first):
    container, sent = ServerContainer(), []

    async def receive():
        if not stop_first:
            container.service().stop(0.01)
        await asyncio.sleep(60)

    async def send(message):
        sent.append(message.get("status"))

    async def scene():
        if stop_first:
            container.service().stop(0.01)
        scope = {"type": "http", "method": "POST", "path": "/reset", "query_string": b""}
        await container.app()(scope | {"headers": []}, receive, send)

    asyncio.run(scene())
    assert sent[0] == 503
