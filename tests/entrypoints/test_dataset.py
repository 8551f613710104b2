"""`aepo dataset`: what it writes replays in the environment that a trainer would use."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

import aepo

STORED = Path(__file__).parents[1] / "stored" / "dataset-v1.jsonl"
SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def rows_of(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def assert_replays_in_trl(row):
    env, (opening, *rest) = aepo.TrlEnv(row["env"]), row["messages"]
    opened = env.reset(**row)
    results = [each["content"] for each in rest[1::2]]
    calls = [each["tool_calls"][0]["function"] for each in rest[::2]]
    replies = [getattr(env, call["name"])(**call["arguments"]) for call in calls]
    assert env.get_reward() == pytest.approx(row["score"])
    return opening["content"].endswith(opened) and replies[:-1] == results


@pytest.mark.parametrize(
    "env", ["rail", "ledger", "forensics", pytest.param("on-call", marks=pytest.mark.slow)]
)
def test_a_transcript_is_what_trl_would_show(aepo_cli, env):
    report = aepo_cli("dataset", "--env", env, "--episodes", 1, "--out", "d.jsonl", "--json").json
    rows = rows_of("d.jsonl")
    assert [row["task"] for row in rows] == report["tasks"]
    assert "unseen" not in report["tasks"]
    assert all(row["seed"] == 2**52 and assert_replays_in_trl(row) for row in rows)
    assert rows[0].keys() >= rows_of(STORED)[0].keys()


def test_the_stored_dataset_still_earns_its_score():
    (row,) = rows_of(STORED)
    assert_replays_in_trl(row)
    assert row["version"] == 1


def test_nothing_is_replaced_and_a_failure_leaves_nothing(aepo_cli):
    Path("mine.jsonl").write_text("mine")
    assert "never replaced" in aepo_cli("dataset", "--out", "mine.jsonl").err
    run = aepo_cli("dataset", "--episodes", 1, "--min-score", 1, "--out", "d.jsonl")
    assert (run.code, [each.name for each in Path().iterdir()]) == (1, ["mine.jsonl"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("env", "task", "policy"), [("rail", "hard", "heuristic"), ("triage", "medium", "pretrained")]
)
def test_minari_loads_it_and_its_environment_replays_it(aepo_cli, monkeypatch, env, task, policy):
    import minari

    chosen = ["--env", env, "--task", task, "--policy", policy, "--episodes", 2]
    assert aepo_cli("dataset", *chosen, "--format", "minari", "--out", "mine-v0").code == 0
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(Path.cwd()))
    dataset = minari.load_dataset("mine-v0")
    recovered, episode = dataset.recover_environment(), dataset[1]
    seen = [recovered.reset(seed=2**52 + 1)[0]]
    steps = [recovered.step(action) for action in episode.actions]
    assert np.array_equal(seen + [each[0] for each in steps], episode.observations)
    assert [each[1] for each in steps] == list(episode.rewards)
    assert dataset.total_episodes == 2


@pytest.mark.release
def test_trl_fine_tunes_on_a_dataset_and_then_runs_grpo(aepo_cli):
    import torch
    from datasets import Dataset, load_dataset
    from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
    from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer
    from trl.chat_template_utils import qwen3_chat_template

    assert aepo_cli("dataset", "--env", "on-call", "--episodes", 2, "--out", "d.jsonl").code == 0
    transcripts = load_dataset("json", data_files="d.jsonl", split="train", cache_dir="cache")
    assert transcripts[0]["messages"] == rows_of("d.jsonl")[0]["messages"]

    # SmolLM2's tokenizer and design, at a size that two cores can train, and a template with tools.
    tokenizer = AutoTokenizer.from_pretrained(SMALL_MODEL)
    tokenizer.chat_template = qwen3_chat_template
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "head_dim": 16}
    heads = {"num_attention_heads": 2, "num_key_value_heads": 1}
    torch.manual_seed(0)
    config = AutoConfig.from_pretrained(SMALL_MODEL, **sizes, **heads)
    model = AutoModelForCausalLM.from_config(config, dtype=torch.float32)
    common = {"use_cpu": True, "bf16": False, "logging_steps": 1, "save_strategy": "no"}
    settings = SFTConfig(
        "sft",
        max_steps=4,
        per_device_train_batch_size=1,
        max_length=3000,
        learning_rate=0.02,
        **common,
    )
    sft = SFTTrainer(model, settings, train_dataset=transcripts, processing_class=tokenizer)
    assert "<tool_call>\n{" in tokenizer.decode(sft.train_dataset[0]["input_ids"])
    sft.train()
    losses = [each["loss"] for each in sft.state.log_history if "loss" in each]
    assert losses[-1] < losses[0]

    prompt = [{"role": "user", "content": "Play this episode to its end."}]
    rows = Dataset.from_list([{"prompt": prompt, "task": "easy", "seed": n} for n in range(2)])
    sampling = {"num_generations": 2, "per_device_train_batch_size": 2, "max_completion_length": 16}
    grpo = GRPOTrainer(
        model=model,
        processing_class=tokenizer,
        train_dataset=rows,
        environment_factory=lambda: aepo.TrlEnv("on-call"),
        args=GRPOConfig("grpo", max_steps=2, **sampling, **common),
    )
    assert {tool.__name__ for tool in grpo.tools} >= {"query", "logs", "act", "resolve"}
    grpo.train()
    rewards = [each["reward"] for each in grpo.state.log_history if "reward" in each]
    assert len(rewards) == 2
    assert all(math.isfinite(each) and 0 <= each <= 1 for each in rewards)
