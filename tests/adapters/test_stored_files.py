import json
import shutil
from pathlib import Path

import pytest

from aepo.adapters.storage import policy_file, result_directory
from aepo.adapters.storage.policy_file import POLICY_FILE, policy_bytes, read_policy
from aepo.adapters.storage.result_directory import ResultDirectory
from aepo.domain.errors import InvalidInputError

STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture(scope="module")
def saved_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("saved")
    policy = read_policy(STORED / "policy-v1-q.safetensors")
    ResultDirectory(directory, lambda _: b"first plot").save(policy, {"first": True})
    return directory


def flip(content, at):
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:-100],
        lambda content: flip(content, len(content) - 50),
        lambda content: content.replace(b"rail", b"rain"),
        lambda content: content.replace(b'"aepo"', b'"else"'),
        lambda content: b"\x80\x04" + content,
    ],
    ids=["empty", "cut short", "one bit", "header", "foreign", "pickle"],
)
def test_a_damaged_policy_is_refused(saved_directory, tmp_path, damage):
    (tmp_path / POLICY_FILE).write_bytes(damage((saved_directory / POLICY_FILE).read_bytes()))
    with pytest.raises(InvalidInputError, match=r"damaged|not an aepo policy"):
        read_policy(tmp_path)


def test_a_newer_format_asks_for_an_upgrade(saved_directory, tmp_path, monkeypatch):
    saved = read_policy(saved_directory)
    with monkeypatch.context() as patch:
        patch.setattr(policy_file, "FORMAT_VERSION", 99)
        (tmp_path / POLICY_FILE).write_bytes(policy_bytes(saved))
    with pytest.raises(InvalidInputError, match="version 99: upgrade"):
        read_policy(tmp_path)


def test_an_interrupted_save_loses_nothing(saved_directory, tmp_path, monkeypatch):
    folder = shutil.copytree(saved_directory, tmp_path / "results")
    before = {file.name: file.read_bytes() for file in folder.iterdir()}
    write = result_directory.write_atomically

    def interrupted(path, content):
        if path.name == POLICY_FILE:
            raise KeyboardInterrupt
        write(path, content)

    monkeypatch.setattr(result_directory, "write_atomically", interrupted)
    with pytest.raises(KeyboardInterrupt):
        ResultDirectory(folder, lambda _: b"plot").save(read_policy(folder), {})
    assert {file.name: file.read_bytes() for file in (folder / "earlier/1").iterdir()} == before
    assert (folder / POLICY_FILE).read_bytes() == before[POLICY_FILE]


@pytest.mark.parametrize("trail", sorted(STORED.glob("trail-*.jsonl")), ids=lambda path: path.name)
def test_trails_of_every_format_version_still_replay(aepo_cli, trail):
    assert aepo_cli("replay", trail, "--json").json["confirmed"]


@pytest.mark.parametrize("policy", sorted(STORED.glob("policy-*")), ids=lambda path: path.name)
def test_policies_of_every_format_version_still_score_the_same(aepo_cli, policy):
    scores = json.loads((STORED / "scores.json").read_text())[policy.name]
    report = aepo_cli("evaluate", "--policy", policy, "--episodes", 20, "--json").json
    assert [result["score"] for result in report["results"]] == pytest.approx(scores, abs=0.002)


@pytest.mark.parametrize("path", sorted(STORED.glob("scenario-*")), ids=lambda path: path.name)
def test_scenarios_of_every_format_version_still_open(aepo_cli, path):
    assert "down_share = 0.9" in aepo_cli("scenario", "show", "--scenario", path).out
