"""GRPO on the rail: `python examples/train_with_trl.py [MODEL]`, after `pip install trl`."""

import sys

from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

import aepo


def build_trainer(model, **settings):
    # Rollouts of one row share its seed, so GRPO compares them on the same traffic.
    rows = [
        {
            "prompt": [{"role": "user", "content": "Play this episode to its end."}],
            "task": "easy",
            "seed": number,
        }
        for number in range(256)
    ]
    return GRPOTrainer(
        model=model,
        train_dataset=Dataset.from_list(rows),
        environment_factory=aepo.TrlEnv,
        args=GRPOConfig(**{"output_dir": "grpo", "max_completion_length": 16384, **settings}),
    )


if __name__ == "__main__":
    model = sys.argv[1] if len(sys.argv) > 1 else "Qwen/Qwen3-0.6B"
    build_trainer(model, chat_template_kwargs={"enable_thinking": False}).train()
