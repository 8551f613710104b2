import csv
import io
import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from exporter import exporter_samples, series_name
from fakes import FakeClock
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families
from telemetry import ListLog

from aepo.adapters.server.live.routes import live_app
from aepo.adapters.sources.files import PipedSamples, read_table, stream_settings_of
from aepo.adapters.sources.histories import EXAMPLE, mapped_histories
from aepo.adapters.sources.mappings.known_names import choose_mapping
from aepo.adapters.storage.earlier_lines import last_published
from aepo.application.pipeline.advise.fleet_status import FleetStatus
from aepo.application.recordings.stream.assembler import Assembler
from aepo.application.shadow.follow import Follower
from aepo.entrypoints.cli.pipeline.live_view import showing

STORED = Path(__file__).parents[1] / "stored" / "live-advice-v1.jsonl"
AUTO = ("--site", "auto", "--max-wait", "15s")
HEADER = "time,group,end_offset,lag,members\n"


def as_csv(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(name for row in rows for name in row)))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def layouts():
    samples = list(exporter_samples())
    long = [{"time": t, "__name__": name, **labels, "value": v} for name, labels, v, t in samples]
    wide = {}
    for name, labels, value, time in samples:
        wide.setdefault(time, {"Time": time})[series_name(name, labels)] = value
    messages = [{"time": t, **labels, name: value} for name, labels, value, t in samples]
    twice = [row | {"instance": name} for row in long for name in "xy"]
    patterned = [
        {"time": t, "metric": f"lag-{labels['partition']}" if "lag" in name else "in", "value": v}
        for name, labels, v, t in samples
        if labels.get("topic") == "payments"
        and ("lag" in name or labels == {"partition": "0", "topic": "payments"})
    ]
    return {
        "the example": EXAMPLE.read_text(),
        "long": as_csv(long),
        "wide": as_csv(list(wide.values())),
        "messages": "".join(json.dumps(each) + "\n" for each in messages),
        "two exporters": as_csv(twice),
        "a pattern": as_csv(patterned),
    }


@pytest.mark.parametrize("at_once", [2, 4096])
@pytest.mark.parametrize("layout", layouts())
def test_a_streamed_file_equals_its_batch_reading(layout, at_once, monkeypatch, tmp_path):
    monkeypatch.setattr(f"{PipedSamples.__module__}.BATCH_ROWS", at_once)
    (path := tmp_path / "mapping.toml").write_text(
        'version = 2\n[measures]\nlag.from = "lag-*"\nconsumers.constant = 2\n'
        'produced = { from = "in", kind = "offset" }'
    )
    content = [layouts()[layout].encode()]
    mapping = choose_mapping(path if layout == "a pattern" else None)
    assembler = Assembler(stream_settings_of(mapping, None, in_time_order=True))
    batches = PipedSamples(content, "rows", mapping).batches()
    readings = [reading for samples in batches for reading in assembler.take(samples, 0.0)]
    histories = mapped_histories([read_table(content, "rows", mapping)], mapping)
    assert len(readings) == sum(len(history.times) for history in histories)
    for history in histories:
        own = [snapshot for labels, snapshot in readings if dict(labels) == history.series]
        assert [it.time for it in own] == history.times.tolist()
        for name in ("lag", "produced", "shed", "consumers"):
            assert [getattr(it, name) for it in own] == pytest.approx(getattr(history, name))
        assert {it.diagnostics for it in own} == {()}


@pytest.fixture
def piped(aepo_cli, monkeypatch, tmp_path):
    def run(text, *flags):
        (path := tmp_path / "input").write_text(text)
        with path.open() as file:
            monkeypatch.setattr(sys, "stdin", file)
            return aepo_cli("shadow", "-", *flags)

    return run


def surge(rows):
    lags = [0, 0, 0, 900, 1800, 2700, 900, *[0] * 30]
    return HEADER + "".join(
        f"{1_790_000_000 + 15 * at},a,{1000 * at},{lags[at]},2\n" for at in rows
    )


def lines_of(text):
    return list(map(json.loads, text.splitlines()))


def test_a_file_and_a_pipe_give_the_same_lines(piped, aepo_cli):
    Path("rows.csv").write_text(surge(range(37)))
    run = aepo_cli("shadow", "rows.csv", *AUTO)
    assert run.out == piped(surge(range(37)), *AUTO).out
    assert "37 readings of 1 pipeline" in run.err
    assert "1 incident." in run.err


def test_speed_paces_a_recording_and_changes_no_line(aepo_cli, monkeypatch):
    pauses = []
    clock = SimpleNamespace(sleep=pauses.append, monotonic=lambda: sum(pauses))
    monkeypatch.setattr(f"{PipedSamples.__module__}.time", clock)
    Path("rows.csv").write_text(surge(range(5)) + "1790009000,a,9000,0,2\n")
    paced = aepo_cli("shadow", "rows.csv", *AUTO, "--speed", "5")
    assert paced.out == aepo_cli("shadow", "rows.csv", *AUTO).out
    assert pauses == [0, 3, 3, 3, 3, 30]


@pytest.mark.parametrize("again", [range(37), range(6, 37)], ids=["from the top", "from now"])
def test_a_second_run_goes_on_from_the_first_ones_lines(piped, again):
    piped(surge(range(6)), *AUTO, "--out", "advice.jsonl")
    with Path("advice.jsonl").open("a") as file:
        file.write('{"id":"torn')
    assert piped(surge(again), *AUTO, "--out", "advice.jsonl").code == 0
    lines = lines_of(Path("advice.jsonl").read_text())
    incidents = [line["incident"] for line in lines if line["incident"]]
    events = [it["event"] for it in incidents]
    assert len({line["id"] for line in lines}) == len(lines) == 37
    assert (events.count("opened"), events.count("closed")) == (1, 1)
    assert len({it["id"] for it in incidents}) == 1


def keys_in(document, prefix=""):
    inner = (keys_in(it, f"{key}.") for key, it in document.items() if isinstance(it, dict))
    return {prefix + key for key in document}.union(*inner)


def test_stored_lines_are_read_back_and_todays_have_all_their_keys(aepo_cli):
    (told,) = last_published(STORED, 3600).values()
    stored = lines_of(STORED.read_text())
    assert told.incident.why == stored[-1]["incident"]["why"]
    today = lines_of(aepo_cli("shadow", "example", "--site", "example").out)
    assert keys_in(stored[-1]) <= set().union(*map(keys_in, today))
    assert {line["id"] for line in stored} <= {line["id"] for line in today}


def test_a_runbook_is_dry_run(aepo_cli):
    run = aepo_cli("shadow", "example", "--site", "example", "--runbook", "example/on-call.toml")
    assert any(line["advice"]["pages"] for line in lines_of(run.out) if line["advice"])


def test_bad_rows_in_a_stream_are_counted_and_end_nothing(piped):
    rows = surge(range(4)).splitlines(keepends=True)
    bad = ['"stray\n', "never,a,1,1,1\n", "1790000020,a,lots,5,2\n", "1790000001,a,1,1,1\n"]
    run = piped("".join([*rows[:3], *bad, *rows[3:]]), *AUTO)
    assert (run.code, len(lines_of(run.out))) == (0, 5)
    for words in ("no valid CSV", "no readable time", "count as missing", "3 values came too late"):
        assert words in run.err


@pytest.mark.parametrize(
    ("text", "flags", "complaint"),
    [
        (HEADER, ["--site", "auto"], "needs --max-wait"),
        (HEADER, ["--max-wait", "1s"], "needs --site"),
        (HEADER, ["--site", "none.toml", "--max-wait", "1s"], "none.toml"),
        (HEADER, [*AUTO, "--policy", "heuristic"], "needs a fitted site"),
        (HEADER, [*AUTO, "--runbook", "x", "--allow-shedding"], "can't go with --runbook"),
        (HEADER, [*AUTO, "--min-consumers", "5", "--max-consumers", "2"], "below the fewest"),
        (HEADER, [*AUTO, "--speed", "2"], "is for a recording"),
        (HEADER, [*AUTO, "--budget", "3"], "for the rail's"),
        (HEADER, [*AUTO, "--mapping", EXAMPLE.with_name("mapping.toml")], "has nothing for"),
        (HEADER, AUTO, "no row that could be read"),
        ("time,lag\n1,2\n", AUTO, "needs two of lag"),
        ("time,depth\n1,2\n", AUTO, "needs a --mapping"),
        ('{"depth": 1}\n', AUTO, "needs a --mapping"),
        (surge(range(3)), [*AUTO, "--group", "b"], "no reading of the group 'b'"),
    ],
)
def test_a_wrong_configuration_is_refused(piped, text, flags, complaint):
    run = piped(text, *flags)
    assert (run.code, run.out) == (2, "")
    assert complaint in run.err


class NoTotals:
    def metrics(self, latest):
        return []


@pytest.fixture
def board():
    """`calm` is steady, and the other is in an incident."""
    board, stored = FleetStatus(clock := FakeClock(), 15.0), lines_of(STORED.read_text())
    odd = {"state": 'x"\n\x1b[2J[red]', "9 lives": "y"}
    board.post(stored[1] | {"key": "calm", "series": {"group": "calm"}}, 0.0, 2.0, 0.0)
    board.post(stored[-1] | {"key": "odd", "series": odd}, 0.0, 2.0, 0.0)
    board.test_clock = clock
    return board


def test_the_port_serves_each_pipeline_and_nothing_stale_looks_current(board):
    client = TestClient(live_app(Follower(NoTotals(), FakeClock(), ListLog()), board))

    def metrics():
        families = text_string_to_metric_families(client.get("/metrics").text)
        samples = [it for each in families for it in each.samples if "pipeline" in it.labels]
        return {it.name[14:]: it for it in samples if it.labels["pipeline"] == "odd"}

    listed = client.get("/groups?limit=1").json()
    assert (listed["count"], listed["incidents"], len(listed["groups"])) == (2, 1, 1)
    detail = client.get("/group", params={"key": listed["groups"][0]["key"]}).json()
    advised = metrics()["advised_consumers"]
    assert [advised.value] == detail["history"]["advised"] == [detail["advice"]["consumers"]]
    assert advised.labels.keys() == {"pipeline", "series_state", "series_9_lives"}
    assert [client.get(it).status_code for it in ("/group?key=x", "/groups?limit=x")] == [404, 400]
    assert client.get("/dashboard.json").json()["panels"]
    assert "AepoIncident" in client.get("/alerts.yml").text
    odd = board.worst_first()[0].line | {"max_wait_s": 30.0}
    board.post(odd, 0.0, 2.0, 0.0, warming_up=True)
    assert metrics().keys() == {"stale", "reading_age_seconds", "max_wait_seconds"}
    board.post(odd, 0.0, 2.0, 0.0)
    board.test_clock.now += 61
    assert {name: it.value for name, it in metrics().items()} == {
        "stale": 1,
        "reading_age_seconds": 61,
        "incident_open": 1,
        "incident_cause": 1,
        "max_wait_seconds": 30,
    }
    assert client.get("/group?key=odd").json()["stale"]


def test_the_terminal_shows_the_worst_first_and_labels_stay_text(board, capsys):
    with showing(board, "Asia/Kolkata", live=False) as view:
        view.write(lines_of(STORED.read_text()))
    out = capsys.readouterr().out
    assert ("\x1b" in out, out.count("opened"), "IST" in out) == (False, 1, True)
    assert out.index("[red]") < out.index("calm")
