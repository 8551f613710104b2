"""A real `aepo serve` on a loopback port, and episodes played against it."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from fakes import RAIL

from aepo.adapters.schemas.briefing import instructions_for
from aepo.entrypoints.wiring import CoreContainer

ACTION = dict.fromkeys(RAIL.codec.action_model.model_fields, 0) | {
    "risk_decision": 1,
    "crypto_verify": 1,
}


class Server(NamedTuple):
    process: subprocess.Popen
    log_file: Path

    def log(self, event):
        lines = self.log_file.read_text().split("\n")[:-1]
        return [entry for entry in map(json.loads, lines) if entry["event"] == event]

    @property
    def url(self):
        return self.log("listening")[0]["url"]

    @property
    def ws(self):
        return self.url.replace("http", "ws") + "/ws"


@contextmanager
def running_server(*flags, token="", **variables):
    with tempfile.NamedTemporaryFile("a") as log:
        command = [sys.executable, "-m", "aepo", "serve", "--port", "0", *map(str, flags)]
        variables = {**os.environ, "AEPO_TOKEN": token, **variables}
        process = subprocess.Popen(command, stderr=log, env=variables)
        server = Server(process, Path(log.name))
        try:
            while not server.log("listening"):
                assert process.poll() is None, server.log_file.read_text()
                time.sleep(0.02)
            yield server
        finally:
            process.terminate()
            process.wait()


def status_of(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/status").read_text()
    return ""


def is_alive(pid):
    return "VmRSS" in status_of(pid)


def eventually(find, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def worker_of(server):
    def children():
        pids = (int(path.name) for path in Path("/proc").glob("[0-9]*"))
        return [pid for pid in pids if f"\nPPid:\t{server.process.pid}\n" in status_of(pid)]

    (pid,) = eventually(children)
    return pid


def in_process(environment, task, seed):
    """The heuristic's actions, and what a client should see after the reset and each of them."""
    session, codec = CoreContainer().session(environment), environment.codec
    episodes, actions = [session.reset(task, seed)], []
    rule = environment.heuristic(task)
    while session.running:
        actions.append(rule(session.episode.now.observation))
        episodes.append(session.step(actions[-1]))
    seen = [
        [
            codec.observation_json(episode.now.observation),
            episode.now.reward if episode.steps_taken else None,
            episode.done,
            episode.info(),
        ]
        for episode in episodes
    ]
    seen[0][3] |= {"briefing": instructions_for(environment, task)}
    return [codec.action_json(action) for action in actions], json.loads(json.dumps(seen))


def essentials(reply):
    return [reply["observation"], reply["reward"], reply["done"], reply["metadata"]]


def ask(socket, kind, data=None):
    socket.send(json.dumps({"type": kind, "data": data}))
    return json.loads(socket.recv(timeout=30))["data"]
