"""Sets up .venv and runs AEPO in it, on Linux, macOS or Windows, with nothing but Python.

python start.py               trains an agent
python start.py test          runs the tests
python start.py COMMAND ...   runs `aepo COMMAND ...`, after adding any extra that it needs
python start.py setup EXTRA   only installs, with pyproject.toml's extras
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
# Most of what is installed is never imported, so compiling it all would be wasted.
PIP_INSTALL = ["-m", "pip", "install", "--quiet", "--no-compile"]
CPU_TORCH_INDEX = os.environ.get("TORCH_INDEX", "https://download.pytorch.org/whl/cpu")
EXTRAS_WITH_TORCH = {"train", "sb3", "slow", "release"}
EXTRA_OF_FLAG = {"--ray-address": "ray", "--tensorboard": "tensorboard"}


def run_python(*arguments: str) -> int:
    variables = dict(os.environ)
    # Nothing is compiled at install, so with no cache at all each start would take seconds.
    if variables.pop("PYTHONDONTWRITEBYTECODE", None):
        variables.setdefault("PYTHONPYCACHEPREFIX", str(VENV / "bytecode"))
    return subprocess.call([str(PYTHON), *arguments], env=variables)


def prefer_small_torch() -> None:
    """On Linux, pip's usual torch brings gigabytes of CUDA, which only an NVIDIA card can use."""
    if sys.platform != "linux" or shutil.which("nvidia-smi"):
        return
    if any(VENV.glob("lib/*/site-packages/torch")):
        return
    if run_python(*PIP_INSTALL, "--retries", "1", "--index-url", CPU_TORCH_INDEX, "torch"):
        print("The small CPU build of torch can't be had, so pip's own is used.", file=sys.stderr)


def set_up(*extras: str) -> None:
    """Adds the extras that .venv lacks. The extra `run` is the product alone."""
    changed = (ROOT / "pyproject.toml").stat().st_mtime
    stamps = {each: VENV / f".with-{each}" for each in ("run", *extras)}
    missing = [
        each
        for each, stamp in stamps.items()
        if not stamp.exists() or stamp.stat().st_mtime < changed
    ]
    if not missing:
        return
    print("Installing into .venv, which takes a minute or two.", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    if EXTRAS_WITH_TORCH.intersection(missing):
        print("This needs torch, which is large and takes longer.", file=sys.stderr)
        prefer_small_torch()
    wanted = ",".join(each for each in missing if each != "run")
    if run_python(*PIP_INSTALL, "--editable", f"{ROOT}[{wanted}]" if wanted else str(ROOT)):
        sys.exit("pip could not install AEPO: its reason is above.")
    for each in missing:
        stamps[each].touch()


def extras_for(command: str, *arguments: str) -> "list[str]":
    flags = {each.partition("=")[0] for each in arguments}
    if command == "dataset" and {"minari", "--format=minari"} & set(arguments):
        return ["minari"]
    if command not in ("train", "sweep") or flags & {"-h", "--help"}:
        return []
    return ["train", *(extra for flag, extra in EXTRA_OF_FLAG.items() if flag in flags)]


def main(command: str = "train", *arguments: str) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036  (any Python may be asked to run this file)
        sys.exit("AEPO needs Python 3.11 or later.")
    if command == "setup":
        set_up(*arguments)
        return 0
    if command == "test":
        set_up("test")
        os.chdir(ROOT)
        # Two workers with one thread each: more threads than cores would only spin.
        os.environ["OMP_NUM_THREADS"] = "1"
        return run_python("-m", "pytest", "--numprocesses", "2", "--dist", "loadfile", *arguments)
    set_up(*extras_for(command, *arguments))
    return run_python("-m", "aepo", command, *arguments)


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
