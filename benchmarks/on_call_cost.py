"""What an episode of on call costs in CartPole's steps, and what 256 cost a server in memory."""

import json
import subprocess
import sys
import time
from itertools import count
from pathlib import Path
from tempfile import NamedTemporaryFile

import httpx2
from stepping import CARTPOLE, single_stepper
from timing import compare

from aepo.adapters.environments.on_call.registration import ON_CALL
from aepo.application.research.evaluation.evaluate import DEFAULT_FIRST_SEED
from aepo.entrypoints.wiring import CoreContainer

EPISODES_A_ROUND, CARTPOLE_STEPS, SESSIONS = 3, 2000, 256


def _episodes(name: str) -> tuple[float, float]:
    """Every episode has a new seed, so only the compiled code and parsed queries are warm."""
    session, task, seeds = (
        CoreContainer().session(ON_CALL),
        ON_CALL.task(name),
        count(DEFAULT_FIRST_SEED),
    )

    def play() -> None:
        for _ in range(EPISODES_A_ROUND):
            rule, episode = ON_CALL.heuristic(task), session.reset(task, next(seeds))
            while not episode.done:
                episode = session.step(rule(episode.now.observation))

    seconds, _, ratio = compare(play, single_stepper(CARTPOLE, CARTPOLE_STEPS), time.process_time)
    return seconds / EPISODES_A_ROUND, CARTPOLE_STEPS / ratio / EPISODES_A_ROUND


def _fill(client: httpx2.Client) -> None:
    """Each episode is on the largest task, and near its end, when it holds the most."""
    calls = [("query", {"promql": "kafka_consumergroup_lag"}), ("wait", {"minutes": 28})]
    for seed in range(SESSIONS):
        headers = {"X-Session-Id": client.post("/sessions").json()["session_id"]}
        client.post("/reset", json={"task": "hard", "seed": seed}, headers=headers)
        for name, arguments in calls:
            action = {"action": {"tool_name": name, "arguments": arguments}}
            assert not client.post("/step", json=action, headers=headers).json()["done"]


def _server_megabytes() -> float:
    with NamedTemporaryFile("w") as log:
        command = [sys.executable, "-m", "aepo", "serve", "--port", "0"]
        server = subprocess.Popen(command, stderr=log)
        try:
            while not (
                lines := [it for it in Path(log.name).read_text().splitlines() if "listening" in it]
            ):
                assert server.poll() is None
                time.sleep(0.1)
            url = f"{json.loads(lines[0])['url']}/envs/{ON_CALL.name}"
            with httpx2.Client(base_url=url, trust_env=False, timeout=300) as client:
                _fill(client)
            status = Path(f"/proc/{server.pid}/status").read_text()
            return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
        finally:
            server.terminate()
            server.wait()


def cost() -> None:
    print(
        "| Task | ms for a reset and the investigator's episode | CartPole steps |\n|---|---|---|"
    )
    for task in ON_CALL.tasks:
        seconds, steps = _episodes(task.name)
        print(f"| {task.name} | {1000 * seconds:.0f} | {steps:,.0f} |", flush=True)
    print(f"\nA server's peak memory with {SESSIONS} episodes: {_server_megabytes():,.0f} MB")
