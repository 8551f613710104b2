import json
import re
import shlex
import time
from collections import Counter
from contextlib import closing
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import pytest
from live_exporter import LiveExporter
from metrics_server import MetricsServer, Proxy
from sidecar import eventually, running_sidecar

pytestmark = pytest.mark.slow

MANUAL = (Path(__file__).parents[2] / "docs/sre/live.md").read_text().replace("\\\n", "")
STEP = 2
TROUBLED = {"refunds", "stuck", "switch"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("prometheus")


@pytest.fixture(scope="module")
def exporter():
    with closing(LiveExporter()) as exporter:
        yield exporter


def manuals_configuration(exporter, aepo):
    text = re.search(r"```yaml\n(.+?)```", MANUAL, re.DOTALL)[1].replace("15s", f"{STEP}s")
    return text.replace("localhost:9308", exporter.address).replace("localhost:9102", aepo)


@pytest.fixture(scope="module")
def prometheus(folder, exporter):
    with closing(MetricsServer("prometheus", folder, exporter.past(STEP))) as server:
        exporter_alone = manuals_configuration(exporter, "").partition("  - job_name: aepo")[0]
        server.configure(exporter_alone.replace("[alerts.yml]", "[]"))
        eventually(lambda: server.query('up{job="kafka"} == 1'))
        yield server


def manuals_command(directory, url, *more):
    """The sidecar is given a free port, and the same --out."""
    flags = re.search(r"aepo shadow http://localhost:9090 (.+?)--out advice.jsonl", MANUAL)[1]
    return running_sidecar(directory, url, *shlex.split(flags), "--step", f"{STEP}s", *more)


def groups_in(result):
    return {each["metric"]["consumergroup"] for each in result}


def test_the_walk_through_ends_in_alerts_and_a_dashboard_with_data(
    prometheus, exporter, folder, tmp_path
):
    with manuals_command(tmp_path, prometheus.url) as sidecar:
        eventually(sidecar.advice)
        (folder / "alerts.yml").write_text(sidecar.get("alerts.yml").text)
        prometheus.configure(manuals_configuration(exporter, sidecar.url().removeprefix("http://")))

        def firing(name):
            return groups_in(prometheus.query(f'ALERTS{{alertname="{name}",alertstate="firing"}}'))

        eventually(lambda: firing("AepoIncident") == TROUBLED)
        eventually(lambda: firing("AepoStalled") == {"stuck"})
        dashboard = sidecar.get("dashboard.json").json()
        (variable,) = (it for it in dashboard["templating"]["list"] if it["type"] == "query")
        metric, label = re.fullmatch(r"label_values\((.+), (.+)\)", variable["query"]).groups()
        chosen = "|".join(each["metric"][label] for each in prometheus.query(metric))
        for target in (it for panel in dashboard["panels"] for it in panel["targets"]):
            query = target["expr"].replace("$pipeline", f"({chosen})")
            assert prometheus.query(query, time=time.time() + 60 * ("offset 1m" in query)), query
        lines = {it["series"]["consumergroup"]: it for it in sidecar.get("groups").json()["groups"]}
        assert sidecar.stop() == 0
    assert (next(iter(lines)), list(lines)[-1]) == ("stuck", "audit")
    assert {name: line["state"] for name, line in lines.items()} == {
        "audit": "steady",
        "refunds": "draining",
        "stuck": "stalled",
        "switch": "growing",
    }
    switch = lines["switch"]
    rates = switch["produced_per_s"], switch["consumed_per_s"]
    assert rates == pytest.approx((150, 90), rel=0.15)
    assert switch["advice"]["consumers"] > switch["consumers"] == 2


def test_a_kill_and_an_outage_lose_and_repeat_no_line_and_no_incident(prometheus, tmp_path):
    def grows(sidecar):
        lines = len(sidecar.advice())
        eventually(lambda: len(sidecar.advice()) >= lines + 2 * len(LiveExporter.GROUPS))

    with manuals_command(tmp_path, prometheus.url) as first:
        grows(first)
    # It died among the lines of one time.
    first.out.write_bytes(first.out.read_bytes()[:-900])
    with closing(Proxy(prometheus.url)) as proxy:
        proxy.refusing = lambda _form, _headers: (503, "starting")
        with manuals_command(tmp_path, proxy.url) as second:
            eventually(lambda: "503" in second.log())
            proxy.refusing = lambda _form, _headers: None
            grows(second)
            grows(second)
            assert second.stop() == 0
    lines = second.advice()
    assert len({line["id"] for line in lines}) == len(lines)
    incidents = [line["incident"] for line in lines if line["incident"]]
    opened = Counter(it["id"] for it in incidents if it["event"] == "opened")
    assert opened == dict.fromkeys((it["id"] for it in incidents), 1)
    assert len(opened) == len(TROUBLED)
    own = [line["time"] for line in lines if line["key"] == "consumergroup=switch"]
    times = [datetime.fromisoformat(text).timestamp() for text in own]
    scraped = prometheus.query('kafka_consumergroup_members{consumergroup="switch"}[1h]')
    expected = [when for when, _ in scraped[0]["values"] if times[0] <= when <= times[-1]]
    # Of two scrapes within one step, only the later is read.
    missed = [pair for pair in pairwise(expected) if pair[0] not in times]
    assert all(later - earlier < STEP for earlier, later in missed)


@pytest.mark.parametrize(
    ("mapping", "flags", "complaint"),
    [
        (None, ["--group", "nobody"], "no group 'nobody'"),
        ('lag.query = "absent_metric"\nconsumed = {query = "up", kind = "offset"}', [], "nothing"),
        ('lag.query = "sum("\nconsumed = {query = "up", kind = "offset"}', [], "measures.lag"),
    ],
)
def test_what_can_give_no_advice_is_refused_at_the_start(
    aepo_cli, prometheus, mapping, flags, complaint
):
    Path("mapping.toml").write_text(f"version = 2\n[measures]\n{mapping}")
    chosen = "mapping.toml" if mapping else "kafka-exporter"
    usual = "--site", "auto", "--max-wait", "30s", "--mapping", chosen
    run = aepo_cli("shadow", prometheus.url, *usual, *flags)
    assert (run.code, run.out) == (2, "")
    assert complaint in run.err


def test_queries_of_ones_own_are_followed_live_and_over_a_past_range(
    aepo_cli, prometheus, tmp_path
):
    (path := tmp_path / "mapping.toml").write_text(
        'version = 2\n[measures]\nlag.query = "sum by (consumergroup) (kafka_consumergroup_lag)"\n'
        'consumed.query = "sum by (consumergroup) (kafka_consumergroup_current_offset)"\n'
        'consumed.kind = "offset"\nconsumers.query = "kafka_consumergroup_members"'
    )
    flags = "--site", "auto", "--max-wait", "30s", "--mapping", str(path), "--group", "stuck"
    with running_sidecar(tmp_path, prometheus.url, *flags) as sidecar:
        live = eventually(sidecar.advice)[0]
    past = aepo_cli("shadow", prometheus.url, *flags, "--start", "10m").out.splitlines()[-1]
    for line in live, json.loads(past):
        assert (line["key"], line["state"]) == ("consumergroup=stuck", "stalled")
