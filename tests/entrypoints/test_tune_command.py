import re
from functools import partial
from pathlib import Path

import pytest

from aepo import pipeline
from aepo.adapters import example
from aepo.application.pipeline.tune.use_case import TuneRequest

EXAMPLE = ("example", "--site", "example")
FIXED = "[consumers]\nmin = 4\nmax = 4\n"


@pytest.fixture(autouse=True)
def _short_search(monkeypatch):
    short = partial(TuneRequest, runs=200)
    monkeypatch.setattr("aepo.entrypoints.pipeline.options.TuneRequest", short)


def without_numbers(text):
    return re.sub(r"\d+", "", text)


@pytest.mark.parametrize("name", ["keda.yaml", "on-call.toml"])
def test_a_file_tuned_in_place_backtests_within_the_limit_at_more_traffic(aepo_cli, name):
    Path(name).write_text(before := (example.FOLDER / name).read_text())
    flags = (*EXAMPLE, "--runbook", name, "--max-wait", "40s", "--json")
    run = aepo_cli("tune", *flags, "--out", name)
    assert (run.code, run.json["out"]) == (0, name), run.err
    after = Path(name).read_text()
    assert after != before
    assert without_numbers(after) == without_numbers(before)
    assert after.partition('"wait >')[2] == before.partition('"wait >')[2]
    busier = aepo_cli("backtest", *flags, "--traffic", "1.2").json["results"][-1]
    assert busier["max_wait_s"] <= run.json["tuned"]["worst_wait_s"] <= 40


def test_python_tunes_as_the_command_does(aepo_cli):
    flags = ("--runbook", "example/keda.yaml", "--max-wait", "40s", "--out", "out.yaml", "--json")
    document = aepo_cli("tune", *EXAMPLE, *flags).json
    result = pipeline.tune("example", "example/keda.yaml", site="example", max_wait=40)
    assert {"out": "out.yaml", **result.document()} == document
    assert result.text == Path("out.yaml").read_text()


def test_a_limit_out_of_reach_writes_only_the_report_and_says_what_would_do(aepo_cli):
    Path("<b>.toml").write_text(FIXED)
    Path("out.toml").write_text("mine")
    flags = ("--runbook", "<b>.toml", "--max-wait", "40s", "--out", "out.toml")
    run = aepo_cli("tune", *EXAMPLE, *flags, "--report", "r.html")
    assert (run.code, Path("out.toml").read_text()) == (1, "mine")
    page = Path("r.html").read_text()
    assert "No numbers were found for &lt;b&gt;" in page
    assert page.count("<figure>") == 1
    size = re.search(r"With --max-consumers (\d+)", run.out)[1]
    assert aepo_cli("tune", *EXAMPLE, *flags, "--max-consumers", size).code == 0
    assert Path("out.toml").read_text() == FIXED.replace("4", size)


@pytest.mark.parametrize(
    ("outputs", "cause"),
    [
        (["--out", "out.yaml"], "end it in .toml"),
        (["--out", "nowhere/out.toml"], "existing directory"),
        (["--out", "out.toml", "--report", "fixed.toml"], "which is an input"),
    ],
)
def test_a_bad_output_is_refused_before_the_work(aepo_cli, outputs, cause):
    Path("fixed.toml").write_text(FIXED)
    run = aepo_cli("tune", *EXAMPLE, "--runbook", "fixed.toml", "--max-wait", "40s", *outputs)
    assert run.code == 2
    assert cause in run.err
