import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sidecar import eventually, running_sidecar

from aepo.adapters.environments.rail.advice_wording import RailWording
from aepo.adapters.environments.rail.telemetry.support import EXAMPLE
from aepo.application.recordings.readings.site_units import SiteUnits
from aepo.entrypoints.cli.advice_view import TerminalView


def advise(aepo_cli, **columns):
    rows = zip(*columns.values(), strict=True)
    Path("in.csv").write_text("\n".join(",".join(map(str, row)) for row in [columns, *rows]))
    run = aepo_cli("shadow", "in.csv")
    assert run.code == 0, run.err
    return [json.loads(line) for line in run.out.splitlines()]


def calm(rows, *, all_signals):
    draw = np.random.default_rng(0).uniform
    ranges = {"kafka_lag": (0, 600), "risk_score": (0, 30)}
    if all_signals:
        ranges |= {"adversary_threat_level": (0, 3), "system_entropy": (5, 40)}
        ranges |= {"api_latency": (20, 120), "rolling_p99": (30, 250)}
        ranges |= {"db_connection_pool": (10, 60), "merchant_tier": (0, 1)}
    return {name: draw(*span, rows).round() for name, span in ranges.items()}


@pytest.mark.parametrize("all_signals", [True, False])
def test_the_advice_is_sane(aepo_cli, all_signals):
    usual = calm(300, all_signals=all_signals)
    words = [line["words"] for line in advise(aepo_cli, **usual)]
    assert [(it["risk_decision"], it["infra_routing"]) for it in words] == [
        ("Approve", "Normal")
    ] * 300
    climbing = np.linspace(0, 3800, 300)
    risky = advise(aepo_cli, **usual | {"risk_score": [95] * 300, "kafka_lag": climbing})
    assert "Approve" not in {line["words"]["risk_decision"] for line in risky}
    for advice in (risky, advise(aepo_cli, **usual | {"kafka_lag": climbing})):
        assert "Normal" not in {line["words"]["infra_routing"] for line in advice[-15:]}


def test_the_example_is_what_its_script_makes_and_is_advised_on(aepo_cli):
    script = Path(__file__).parents[2] / "examples/make_recording.py"
    assert subprocess.check_output([sys.executable, script]) == EXAMPLE.read_bytes()
    for _ in range(2):
        assert "Advised on 190" in aepo_cli("shadow", "example", "--out", "advice.jsonl").err
    assert len(Path("advice.jsonl").read_text().splitlines()) == 190


def test_a_drafted_mapping_gives_the_same_advice(aepo_cli):
    assert aepo_cli("shadow", "init", "example", "--out", "m.toml").code == 0
    assert aepo_cli("shadow", "init", "example", "--out", "m.toml").code == 2
    assert aepo_cli("shadow", "example", "--mapping", "m.toml") == aepo_cli("shadow", "example")


def test_a_draft_is_utf8_in_any_locale(tmp_path):
    (path := tmp_path / "in.csv").write_bytes("Zeit,Rückstand lag\n1772600400,5\n".encode())
    command = [sys.executable, "-m", "aepo", "shadow", "init", path]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert 'from = "Rückstand lag"'.encode() in printed


def test_it_says_that_partitions_were_added_up(aepo_cli):
    Path("in.csv").write_text("time,partition,kafka_lag\n0,0,3500\n0,1,20\n30,0,3600\n30,1,900\n")
    run = aepo_cli("shadow", "in.csv")
    lags = [json.loads(line)["signals"]["kafka_lag"] for line in run.out.splitlines()]
    assert lags == [3520, 4500]
    assert "added up" in run.err


def test_a_policy_from_the_classic_rules_gets_a_warning(aepo_cli, trained_directory):
    assert "classic rules" in aepo_cli("shadow", "example", "--policy", trained_directory).err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("shadow nowhere.csv", "cannot read nowhere.csv"),
        ("shadow in.csv --out in.csv", "would overwrite"),
        ("shadow in.csv --start 2h", "for a Prometheus URL"),
        ("shadow kafka://127.0.0.1:1/t --out kafka://127.0.0.1:1/t", "own topic"),
        ("shadow http://127.0.0.1:1", "query = "),
        ("shadow in.csv p99.csv", "Series joined by time"),
        ("shadow init", "init FILE"),
        ("train --recording in.csv", "needs --site"),
        ("train --mapping m.toml", "needs --recording"),
    ],
)
def test_wrong_input_gets_one_line(aepo_cli, arguments, cause):
    Path("in.csv").write_text("kafka_lag\n1\n2\n")
    code, out, err = aepo_cli(*arguments.split())
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_the_terminal_view_gives_reasons_when_the_advice_changes(aepo_cli):
    advice = advise(aepo_cli, kafka_lag=[10, 20, 3800, "x"])
    TerminalView(screen := io.StringIO(), RailWording(SiteUnits())).write(
        [{**it, "key": "\x1b[2J"} for it in advice]
    )
    text = screen.getvalue()
    assert (text.count("Approve: at risk 15"), text.count("abstains")) == (2, 1)
    assert "\x1b" not in text


def test_a_live_pipe_has_a_port_notices_silence_and_stops_cleanly(tmp_path):
    (mapping := tmp_path / "m.toml").write_text('stale_after = "2s"')
    first = b'{"kafka_lag": 10}\n'
    with running_sidecar(tmp_path, "-", "--mapping", mapping, first_input=first) as sidecar:
        eventually(sidecar.advice)
        sidecar.send(b'junk\n{"kafka_lag": 3800}\n')
        eventually(lambda: len(sidecar.advice()) == 2)
        metrics = eventually(
            lambda: "no valid JSON" in (text := sidecar.get("metrics").text) and text
        )
        assert 'aepo_shadow_readings_total{status="ok"} 2.0' in metrics
        eventually(lambda: sidecar.get("health").status_code == 503)
        assert sidecar.get("advice").json()["status"] == "silent"
        eventually(lambda: "no reading for" in sidecar.log())
        sidecar.send(first)
        eventually(lambda: sidecar.get("advice").json().get("id") == "stdin:4")
        assert sidecar.stop() == 0
        assert "Advised on 3 readings" in sidecar.log()
