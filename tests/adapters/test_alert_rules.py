import re
import shutil
import subprocess
from pathlib import Path

import pytest
from fakes import FakeClock

from aepo.adapters.server.live.metrics import PREFIX, FleetMetrics
from aepo.adapters.server.live.monitoring import ALERTS, DASHBOARD
from aepo.application.pipeline.advise.fleet_status import FleetStatus

CASES = Path(__file__).with_name("alert_rules_test.yml")
MANUAL = Path(__file__).parents[2] / "docs/sre/live.md"


@pytest.mark.slow
def test_promtool_finds_that_the_rules_fire_when_they_should(tmp_path):
    for path in ALERTS, CASES:
        shutil.copy(path, tmp_path)
    command = ["promtool", "test", "rules", CASES.name]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout + run.stderr


def test_every_alert_has_a_case_and_is_in_the_manual():
    alerts = set(re.findall(r"alert: (\w+)", ALERTS.read_text()))
    assert alerts == set(re.findall(r"alertname: (\w+)", CASES.read_text()))
    assert alerts == set(re.findall(r"`(Aepo\w+)`", MANUAL.read_text()))


def test_the_gauges_that_are_queried_exist_and_the_manual_has_them_all():
    served = {family.name for family in FleetMetrics(FleetStatus(FakeClock(), 30.0)).collect()}
    assert set(re.findall(rf"{PREFIX}\w+", ALERTS.read_text() + DASHBOARD.read_text())) <= served
    assert served <= {PREFIX + name for name in re.findall(r"`(\w+)`", MANUAL.read_text())}
