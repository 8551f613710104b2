import json
import re
import time
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest
from metrics_server import KINDS, MetricsServer, Proxy, clock_series
from sidecar import eventually, running_sidecar

pytestmark = pytest.mark.slow

POINTS, STEP = 12_000, 15
END = int(time.time()) // 3600 * 3600 - 4 * 3600
START = END - (POINTS - 1) * STEP
SERIES = {
    'lag{partition="0"}': [point % 1000 for point in range(POINTS)],
    'lag{partition="1"}': [1] * POINTS,
    "p99_seconds": ["NaN" if 100 <= point < 200 else 0.25 for point in range(POINTS)],
    'dying{job="a"}': [7] * 10,
    'other{job="a"}': [3] * 60,
    'paths{path="a.b"}': [5] * 60,
    'pod{name="old"}': [100] * 10,
    'pod{name="new"}': [None] * 8 + [200] * 52,
}


@pytest.fixture(scope="module", params=KINDS)
def server(request, tmp_path_factory):
    samples = [
        (name, value, START + point * STEP)
        for name, values in SERIES.items()
        for point, value in enumerate(values)
        if value is not None
    ]
    work = tmp_path_factory.mktemp("metrics")
    with closing(MetricsServer(request.param, work, samples + clock_series())) as server:
        yield server


@pytest.fixture
def prometheus(server):
    return server.url


@pytest.fixture
def proxy(prometheus):
    with closing(Proxy(prometheus)) as proxy:
        yield proxy


def lines(run):
    assert run.code == 0, run.err
    return [json.loads(line) for line in run.out.splitlines()]


def lags(advice):
    return [line["signals"]["kafka_lag"] for line in advice]


def seconds(line):
    return datetime.fromisoformat(line["time"]).timestamp()


def write_mapping(lag, more=""):
    Path("m.toml").write_text(f"stale_after = '1m'\n[signals.kafka_lag]\nquery = '{lag}'\n{more}")
    return ["--mapping", "m.toml"]


def past(points):
    return ["--start", START, "--end", START + (points - 1) * STEP]


def test_a_long_range_with_nan_in_it(aepo_cli, prometheus):
    flags = write_mapping("sum(lag)", "[signals.rolling_p99]\nquery = 'p99_seconds'\nunit = 's'")
    run = aepo_cli("shadow", prometheus, *flags, *past(POINTS))
    advice = lines(run)
    assert lags(advice) == [n % 1000 + 1 for n in range(POINTS)]
    assert {line["signals"]["rolling_p99"] for line in advice} == {250, None}
    assert [n for n, line in enumerate(advice) if line["status"] == "abstain"] == [*range(104, 200)]


@pytest.mark.parametrize(
    "query",
    [
        "dying",
        'sum(dying{job=~"a|b"})',
        "max_over_time(dying[2m])",
        "sum(dying) or vector(0)",
        "last_over_time(dying[1h])",
        'sum({__name__=~"dying|gone"})',
    ],
)
def test_a_dead_series_goes_stale_though_prometheus_repeats_it(aepo_cli, prometheus, query):
    run = aepo_cli("shadow", prometheus, *write_mapping(query), *past(60))
    statuses = [json.loads(line)["status"] for line in run.out.splitlines()]
    assert statuses == ["ok"] * 14 + ["abstain"] * 46


@pytest.mark.parametrize(
    ("query", "cause"),
    [("sum(lag", "refused"), ("sum(lga)", "matches nothing"), ("lag", "several series")],
)
def test_a_bad_query_is_named(aepo_cli, prometheus, query, cause):
    code, out, err = aepo_cli("shadow", prometheus, *write_mapping(query), *past(10))
    assert (code, out) == (2, "")
    assert re.match(f"aepo: signals.kafka_lag: .*{cause}", err)


def test_logged_actions_need_a_query_too(aepo_cli, prometheus):
    def shadow(source):
        flags = write_mapping("sum(lag)", f"[actions.infra_routing]\n{source}")
        return aepo_cli("shadow", prometheus, *flags, *past(10), "--json")

    assert len(lines(shadow("query = 'vector(1)'"))) == 10
    assert "[actions.infra_routing]" in shadow("from = 'mode'").err


def test_a_wrong_address_fails_without_its_password(aepo_cli, prometheus):
    url = prometheus.replace("//", "//me:hunter2@") + "/nowhere"
    code, _, err = aepo_cli("shadow", url, *write_mapping("lag"))
    assert (code, "HTTP 40" in err, "hunter2" in err) == (1, True, False)


def test_a_series_that_died_before_the_range_is_stale_too(aepo_cli, prometheus):
    flags = [*write_mapping("last_over_time(dying[1h])"), "--start", START + 1200]
    advice = lines(aepo_cli("shadow", prometheus, *flags, "--end", START + 1230))
    assert [line["status"] for line in advice] == ["abstain"] * 3


@pytest.mark.parametrize(
    ("query", "first", "last"),
    [
        ('sum({__name__=~"dying|other"})', 10, 3),
        (r'paths{path=~"a\\.b"}', 5, 5),
        ("(sum(errors) or vector(0)) + sum(other)", 3, 3),
        ("sum(gone) or sum(other)", 3, 3),
        ("sum(other) unless sum(gone)", 3, 3),
    ],
)
def test_a_living_query_stays_fresh(aepo_cli, prometheus, query, first, last):
    advice = lines(aepo_cli("shadow", prometheus, *write_mapping(query), *past(60)))
    assert (lags(advice)[0], lags(advice)[-1]) == (first, last)
    assert {line["status"] for line in advice} == {"ok"}


def test_it_says_when_staleness_cannot_be_known(aepo_cli, prometheus):
    run = aepo_cli("shadow", prometheus, *write_mapping("other offset 1m"), *past(10))
    assert (run.code, "won't go stale" in run.err) == (0, True)


def test_only_the_rows_where_two_series_overlap_abstain(aepo_cli, prometheus):
    advice = lines(aepo_cli("shadow", prometheus, *write_mapping("pod"), *past(60)))
    assert (lags(advice)[7:10], lags(advice)[-1]) == ([100, None, None], 200)
    assert "several series" in advice[8]["warnings"][0]


@pytest.mark.parametrize(("aligning", "first"), [(False, 7), (True, 15)])
def test_points_are_placed_by_their_own_timestamps(aepo_cli, proxy, aligning, first):
    proxy.aligning = aligning
    flags = [*write_mapping("time() % 100000"), "--start", START + 7, "--end", START + 907]
    advice = lines(aepo_cli("shadow", proxy.url, *flags))
    assert [seconds(line) for line in advice] == [*range(START + first, START + 908, STEP)]
    assert lags(advice) == [seconds(line) % 100000 for line in advice]


@pytest.mark.parametrize(
    ("extra", "status", "words"),
    [
        ({"warnings": ["a store is down"]}, "ok", "a store is down"),
        ({"isPartial": True}, "abstain", "partial"),
    ],
)
def test_a_reply_that_is_not_whole_is_not_taken_as_whole(aepo_cli, proxy, extra, status, words):
    proxy.extra = extra
    advice = lines(aepo_cli("shadow", proxy.url, *write_mapping("other"), *past(3)))
    assert [(it["status"], words in it["warnings"][0]) for it in advice] == [(status, True)] * 3


def test_headers_are_sent_and_the_servers_reason_is_shown(aepo_cli, proxy, monkeypatch):
    def needing_a_tenant(_form, headers):
        if (headers["X-Scope-OrgID"], headers["X-Key"]) != ("rail", "hunter2"):
            return 401, f"no org id\x1b[2J for {headers['X-Key']}"
        return None

    proxy.refusing = needing_a_tenant
    monkeypatch.setenv("PROMETHEUS_HEADERS", "X-Key: hunter2")
    command = ["shadow", proxy.url, *write_mapping("other"), *past(2)]
    code, _, err = aepo_cli(*command)
    assert (code, err.endswith("(HTTP 401): no org id\\x1b[2J for ***\n")) == (1, True)
    assert lags(lines(aepo_cli(*command, "--header", "X-Scope-OrgID: rail"))) == [3, 3]
    monkeypatch.setenv("PROMETHEUS_HEADERS", "hunter2")
    code, _, err = aepo_cli(*command)
    assert (code, "line 1" in err, "hunter2" in err) == (2, True, False)


def test_a_live_run_outlasts_trouble_and_a_restart_and_misses_no_point(aepo_cli, proxy, tmp_path):
    def refusing(form, _headers):
        if form["query"] == "clock" and float(form["start"]) <= cursed <= float(form["end"]):
            return 422, json.dumps({"error": "many-to-many matching"})
        return None

    assert "matches nothing" in aepo_cli("shadow", proxy.url, *write_mapping("lga")).err
    command = (tmp_path, proxy.url, *write_mapping("clock"), "--step", "1s")
    with running_sidecar(*command) as sidecar:
        cursed = seconds(eventually(sidecar.advice)[-1]) + 3
        proxy.refusing = lambda *_: (401, "token expired")
        eventually(lambda: "token expired" in sidecar.log())
        proxy.refusing = refusing
        eventually(lambda: seconds(sidecar.advice()[-1]) > cursed)
        before = len(sidecar.advice())
    with running_sidecar(*command) as sidecar:
        eventually(lambda: len(sidecar.advice()) > before + 2)
        assert sidecar.stop() == 0
        advice = sidecar.advice()
    times = [seconds(advice[0]) + n for n in range(len(advice))]
    assert [seconds(line) for line in advice] == times
    assert lags(advice) == [None if each == cursed else each % 1000 for each in times]
    assert "many-to-many" in advice[times.index(cursed)]["warnings"][0]
