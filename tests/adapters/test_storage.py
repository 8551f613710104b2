"""Files that are damaged, mistaken for others or left by a process that was killed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from aepo import InvalidInputError
from aepo.adapters.storage.atomic import replacing, write_atomically
from aepo.adapters.storage.sweep_directory import SweepDirectory
from aepo.adapters.storage.toml_file import parse_toml
from aepo.application.research.training.sweep import TrainingRun

POLICY = Path(__file__).parents[1] / "stored" / "policy-v1-q.safetensors"
METRICS = '{"results": [{"task": "easy", "policy": "trained", "score": 0.5}]}'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("metrics.json", "{}"),
        ("metrics.json", '{"results": []}'),
        ("metrics.json", METRICS.replace("0.5", "null")),
        ("policy.safetensors", ""),
    ],
)
def test_a_damaged_run_of_a_sweep_is_named(tmp_path, name, content):
    store, run = SweepDirectory(tmp_path), TrainingRun("rail", None, {}, "q", {}, 0, 10)
    store.keep(run, {"metrics.json": METRICS.encode(), "policy.safetensors": POLICY.read_bytes()})
    assert store.finished(run)["results"][0]["score"] == 0.5
    Path(store.place(run), name).write_text(content)
    with pytest.raises(InvalidInputError, match="seed-0 is damaged"):
        store.finished(run)


@pytest.mark.parametrize(
    "text",
    [
        "a" + ".a" * 3000 + " = 1",
        "a" + ".a" * 40_000 + " = 1",
        "[a" + ' . "b.#"' * 40_000 + "]",
        "x = " + "'" * 6 + "\n[[a" + ".'b'" * 40_000 + "]]",
        "a = " + "[" * 40_000,
        "a = " + "{b.c.d = " * 20 + "1" + "}" * 20,
    ],
    ids=range(6),
)
def test_deep_nesting_is_refused(aepo_cli, text):
    Path("deep.toml").write_text(text)
    for command in (["scenario", "show", "--scenario"], ["shadow", "example", "--mapping"]):
        run = aepo_cli(*command, "deep.toml")
        assert (run.code, run.err) == (2, "aepo: deep.toml is nested more than 32 levels deep\n")


def test_dots_in_text_and_numbers_are_no_nesting():
    dotted = "a." * 99
    text = f'# {dotted}\rb = "\\"{dotted}"\r\nc = """\n{dotted}"""\nd = [{"1.5, " * 99}]'
    assert parse_toml(text, "") == {"b": f'"{dotted}', "c": dotted, "d": [1.5] * 99}


def test_an_escape_in_a_key_or_a_files_name_is_shown_as_text(aepo_cli):
    Path("m.toml").write_text('[signals.kafka_lag]\nfrom = "a"\n"\\u001b[2J" = 1')
    for arguments in (
        ["shadow", "example", "--mapping", "m.toml"],
        ["shadow", "\x1b[2J.missing"],
        ["evaluate", "--task", "easy", "--episodes", 1, "--policy", shutil.copy(POLICY, "\x1b[2J")],
    ):
        _, out, err = aepo_cli(*arguments)
        assert "\x1b" not in out + err
        assert r"\x1b[2J" in out + err


@pytest.mark.parametrize(
    ("name", "advice"), [("rules.yml", "--runbook"), ("model.zip", "module:callable")]
)
def test_a_file_mistaken_for_a_policy_is_sent_to_its_place(aepo_cli, name, advice):
    Path(name).write_text("rules: []\n")
    run = aepo_cli("evaluate", "--policy", name)
    assert (run.code, advice in run.err, "damaged" in run.err) == (2, True, False)


@pytest.mark.skipif(os.name == "nt", reason="permissions and links as POSIX has them")
def test_a_replaced_file_keeps_its_mode_and_links_and_no_draft_is_ever_left(tmp_path):
    path, link = tmp_path / "advice[1]", tmp_path / "link"
    path.touch(0o600)
    link.symlink_to(path)
    abandoned = tmp_path / ".advice[1].0123abcd"
    abandoned.touch()
    os.utime(abandoned, (0, 0))
    write_atomically(link, b"first")
    with replacing(path) as file:
        file.write(b"second")
        # A kill at this moment would leave just these.
        assert (sorted(tmp_path.iterdir()), path.read_bytes()) == ([path, link], b"first")
    assert (link.read_bytes(), path.stat().st_mode & 0o777) == (b"second", 0o600)


SWEEP = """
import pathlib, tempfile, time
from aepo.adapters.workers.local_workers import LocalWorkers
def train(run):
    with tempfile.TemporaryDirectory(dir="."):
        print("training", flush=True)
        for _ in range(6000):
            time.sleep(0.01)
        pathlib.Path("ran on").touch()
if __name__ == "__main__":
    list(LocalWorkers(train, 1).carry_out([1]))
"""


def test_a_worker_stops_and_tidies_up_when_its_sweep_is_killed(tmp_path):
    (tmp_path / "sweep.py").write_text(SWEEP)
    with subprocess.Popen(
        [sys.executable, "-B", "sweep.py"], cwd=tmp_path, stdout=subprocess.PIPE
    ) as sweep:
        sweep.stdout.readline()
        sweep.kill()
        sweep.stdout.read()  # It ends when the worker does.
    assert [each.name for each in tmp_path.iterdir()] == ["sweep.py"]
