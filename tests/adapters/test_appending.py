import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from serving import ACTION
from starlette.testclient import TestClient

from aepo.adapters.storage.advice_file import appending_to
from aepo.entrypoints.server.container import ServerContainer

resource = pytest.importorskip("resource")

TRAIL = Path("trail.jsonl")
EVALUATE = ["evaluate", "--policy", "heuristic", "--task", "easy", "--episodes", "1", "--audit"]


@contextmanager
def room_for(size):
    """As on a disk that fills: the write that crosses the limit is cut short."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def records():
    return [json.loads(line) for line in TRAIL.read_text().splitlines()]


@pytest.fixture
def client(aepo_cli):
    with TestClient(ServerContainer(audit_path=TRAIL).app()) as client:
        yield client


def test_a_run_that_fills_the_disk_says_so_in_a_line_and_leaves_a_trail_that_replays(aepo_cli):
    with room_for(20_000):
        command = [sys.executable, "-B", "-m", "aepo", *EVALUATE, TRAIL]
        run = subprocess.run(command, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (
        1,
        "aepo: cannot write to trail.jsonl: File too large\n",
    )
    assert aepo_cli("replay", TRAIL, "--json").json["steps"] == len(records()) - 1


@pytest.mark.parametrize(("cut", "lost"), [(40, 1), (1, 0)], ids=["torn", "no newline"])
def test_the_next_run_cuts_a_torn_line_and_keeps_a_whole_one(aepo_cli, cut, lost):
    aepo_cli(*EVALUATE, TRAIL)
    lines = len(records())
    TRAIL.write_bytes(TRAIL.read_bytes()[:-cut])
    aepo_cli(*EVALUATE, TRAIL)
    assert len(records()) == 2 * lines - lost
    assert aepo_cli("replay", TRAIL, "--json").json["unfinished"] == lost


def test_a_step_that_could_not_be_recorded_did_not_happen(client, aepo_cli, capsys):
    client.post("/reset", json={"seed": 1})
    for step in range(1, 101):
        # The last step's own line would fit, but not the close that goes with it.
        spare = {2: 100, 100: len(TRAIL.read_bytes().splitlines()[-1]) + 90}.get(step)
        for _ in range(3 if spare else 0):
            with room_for(TRAIL.stat().st_size + spare):
                refused = client.post("/step", json={"action": ACTION})
            assert (refused.status_code, refused.json()["code"]) == (500, "EXECUTION_ERROR")
        assert client.post("/step", json={"action": ACTION}).json()["step_count"] == step
    assert [each.get("step") for each in records()] == [None, *range(1, 101), None]
    capsys.readouterr()
    assert aepo_cli("replay", TRAIL, "--json").json["unfinished"] == 0


def test_advice_that_does_not_fit_is_not_written_in_part_or_twice(tmp_path):
    with appending_to(path := tmp_path / "advice.jsonl") as sink:
        with room_for(12), pytest.raises(OSError, match="too large"):
            sink.write([{"id": 1}, {"id": 2}])
        sink.write([{"id": 1}, {"id": 2}])
    assert path.read_text() == '{"id":1}\n{"id":2}\n'


def test_a_trail_can_go_down_a_pipe():
    out, into = os.pipe()
    with TestClient(ServerContainer(audit_path=f"/dev/fd/{into}").app()) as client:
        client.post("/reset", json={"seed": 5})
    assert json.loads(os.read(out, 9999))["seed"] == 5
    os.close(out)
    os.close(into)


@pytest.mark.parametrize("keyed", [True, False], ids=["with keys", "as 0.1.0 wrote it"])
def test_episodes_that_share_an_id_each_replay(client, aepo_cli, keyed):
    players = [{"X-Session-Id": client.post("/sessions").json()["session_id"]} for _ in range(3)]
    for player, seed in zip(players, (1, 1 if keyed else 3, 2), strict=True):
        client.post("/reset", json={"seed": seed, "episode_id": "same"}, headers=player)
    for _ in range(5):
        for routing, player in enumerate(players):
            action = ACTION | {"infra_routing": routing}
            client.post("/step", json={"action": action}, headers=player)
    assert len({each["episode_key"] for each in records()}) == 3
    if not keyed:
        lines = [{k: v for k, v in each.items() if k != "episode_key"} for each in records()]
        TRAIL.write_text("\n".join(map(json.dumps, lines)))
    found = aepo_cli("replay", TRAIL, "--json").json
    assert (found["episodes"], found["steps"], found["difference"]) == (3, 15, None)
