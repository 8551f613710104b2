from dataclasses import replace

import numpy as np
import pytest
from alerting import LAG, incident, opened, rule
from pipelines import PLAIN, known, recording, steps

from aepo.adapters.manifests.rule_parameters import read_rules
from aepo.application.pipeline.backtest.request import BacktestRequest
from aepo.application.pipeline.backtest.use_case import Backtest
from aepo.application.pipeline.runbooks import NamedRunbook
from aepo.domain.errors import InvalidInputError
from aepo.domain.pipeline.scaling.runbook import Runbook

FIGURES = ("pages", "false_pages", "missed_breaches", "lead_s")
TOTALS = dict.fromkeys(("ends", "commits", "oldest_wait", "oldest_partition")) | {
    "topic_partitions": ()
}


def played(*rules, history=None, max_wait=60, runbooks=(), sites=None):
    """With no fit, so that asking for one fails."""
    alerts = opened(*rules).rules if rules else None
    request = BacktestRequest(
        [history or incident()], runbooks, alerts=alerts, max_wait=max_wait, sites=sites
    )
    return Backtest(PLAIN, fit=None)(request).document()


def figures(document):
    return [tuple(it[key] for key in FIGURES) for it in document["alerts"]]


def codes(document):
    return [it["code"] for it in document["diagnostics"] if "alert" in it["code"]]


@pytest.mark.parametrize(
    ("expr", "more", "expected"),
    [
        (f"{LAG} > 500", {}, (2, 1, 0, 30)),
        (f"{LAG} > 500", {"for": "2m"}, (1, 0, 0, -90)),
        (f"{LAG} > 500", {"keep_firing_for": "20m"}, (1, 0, 0, 960)),
        (f"{LAG} > 9000", {}, (0, 0, 1, None)),
        ("kafka_consumergroup_lag > 500", {}, (1, 0, 0, 30)),
        ("kafka_consumergroup_group_max_lag_seconds > 40", {}, (1, 0, 0, 15)),
        ("delta(kafka_consumergroup_current_offset[1m]) == 0", {}, (1, 0, 0, 0)),
        ("kafka_consumergroup_members < kafka_topic_partitions", {}, (0, 0, 1, None)),
    ],
)
def test_pages_false_ones_misses_and_lead(expr, more, expected):
    assert figures(played(rule(expr, **more))) == [expected]


def test_the_verdict_and_the_place():
    document = played(rule(LAG, "all:lag"), rule("all:lag > 500"))
    assert (
        document["verdict"]
        == "As recorded, Lag sends 2 pages (1 false), and the one breach is caught."
    )
    (alert,) = document["alerts"]
    assert (alert["result"], alert["file"], alert["line"]) == ("recorded", "rules.yml", 7)
    assert alert["firing"][0] == {"start_s": 300, "end_s": 405}
    assert (
        "none of the 2 breaches is missed" in played(rule(f"{LAG} > 500"), max_wait=16)["verdict"]
    )
    assert "never passes" in played(rule(f"{LAG} > 500"), max_wait=999)["verdict"]


def test_without_a_limit_no_page_is_called_true():
    assert figures(played(rule(f"{LAG} > 500"), max_wait=None)) == [(2, None, None, None)]


@pytest.mark.parametrize(
    ("expr", "code"),
    [
        ("histogram_quantile(0.9, up) > 1", "alert-on-other-metrics"),
        ("kube_deployment_spec_replicas > 0", "alert-on-other-metrics"),
        ("mysql_slave_lag_seconds > 1", "alert-on-other-metrics"),
        ('absent(kafka_consumergroup_lag{consumergroup="other"})', "alert-on-other-group"),
        ('(sum(kafka_consumergroup_lag{topic="other"}) or vector(0)) == 0', "alert-on-other-group"),
        (f"{LAG} > 0 and on() up", "alert-needs-other-metrics"),
        ("timestamp(kafka_consumergroup_lag) > 0", "alert-refused"),
    ],
)
def test_what_is_passed_over_is_named_and_the_rest_plays(expr, code):
    document = played(rule(expr, "Odd"), rule("kafka_consumergroup_lag > 500"))
    assert ([it["alert"] for it in document["alerts"]], codes(document)) == (["Lag"], [code])
    assert any("Odd" in it for it in document["warnings"])


def test_when_nothing_plays_it_says_so_and_a_refusal_is_an_error():
    assert played(rule("up == 0"))["verdict"].startswith("No alert could be played")
    with pytest.raises(InvalidInputError, match=r"Lag \(rules.yml, line 5\).*`timestamp`"):
        played(rule("timestamp(kafka_consumergroup_lag) > 0"))


@pytest.mark.parametrize(
    ("expr", "changes", "code", "pages"),
    [
        ('kafka_consumergroup_lag{job="x"} > 500', {}, "alert-labels-assumed", 1),
        ('orders_consumer_lag{group="risk"} > 500', {}, "alert-metric-guessed", 1),
        ("kafka_consumer_fetch_manager_records_lag > 500", {}, "alert-on-client-lag", 1),
        ("kafka_consumergroup_lag > 500", TOTALS, "alert-partitions-spread", 1),
        ("kafka_consumergroup_lag > on() kafka_consumergroup_members", {}, "alert-fails", 1),
        ("kafka_consumergroup_lag > kafka_consumergroup_members", {}, "alert-never-matches", 0),
        (f"{LAG} > 900", {}, "alert-sums-groups", 1),
        ("rate(kafka_topic_partition_current_offset[4m]) < 15", {}, "alert-lacks-past", 1),
    ],
)
def test_what_a_result_leans_on_is_said(expr, changes, code, pages):
    document = played(rule(expr), history=replace(incident(), **changes))
    assert code in codes(document)
    assert document["alerts"][0]["pages"] == pages


def test_a_size_that_was_not_recorded_is_not_taken_for_a_missing_series():
    history = replace(incident(), consumers=incident().consumers * np.nan)
    document = played(rule("absent(kafka_consumergroup_members)"), history=history)
    assert (document["alerts"], codes(document)) == ([], ["no-alert-played", "alert-needs-size"])


def test_rows_too_far_apart_for_a_range_are_filled_in():
    stalled = rule("delta(kafka_consumergroup_current_offset[30s]) == 0")
    document = played(stalled, history=incident(spacing=60))
    assert (figures(document)[0][:3], codes(document)) == ((1, 0, 0), ["alert-rows-filled-in"])


def test_each_runbook_has_its_own_pages():
    history = recording(steps((30, 30), (90, 70)), 4)
    runbooks = [NamedRunbook(f"{size} pods", Runbook(size, size)) for size in (1, 4)]
    document = played(
        rule(f"{LAG} > 1000"), history=history, max_wait=30, runbooks=runbooks, sites=[known()]
    )
    found = [(it["result"], it["pages"], it["missed_breaches"]) for it in document["alerts"]]
    assert found == [("recorded", 0, 0), ("1 pods", 1, 0), ("4 pods", 0, 0)]


@pytest.mark.parametrize("sites", [None, [known()]])
def test_a_runbook_that_only_pages_is_judged_on_what_was_recorded(sites):
    text = '[[rules]]\nwhen = "lag > 500"\nfor = "30s"\npage = "high"'
    history = replace(incident(), **TOTALS, partitions=4).rows(15, 35)
    document = played(runbooks=[read_rules(text, "mine").named], history=history, sites=sites)
    recorded, *_, mine = document["results"]
    assert (mine["pages"], mine["false_pages"], mine["peak_lag"]) == (1, 1, recorded["peak_lag"])
