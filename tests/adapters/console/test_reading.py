"""What the console guesses from a pipeline's exports, and how a refusal names its control."""

import json
import tomllib

import numpy as np
import pytest
from exports import AWKWARD, PEAK, ZONE, incident, saved_by_a_spreadsheet
from screens import last_line, result_of, uploaded
from starlette.testclient import TestClient

from aepo.adapters import example
from aepo.adapters.console.forms.plots import listed
from aepo.adapters.sources.histories import EXAMPLE
from aepo.entrypoints.server.container import ServerContainer

OFFSETS = incident(["Time", "end offset"], lambda row, _: [1_000_000 * row])


@pytest.fixture(scope="module")
def client():
    with TestClient(ServerContainer().app()) as client:
        yield client


def read(client, files, **corrections):
    found = result_of(client, "pipeline/read", uploaded(client, files, **corrections))
    return found | {"document": tomllib.loads(found["mapping"])}


def peak_of(found):
    return max(filter(None, found["plots"][0]["series"]["lag"]))


def controls_of(found):
    return [problem["control"] for problem in found["problems"]]


def test_the_example_is_guessed_as_its_own_mapping_says(client):
    shipped = tomllib.loads((example.FOLDER / "mapping.toml").read_text())
    found = read(client, {"a.csv": EXAMPLE.read_bytes()}, zone="Nowhere/Known")
    assert found["document"] == {"version": 3, "measures": shipped["measures"]}


def test_a_spreadsheets_rows_need_only_the_order_of_their_dates(client):
    files = {"a.csv": saved_by_a_spreadsheet()}
    (problem,) = read(client, files, zone=ZONE)["problems"]
    assert problem["control"] == "day_first"
    assert "mapping" not in problem["detail"]
    found = read(client, files, zone=ZONE, cells={"day_first": True})
    assert (found["problems"], found["partitions"], peak_of(found)) == ([], 12, 6158)
    assert "2026-10-09 20:00:00 CEST" in found["plots"][0]["span"]
    assert found["document"]["encoding"] == "windows-1252"
    assert found["document"]["measures"]["downstream"] == {"from": "Bank call (ms)", "unit": "ms"}
    forced = read(client, files, cells={"day_first": True, "encoding": "utf-8"})
    assert controls_of(forced) == ["encoding"]


@pytest.mark.parametrize("name", ["base", "parts", "dup", "hole", "p99late", "misleading"])
def test_lag_alone_is_plotted_whole_and_another_export_completes_it(client, name):
    alone = read(client, {"lag.csv": AWKWARD[name]})
    assert (peak_of(alone), controls_of(alone)) == (PEAK, ["files"])
    assert "--" not in alone["problems"][0]["detail"]
    other = OFFSETS.replace(b"Time", b"Zeit") if name == "misleading" else OFFSETS
    both = read(client, {"lag.csv": AWKWARD[name], "in.csv": other})
    assert (peak_of(both), both["problems"]) == (PEAK, [])
    assert "number of consumers" in both["hint"]


@pytest.mark.parametrize(
    ("column", "cell", "kind"),
    [
        ("messages in", lambda row: 100 + row % 7, "rate"),
        ("messages in", lambda row: 100, "rate"),
        ("messages in", lambda row: 100 * (row % 90), "counter"),
        ("input_rate", lambda row: row, "rate"),
        ("produced/s", lambda row: row, "rate"),
        ("kafka_topic_partition_current_offset", lambda row: 100 + row % 7, "rate"),
        ("High watermark", lambda row: 100 * row, "offset"),
    ],
)
def test_a_counts_kind_follows_from_its_values(client, column, cell, kind):
    content = incident(["Time", "lag", column], lambda row, lag: [lag, cell(row)])
    assert read(client, {"a.csv": content})["document"]["measures"]["produced"]["kind"] == kind


def test_panels_with_one_legend_are_told_apart_by_their_files(client):
    files = {
        "Lag-data.csv": incident(["Time", "Value"], lambda _, lag: [lag]),
        "Messages in per minute-data.csv": incident(["Time", "Value"], lambda *_: [6000]),
    }
    found = read(client, files)
    assert (found["problems"], peak_of(found)) == ([], PEAK)
    assert found["plots"][0]["series"]["produced"][-1] == pytest.approx(100)
    assert found["measures"][0]["from"] == "Value in Lag-data.csv"


def test_a_doubt_is_put_to_its_control_until_a_column_is_chosen(client):
    header = ["Time", "lag orders", "lag audit", "end offset"]
    files = {"a.csv": incident(header, lambda row, lag: [7, lag, 1_000_000 * row])}
    assert controls_of(read(client, files)) == ["measure-lag"]
    assert peak_of(read(client, files, measures={"lag": {"from": "lag audit"}})) == PEAK


def test_a_wrong_number_is_refused_though_the_files_were_read_without_it(client):
    files = {"lag.csv": AWKWARD["base"], "in.csv": OFFSETS}
    assert controls_of(read(client, files)) == []
    wrong = read(client, files, measures={"consumers": {"constant": "six"}})
    assert controls_of(wrong) == ["constant-consumers"]


@pytest.mark.parametrize("values", [[], [0, 0], [3, 481_532]])
def test_whole_numbers_are_plotted_even_if_there_are_none(values):
    assert listed(np.array(values, np.int64)) == values


def test_a_long_file_is_looked_through_and_its_worst_group_is_chosen(client):
    rows = [
        {"time": 1.7e9 + 15 * row, "metric": metric, "group": group, "value": value(row) * size}
        for metric, value in (("lag", lambda _: 5), ("committed_offset", lambda row: row))
        for group, size in (("quiet", 1), ("-busy", 9))
        for row in range(40)
    ]
    files = {"a.jsonl": "\n".join(map(json.dumps, rows)).encode()}
    found = read(client, files)
    assert (found["groups"], found["group"], peak_of(found)) == (["-busy", "quiet"], "-busy", 45)
    assert peak_of(read(client, files, group="quiet")) == 5


def test_corrections_and_a_mappings_own_text_overrule_the_guesses(client):
    files = {"a.csv": EXAMPLE.read_bytes()}
    measures = {
        "lag": {"from": ""},
        "shed": {"from": "a column of a file that was removed"},
        "consumers": {"constant": "6"},
        "downstream": {"unit": "us"},
    }
    found = read(client, files, measures=measures)["document"]["measures"]
    assert ("lag" in found, found["consumers"]) == (False, {"constant": 6})
    assert (found["downstream"]["unit"], found["shed"]["from"]) == ("us", "shed_total")
    text = 'version = 2\n[measures]\nlag.from = "members"\nconsumed = {from="lag", kind="rate"}'
    assert peak_of(read(client, files, mapping=text)) == 12


@pytest.mark.parametrize(
    ("corrections", "control"),
    [
        ({"cells": {"timezone": "Mars/Olympus"}}, "timezone"),
        ({"cells": {"stale_after": "soon"}}, "stale_after"),
        ({"cells": {"time": "nowhere"}}, "time"),
        ({"measures": {"consumers": {"constant": ""}}}, "constant-consumers"),
        ({"mapping": "version = 2\nsurprise = 1"}, "mapping"),
    ],
)
def test_a_wrong_correction_still_gets_the_form_and_names_its_control(client, corrections, control):
    found = read(client, {"a.csv": EXAMPLE.read_bytes()}, **corrections)
    assert (controls_of(found), len(found["measures"])) == ([control], 8)


@pytest.mark.parametrize(
    ("job", "changes", "control"),
    [
        ("compare", {"traffic": "0"}, "traffic"),
        ("compare", {"max_wait": "soon"}, "max_wait"),
        ("compare", {"start_consumers": "2.5"}, "start_consumers"),
        ("compare", {"planner": True}, "max_wait"),
        ("compare", {"site": "version = 9"}, "site"),
        ("compare", {"runbooks": [{"name": "../../etc/x", "text": "version = 1"}]}, "runbook-0"),
        ("compare", {"runbooks": [{"name": "site", "text": "version = 1"}]}, "runbook-0"),
        ("compare", {"runbooks": [{"name": "mine", "text": "kind: Pod"}]}, "runbook-0"),
        ("tune", {"runbook": {"name": "a", "text": example.RUNBOOKS[0].read_text()}}, "max_wait"),
        ("fit", {"site": None, "partitions": "0"}, "partitions"),
        ("fit", {"site": None, "partitions": "12", "start_delay": "-1"}, "start_delay"),
    ],
)
def test_a_refusal_names_a_control_and_no_flag(client, job, changes, control):
    recording = uploaded(client, {"a.csv": EXAMPLE.read_bytes()})
    body = {"recording": recording, "site": example.SITE.read_text()} | changes
    last = last_line(client, f"pipeline/{job}", body)
    assert (last["code"], last["control"]) == ("VALIDATION_ERROR", control)
    assert "--" not in last["detail"]


@pytest.mark.parametrize(("days", "partitions", "words"), [(17, "1", "16 days"), (7, "400", "5 d")])
def test_too_much_to_play_is_refused_before_any_of_it_is(client, days, partitions, words):
    content = f"time,lag,end_offset\n1700000000,1,0\n{1_700_000_000 + days * 86_400},1,9\n"
    body = {"recording": uploaded(client, {"a.csv": content.encode()}), "partitions": partitions}
    assert words in last_line(client, "pipeline/fit", body)["detail"]


def test_a_dropped_text_is_known_by_its_look(client):
    texts = [example.SITE, example.FOLDER / "mapping.toml", *example.RUNBOOKS[:2]]
    found = [
        result_of(client, "pipeline/recognise", {"name": it.name, "text": it.read_text()})
        for it in texts
    ]
    assert [it["kind"] for it in found] == ["site", "mapping", "runbook", "runbook"]
    assert found[-1]["name"] == "on-call"
