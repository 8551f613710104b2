import re

import pytest
from alerting import LAG, incident, opened, rule, rule_file

from aepo.application.pipeline.tune.alerts import AlertTuneRequest, TuneAlerts
from aepo.application.promql import INTERPRETED
from aepo.domain.errors import InvalidInputError


def tuned(*rules, max_wait=60):
    file = opened(*rules, interval="30s")
    return TuneAlerts(INTERPRETED)(AlertTuneRequest([incident(30)], file, max_wait))


@pytest.mark.parametrize(("threshold", "hold"), [("100", "0m"), ("90e2", "5m")])
def test_a_noisy_or_a_deaf_alert_comes_to_page_for_the_breach_alone(threshold, hold):
    rules = rule(f"{LAG} > {threshold}", **{"for": hold}), rule("up > 1", "Up")
    result = tuned(*rules)
    (alert,) = result.document()["alerts"]
    assert alert["present"]["false_pages"] + alert["present"]["missed_breaches"] == 1
    assert [alert["tuned"][it] for it in ("pages", "false_pages", "missed_breaches")] == [1, 0, 0]
    assert (alert["tuned"]["threshold"], alert["tuned"]["for_s"]) == (1000, 0)
    assert re.sub(r"\d", "", result.text) == re.sub(r"\d", "", rule_file(*rules))


def test_an_alert_that_does_well_is_left_alone():
    rules = [rule(f"{LAG} > 850")]
    assert tuned(*rules).text == rule_file(*rules, interval="30s")


def test_an_alert_that_never_stops_is_no_answer():
    result = tuned(rule(f"{LAG} + 50 > 10", annotations="{summary: over 10}"))
    assert result.alerts[0].best.setting.threshold > 850
    assert "alert-old-number" in [it.code for it in result.diagnostics]


def test_nothing_is_written_without_a_breach_or_a_setting_that_tells_it_apart():
    calm = tuned(rule(f"{LAG} > 100"), max_wait=900)
    assert (calm.text, calm.diagnostics[0].code) == (None, "alert-no-breach")
    blind = tuned(rule('kafka_consumergroup_lag{partition="0"} > 100'))
    assert (blind.met, blind.document()["alerts"][0]["closest"]["missed_breaches"]) == (False, 1)


def test_a_file_without_a_threshold_on_lag_is_refused():
    with pytest.raises(InvalidInputError, match="no alert on this recording's lag"):
        tuned(rule("kafka_consumergroup_members > 5"), rule(f"{LAG} > 0"))
