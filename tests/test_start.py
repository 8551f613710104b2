"""The README's command, with pip stood in for. CI runs the real thing."""

import importlib.util
from pathlib import Path

import pytest


@pytest.fixture
def start(tmp_path, monkeypatch):
    spec = importlib.util.spec_from_file_location("start", Path(__file__).parents[1] / "start.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.VENV, module.calls, module.index_is_up = tmp_path, [], True

    def run_python(*arguments):
        module.calls.append(arguments)
        return int("--index-url" in arguments and not module.index_is_up)

    module.run_python, module.PYTHON = run_python, tmp_path
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setattr("shutil.which", lambda _: None)
    return module


@pytest.mark.parametrize("index_is_up", [True, False])
def test_linux_without_a_gpu_tries_the_small_torch_and_installs_once(start, index_is_up):
    start.index_is_up = index_is_up
    assert (start.main(), start.main("serve", "--port", "0")) == (0, 0)
    small_torch, product, *commands = start.calls
    assert small_torch[-2:] == (start.CPU_TORCH_INDEX, "torch")
    assert product[-2:] == ("--editable", f"{start.ROOT}[train]")
    assert commands == [("-m", "aepo", "train"), ("-m", "aepo", "serve", "--port", "0")]


@pytest.mark.parametrize(
    ("name", "value"), [("sys.platform", "darwin"), ("shutil.which", lambda name: name)]
)
def test_a_mac_or_a_gpu_gets_pips_own_torch(start, monkeypatch, name, value):
    monkeypatch.setattr(name, value)
    start.main("setup", "train")
    assert [call[-1] for call in start.calls] == [f"{start.ROOT}[train]"]


def installs(start):
    return [call[-1].removeprefix(str(start.ROOT)) for call in start.calls if "pip" in call]


def test_each_command_adds_only_what_the_earlier_ones_left_out(start):
    start.main("backtest", "example")
    start.main("train", "--help")
    start.main("setup", "lint")
    assert installs(start) == ["", "[lint]"]
    start.main("train")
    start.main("train", "--tensorboard=runs")
    start.main("sweep", "--ray-address", "local")
    start.main("serve")
    assert installs(start)[2:] == ["torch", "[train]", "[tensorboard]", "[ray]"]


def test_an_install_that_failed_is_tried_again(start):
    working, start.run_python = start.run_python, lambda *_: 1
    with pytest.raises(SystemExit, match="could not install"):
        start.main("serve")
    start.run_python = working
    start.main("serve")
    assert installs(start) == [""]
