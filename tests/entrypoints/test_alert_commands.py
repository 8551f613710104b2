import json
from pathlib import Path

import pytest

from aepo import pipeline
from aepo.adapters import example

FLAGS = ("--max-wait", "40s", "--json")


@pytest.mark.slow
def test_a_runbook_that_only_pages_does_not_freeze_the_group(aepo_cli):
    Path("page.toml").write_text('[[rules]]\nwhen = "lag > 8000"\nfor = "30s"\npage = "lag high"')
    run = aepo_cli("backtest", "example", "--site", "example", "--runbook", "page.toml", *FLAGS)
    assert (run.json["results"][-1]["pages"], run.json["results"][-1]["peak_lag"]) == (0, 6158)


@pytest.mark.slow
def test_alerts_are_played_tuned_in_place_and_played_again(aepo_cli):
    Path("a.yml").write_text((example.FOLDER / "alerts.yml").read_text())
    recording = example.FOLDER / "recording.csv", "--mapping", example.FOLDER / "mapping.toml"
    before = aepo_cli("backtest", *recording, "--alerts", "a.yml", *FLAGS).json
    assert "sites" not in before
    assert before["alerts"][0]["missed_breaches"] == 1
    in_python = pipeline.tune("example", alerts="a.yml", max_wait=40)
    run = aepo_cli(
        "tune", "example", "--alerts", "a.yml", "--out", "a.yml", "--report", "t.html", *FLAGS
    )
    assert (run.code, run.json) == (0, {"out": "a.yml", **in_python.document()})
    assert Path("a.yml").read_text() == in_python.text

    flags = "--site", "example", "--alerts", "a.yml", "--report", "b.html", *FLAGS
    after = aepo_cli("backtest", "example", *flags).json["alerts"]
    assert [it["result"] for it in after[:4]] == ["recorded", "keda", "on-call", "shed"]
    assert (after[0]["missed_breaches"], after[0]["false_pages"]) == (0, 0)
    assert after[0]["lead_s"] == run.json["alerts"][0]["tuned"]["lead_s"] >= 0
    assert (
        after
        == pipeline.backtest("example", site="example", alerts="a.yml", max_wait=40).document()[
            "alerts"
        ]
    )
    assert all("ConsumerLag" in Path(it).read_text() for it in ("t.html", "b.html"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("tune example --max-wait 40s --out o.yml", "either --runbook or --alerts"),
        ("backtest example --alerts a.yml --report a.yml", "--report"),
    ],
)
def test_a_wrong_command_says_why(aepo_cli, arguments, message):
    Path("a.yml").write_text((example.FOLDER / "alerts.yml").read_text())
    run = aepo_cli(*arguments.split())
    assert (run.code, message in run.err) == (2, True), run.err


@pytest.mark.slow
def test_a_dry_run_lists_the_alerts_that_would_fire(aepo_cli):
    Path("a.yml").write_text((example.FOLDER / "alerts.yml").read_text().replace("5000", "1000"))
    run = aepo_cli("shadow", "example", "--site", "example", "--alerts", "a.yml", "--json")
    fired = [json.loads(line)["alerts"] for line in run.out.splitlines()]
    played = aepo_cli("backtest", "example", "--site", "example", "--alerts", "a.yml", "--json")
    (page,) = played.json["alerts"][0]["firing"]
    seconds = [2 * row for row, names in enumerate(fired) if names == ["ConsumerLag"]]
    assert (seconds[0], seconds[-1]) == pytest.approx((page["start_s"], page["end_s"]), abs=4)
