"""Light players' latency and the server's memory, while 100 clients send the heaviest legal
requests. It starts its own server on loopback, needs Linux, and takes under a minute."""

import asyncio
import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from itertools import cycle, islice
from multiprocessing import Pool
from pathlib import Path
from typing import Any

import numpy as np
from websockets.asyncio.client import connect

CLIENTS = 100
CALM_SECONDS, LOADED_SECONDS = 3.0, 35.0
LIGHT_INTERVAL_SECONDS = 0.1
MOST_P99_MS, MOST_MEGABYTES = 250, 500

FORENSICS = {"options": {"num_entities": 5000, "max_steps": 1000}}
LEDGER = {"options": {"num_transactions": 10_000, "error_probability": 1.0}}
PHASE = {"kind": "normal", "name": "a phase of the longest day", "steps": 10}
SCENARIO = {"options": {"scenario": {"name": "long", "phases": [PHASE] * 1000}}}
DECISIONS = "risk_decision crypto_verify infra_routing db_retry_policy settlement_policy"
ACTION = dict.fromkeys([*DECISIONS.split(), "app_priority"], 0) | {"risk_decision": 1}
ROWS = (b"%d,%d,%d,6\n" % (1.7e9 + 15 * n, n % 5000, 900 * n) for n in range(100_000))
RECORDING = gzip.compress(b"time,lag,end_offset,members\n" + b"".join(ROWS), 1)


class Http:
    """So bare that the clients take little of the machine from the server."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.reader, self.writer, self.session = reader, writer, ""

    @classmethod
    async def open(cls, port: int) -> "Http":
        http = cls(*await asyncio.open_connection("127.0.0.1", port))
        _, reply = await http.post("/sessions", {})
        http.session = f"X-Session-Id: {json.loads(reply)['session_id']}\r\n"
        return http

    async def post(self, path: str, body: Any, missing: int = 0) -> tuple[int, bytes]:
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\n{self.session}"
        self.writer.write(f"{head}Content-Length: {len(content)}\r\n\r\n".encode())
        for at in range(0, len(content) - missing, 2**18):
            self.writer.write(content[at : min(at + 2**18, len(content) - missing)])
            await self.writer.drain()
        reply = (await self.reader.readuntil(b"\r\n\r\n")).lower()
        status, length = int(reply.split()[1]), reply.partition(b"content-length:")[2].split()
        if length:
            return status, await self.reader.readexactly(int(length[0]))
        chunks = []
        while size := int(await self.reader.readline(), 16):
            chunks.append((await self.reader.readexactly(size + 2))[:-2])
        await self.reader.readline()
        return status, b"".join(chunks)


Client = Callable[[int, Callable[[object], None]], Awaitable[None]]


def posting(path: str, body: Any, after_reset: bool = False) -> Client:
    async def client(port: int, note: Callable[[object], None]) -> None:
        http = await Http.open(port)
        if after_reset:
            await http.post("/reset", {})
        while True:
            note((await http.post(path, body))[0])

    return client


async def stalling(port: int, note: Callable[[object], None]) -> None:
    while True:
        http = await Http.open(port)
        note((await http.post("/backtest/files", bytes(8_000_000), missing=1))[0])
        http.writer.close()


async def reading_an_export(port: int, note: Callable[[object], None]) -> None:
    http = await Http.open(port)
    while True:
        status, reply = await http.post("/backtest/files", RECORDING)
        if kept := json.loads(reply.splitlines()[-1]).get("result"):
            files = [{"name": "export.csv", **kept}]
            status, reply = await http.post("/backtest/pipeline/read", {"files": files})
        note(status if reply.splitlines()[-1].startswith(b'{"result"') else "refused")


async def resetting_by_socket(port: int, note: Callable[[object], None]) -> None:
    url = f"ws://127.0.0.1:{port}/envs/forensics/ws"
    async with connect(url, proxy=None, ping_interval=None, close_timeout=0) as link:
        while True:
            await link.send(json.dumps({"type": "reset", "data": FORENSICS}))
            note(json.loads(await link.recv())["data"].get("code", 200))


RESET_TOOL = {"name": "reset", "arguments": LEDGER}
CALL = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": RESET_TOOL}


async def resetting_by_mcp(port: int, note: Callable[[object], None]) -> None:
    http = await Http.open(port)
    while True:
        _, reply = await http.post("/envs/ledger/mcp", CALL)
        note("isError" if json.loads(reply)["result"]["isError"] else 200)


HEAVY: dict[str, Client] = {
    "5,000 entities": posting("/envs/forensics/reset", FORENSICS),
    "10,000 transactions": posting("/envs/ledger/reset", LEDGER),
    "5,000 entities, by socket": resetting_by_socket,
    "10,000 transactions, by MCP": resetting_by_mcp,
    "1,000 phases": posting("/reset", SCENARIO),
    "usual forensics resets": posting("/envs/forensics/reset", {}),
    "what-ifs": posting("/what-if", {"action": ACTION}, after_reset=True),
    "exports of 100,000 rows": reading_an_export,
    "8 MB uploads that stall": stalling,
    "baselines of 200 episodes": posting("/envs/forensics/baseline", {"episodes": 200}),
    "rollouts": posting("/envs/forensics/rollout", {}),
}


def load(port: int) -> dict[str, Counter[object]]:
    replies: dict[str, Counter[object]] = {kind: Counter() for kind in HEAVY}

    async def client(kind: str) -> None:
        await HEAVY[kind](port, lambda reply: replies[kind].update([reply]))

    async def crowd() -> None:
        clients = [asyncio.create_task(client(kind)) for kind in islice(cycle(HEAVY), CLIENTS)]
        failed, _ = await asyncio.wait(clients, timeout=LOADED_SECONDS)
        for each in failed:
            each.result()

    asyncio.run(crowd())
    return replies


async def play(port: int, env: str, action: Any, seconds: float) -> list[float]:
    """Milliseconds from when each request was due, so that a stall counts for all it delays."""
    http, done, waits, started = await Http.open(port), True, [], time.perf_counter()
    for due in started + np.arange(0, seconds, LIGHT_INTERVAL_SECONDS):
        await asyncio.sleep(due - time.perf_counter())
        path, body = ("reset", {}) if done else ("step", {"action": action})
        status, reply = await http.post(f"/envs/{env}/{path}", body)
        if status != 200:
            sys.exit(f"a light player was refused: {reply.decode()}")
        done = json.loads(reply)["done"]
        waits.append(1000 * (time.perf_counter() - due))
    return waits


async def light_players(port: int, seconds: float) -> dict[str, list[float]]:
    """They have this process to themselves: the crowd is in another."""
    actions = {"rail": ACTION, "ledger": {"operation": "skip"}}
    players = (play(port, env, action, seconds) for env, action in actions.items())
    async with asyncio.timeout(seconds + 10):
        return dict(zip(actions, await asyncio.gather(*players), strict=True))


def peak_megabytes(pid: int) -> list[float]:
    """Of a process and each of its descendants, though their peaks may not have come together."""
    status = Path(f"/proc/{pid}/status").read_text()
    peaks = [int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6]
    for other in Path("/proc").glob("[0-9]*"):
        try:
            is_child = f"\nPPid:\t{pid}\n" in (other / "status").read_text()
        except OSError:
            continue
        if is_child:
            peaks += peak_megabytes(int(other.name))
    return peaks


def main() -> int:
    command = [sys.executable, "-m", "aepo", "serve", "--port", "0"]
    variables = {name: value for name, value in os.environ.items() if name != "AEPO_TOKEN"}
    load_before = os.getloadavg()[0]
    with tempfile.NamedTemporaryFile() as log, Pool(1) as crowd:
        server = subprocess.Popen(command, stderr=log, env=variables)
        try:
            while not (lines := Path(log.name).read_text().splitlines()):
                time.sleep(0.05)
            port = int(json.loads(lines[0])["url"].rpartition(":")[2])
            calm = asyncio.run(light_players(port, CALM_SECONDS))
            loading = crowd.apply_async(load, [port])
            loaded = asyncio.run(light_players(port, LOADED_SECONDS))
            peaks = peak_megabytes(server.pid)
            replies = loading.get(10)
            signalled = time.perf_counter()
            server.terminate()
            code, stopping = server.wait(10), time.perf_counter() - signalled
        finally:
            server.kill()
    print("| Light player, ms | Calm median | Median | p99 | Longest |\n|---|---|---|---|---|")
    for env, waits in loaded.items():
        figures = np.median(calm[env]), *np.percentile(waits, [50, 99, 100])
        print(f"| {env} |", " | ".join(f"{figure:,.0f}" for figure in figures), "|")
    parts = " + ".join(f"{peak:.0f}" for peak in peaks)
    print(f"\nPeak memory of the server's processes: {parts} = {sum(peaks):.0f} MB.")
    print(f"SIGTERM: exit {code} after {stopping:.1f} s.")
    print(f"Load average: {load_before:.1f} before, {os.getloadavg()[0]:.1f} after.\n")
    for kind, counts in replies.items():
        print(f"{kind}: {dict(counts) or 'still waiting'}")
    worst = max(np.percentile(waits, 99) for waits in loaded.values())
    return int(worst >= MOST_P99_MS or sum(peaks) >= MOST_MEGABYTES)


if __name__ == "__main__":
    sys.exit(main())
