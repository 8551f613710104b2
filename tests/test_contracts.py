"""Each import contract catches an error planted for it, in a copy of the source."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[1]
SETTINGS = ROOT / "pyproject.toml"
APART = "Neither shared code nor another environment imports an environment"
PRODUCT = "The pipeline's product imports no environment"
PLANTED = [
    ("Imports point inward", "application/arrays.py", "import aepo.adapters.storage.atomic"),
    ("The domain has no array library", "domain/errors.py", "import random"),
    ("The domain and the use cases know no", "application/arrays.py", "import pydantic"),
    (APART, "domain/environments/ledger/books.py", "import aepo.domain.environments.triage.alerts"),
    (APART, "adapters/environments/ledger/codec.py", "import aepo.application.rail.veto"),
    (APART, "adapters/storage/atomic.py", "import aepo.domain.environments.rail.signals"),
    (APART, "entrypoints/cli/output.py", "import aepo.adapters.environments.rail.codec"),
    (PRODUCT, "application/pipeline/trials.py", "import aepo.domain.environments.core.task"),
    (PRODUCT, "adapters/storage/site_file.py", "import aepo.application.research.episodes.seeds"),
    (PRODUCT, "entrypoints/cli/output.py", "import aepo.entrypoints.registry"),
    (
        "There are no cycles",
        "application/research/episodes/ports.py",
        "if TYPE_CHECKING:\n    import aepo.application.research.episodes.episode",
    ),
    ("numba stays", "adapters/storage/atomic.py", "import numba"),
    ("torch stays", "adapters/storage/atomic.py", "import torch"),
    ("argparse stays", "entrypoints/cli/output.py", "import argparse"),
    ("dependency-injector stays", "entrypoints/cli/output.py", "import dependency_injector"),
]


def broken_contracts(tmp_path, planted_in, line):
    package, caches = tmp_path / "aepo", shutil.ignore_patterns("__pycache__", "library")
    shutil.copytree(ROOT / "entrypoints/library", package, ignore=caches)
    for layer in ("domain", "application", "adapters", "entrypoints"):
        shutil.copytree(ROOT / layer, package / layer, ignore=caches)
    with (package / planted_in).open("a") as file:
        print(line, file=file)
    done = subprocess.run(
        [Path(sys.executable).with_name("lint-imports"), "--no-cache", "--config", SETTINGS],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(ROOT / ".ci"), "COLUMNS": "200"},
        capture_output=True,
        text=True,
    )
    assert re.search(r"Contracts: \d+ kept", done.stdout), done.stdout + done.stderr
    return re.findall(r"^(.+) BROKEN", done.stdout, re.MULTILINE)


@pytest.mark.parametrize(("contract", "planted_in", "line"), PLANTED)
def test_a_planted_error_is_caught(tmp_path, contract, planted_in, line):
    assert any(name.startswith(contract) for name in broken_contracts(tmp_path, planted_in, line))


def test_nothing_is_broken_without_one(tmp_path):
    assert broken_contracts(tmp_path, "application/arrays.py", "") == []


def test_every_contract_has_a_planted_error():
    for contract in tomllib.loads(SETTINGS.read_text())["tool"]["importlinter"]["contracts"]:
        assert any(contract["name"].startswith(name) for name, *_ in PLANTED)
