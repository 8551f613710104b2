"""What a missing extra says, with its module hidden in case it is installed."""

import sys

import pytest

import aepo


@pytest.mark.parametrize(
    "command", ["train", "train --agent ppo --tensorboard runs", "sweep --seeds 2 --out sweep"]
)
def test_training_names_its_extra_before_any_work(aepo_cli, monkeypatch, tmp_path, command):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert aepo_cli(*command.split()) == (
        1,
        "",
        'aepo: training needs torch: pip install "aepo[train]"\n',
    )
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("function", "module", "extra"),
    [
        ("make_sb3_vec_env", "stable_baselines3", "sb3"),
        ("make_parallel_env", "pettingzoo", "pettingzoo"),
    ],
)
def test_python_names_the_extra_too(monkeypatch, function, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ModuleNotFoundError, match=rf'pip install "aepo\[{extra}\]"'):
        getattr(aepo, function)()
