"""The main path, from exports to a decision, in a second browser."""

from io import BytesIO
from zipfile import ZipFile

import pytest
from backtesting import arguments_of
from firefox import running_firefox

from aepo.adapters import example
from aepo.adapters.sources.histories import EXAMPLE

CURRENT = ".answer[data-state=current]"


@pytest.mark.slow
def test_firefox_goes_from_files_to_a_tuned_runbook(server, aepo_cli, tmp_path):
    with running_firefox(tmp_path / "firefox") as tab:
        tab.open(f"{server.url}/console#backtest")
        tab.choose([EXAMPLE, example.RUNBOOKS[0]])
        assert "Lag peaks at 6,158" in tab.text(CURRENT, "This is what was read")
        tab.click("button", "Next: fit a model")
        tab.text(CURRENT, "partitions")
        tab.click('[data-control="partitions"] input')
        tab.type("12")
        tab.click(f"{CURRENT} button", "Next: try runbooks")
        tab.click('[data-control="max_wait"] input')
        tab.type("60s")
        tab.click("input[type=range]")
        verdict = tab.text(f"{CURRENT} .verdict", "times the recorded traffic")
        assert "60 s" in verdict
        assert "Wait, in seconds" in tab.text(".trying .chart:has(canvas)")
        tab.click("button", "Next: tune the numbers")
        tab.click("form button", "Tune")
        tab.text(CURRENT, "Cost against wait")

        tab.reload()
        tab.text(CURRENT, "Cost against wait")
        tab.click(".path a", "Take away")
        tab.click(f"{CURRENT} button", "Download backtest.zip")
        with ZipFile(BytesIO(tab.downloaded("backtest.zip"))) as archive:
            archive.extractall(tmp_path)
        assert tab.errors == []

    (tmp_path / EXAMPLE.name).write_bytes(EXAMPLE.read_bytes())
    _fit, backtest, _tune = (tmp_path / "commands.txt").read_text().split("\n\n")
    assert verdict in aepo_cli(*arguments_of(backtest)).out
