"""CPU time until the greedy policy scores 0.70 on hard: our PPO against Stable-Baselines3's.

Both train on `hard` alone, with their defaults, on one thread. Both stop at the first check that
averages 0.70 over 32 fresh episodes. Our checks count as training time, and theirs don't.
"""

import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import gymnasium
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecMonitor
from threadpoolctl import threadpool_limits

import aepo
from aepo.application.research.training.sweep import TrainingRun
from aepo.entrypoints.cli.training_run import carry_out

TARGET = 0.70
SEEDS = (1, 2, 3)
PATIENCE_SECONDS = 60


class ReachedError(Exception):
    pass


class StopAtTarget:
    def advanced(self, share_done: float, point: Any) -> None:
        if point.score >= TARGET:
            raise ReachedError(point.steps)


def ours(seed: int) -> tuple[float, int]:
    started = time.process_time()
    try:
        with TemporaryDirectory() as scratch:
            carry_out(
                TrainingRun("rail", "hard", {}, "ppo", {}, seed, 1), Path(scratch), StopAtTarget()
            )
    except ReachedError as reached:
        return time.process_time() - started, reached.args[0]
    raise SystemExit(f"our PPO never reached {TARGET} on seed {seed}")


def theirs(seed: int) -> tuple[float, int]:
    model = PPO("MlpPolicy", gymnasium.make("aepo/Rail-v0", task="hard"), seed=seed, device="cpu")
    judge = VecMonitor(aepo.make_sb3_vec_env("aepo/Rail-v0", num_envs=32, task="hard"))
    judge.seed(seed)
    seconds = score = 0.0
    while score < TARGET and seconds < PATIENCE_SECONDS:
        started = time.process_time()
        model.learn(model.n_steps, reset_num_timesteps=False)
        seconds += time.process_time() - started
        score = evaluate_policy(model, judge, 32)[0] / 100
    return seconds, model.num_timesteps


def learning() -> None:
    threadpool_limits(1, "blas")
    torch.set_num_threads(1)
    ours(0)  # Neither side is charged for importing or compiling.
    print("| Seed | Ours | Stable-Baselines3 | Times sooner |\n|---|---|---|---|")
    ratios = []
    for seed in SEEDS:
        (mine, my_steps), (other, other_steps) = ours(seed), theirs(seed)
        ratios.append(other / mine)
        over = "over " * (other >= PATIENCE_SECONDS)
        print(
            f"| {seed} | {mine:.1f} s, {my_steps:,} steps"
            f" | {over}{other:.0f} s, {other_steps:,} steps | {over}{ratios[-1]:.0f} |",
            flush=True,
        )
    print(f"\nMedian: {median(ratios):.0f} times sooner.")
