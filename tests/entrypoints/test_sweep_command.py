import os
import sys
from pathlib import Path

import pytest
from real_ray import printed_on_ray

from aepo.adapters.workers.local_workers import LocalWorkers

SWEEP = ["sweep", "--task", "easy", "--episodes", "20", "--seeds", "1", "2", "--json"]
SWEEP += ["--agent", "ppo", "--set", "rounds=2", "batch=1600", "rate=0.01,0.001"]


def test_a_worker_that_dies_takes_no_other_with_it():
    outcomes = dict(LocalWorkers(sys.exit, 2).carry_out([3, 4, 5]))
    assert outcomes == {code: f"its process died with exit code {code}" for code in (3, 4, 5)}


def test_a_bad_setting_stops_the_sweep_before_it_starts(aepo_cli):
    code, _, err = aepo_cli("sweep", "--set", "rounds=5,many")
    assert (code, os.listdir()) == (2, [])  # noqa: PTH208
    assert "rounds must be a whole number, not 'many'" in err


@pytest.mark.slow
def test_a_failed_run_is_reported(aepo_cli):
    code, out, _ = aepo_cli("sweep", "--agent", "ppo", "--device", "abacus", "--seeds", 1)
    assert code == 1
    assert "Failed: defaults, seed 1: InvalidInputError: cannot use device" in out


@pytest.mark.release
def test_local_processes_and_ray_give_the_same_scores(aepo_cli, tmp_path):
    local = aepo_cli(*SWEEP).json
    again = aepo_cli(*SWEEP)
    assert again.json == local
    assert "4 runs, of which 4 finished earlier" in again.err
    assert Path("sweep/sweep.png").read_bytes().startswith(b"\x89PNG")
    assert aepo_cli("evaluate", "--policy", local["results"][0]["runs"][0]["policy"]).code == 0

    (tmp_path / "other").mkdir()
    assert printed_on_ray(tmp_path / "other", *SWEEP, "--ray-address", "local") == local
