import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from typing import NamedTuple

import coverage
import pytest
from hypothesis import settings

from aepo.entrypoints.cli.main import main

pytest.register_assert_rewrite("conformance")
settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")

TESTS = Path(__file__).parent
COVERED_BY = (TESTS / "domain", TESTS / "application")
TRAINING_FIXTURES = {"trained_directory", "resumed"}
IMPORTING_AN_EXTRA = {"test_ppo.py", "test_ppo_memory.py", "test_sb3.py", "test_tensorboard.py"}


def pytest_ignore_collect(collection_path, config):
    """These are slow tests, and the quick ones are run where they couldn't even be imported."""
    if collection_path.name in IMPORTING_AN_EXTRA and "not slow" in config.option.markexpr:
        return True
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.name in IMPORTING_AN_EXTRA or TRAINING_FIXTURES & {*item.fixturenames}:
            item.add_marker("slow")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Only the inner layers' own tests count for --cov, and tracing would slow the others."""
    tracer = coverage.Coverage.current()
    if tracer is None or any(map(item.path.is_relative_to, COVERED_BY)):
        return (yield)
    tracer.stop()
    try:
        return (yield)
    finally:
        tracer.start()


class Run(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def aepo_cli(capsys, tmp_path, monkeypatch):
    """Runs the command in this process, in an empty directory."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        return Run(main([str(argument) for argument in arguments]), *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    """Apache Kafka, with SCRAM, TLS and ACLs. It needs Java, so its tests are slow ones."""
    from real_kafka import started_broker

    with started_broker(tmp_path_factory.mktemp("broker")) as started:
        yield started


@pytest.fixture
def kafka(broker, tmp_path):
    from real_kafka import Kafka

    return Kafka(broker, tmp_path)


@pytest.fixture(scope="session")
def trained_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("trained")
    arguments = ["train", "--out", str(directory), "--episodes", "50", "--set", "rounds=80"]
    assert main(arguments) == 0
    return directory


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The wheel, built from a copy of the source and unpacked."""
    work = tmp_path_factory.mktemp("wheel")
    ignored = shutil.ignore_patterns(".*", "__pycache__", "build", "*.egg-info", "results")
    source = shutil.copytree(Path(__file__).parents[1], work / "source", ignore=ignored)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", work, source]
    subprocess.run(build, check=True, capture_output=True, cwd=work)
    with zipfile.ZipFile(next(work.glob("*.whl"))) as wheel:
        wheel.extractall(work / "site")
    return work / "site"
