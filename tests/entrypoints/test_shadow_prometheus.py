import json
import re
import subprocess
import time
from pathlib import Path

import httpx2
import pytest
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
}


@pytest.fixture(scope="module")
def prometheus(tmp_path_factory):
    work = tmp_path_factory.mktemp("prometheus")
    samples = (
        f"{name} {value} {START + point * STEP}\n"
        for name, values in SERIES.items()
        for point, value in enumerate(values)
    )
    (work / "samples").write_text("".join([*samples, "# EOF\n"]))
    (work / "config.yml").write_text("scrape_configs: []\n")
    load = "promtool tsdb create-blocks-from openmetrics --max-block-duration=744h samples data"
    subprocess.run(load.split(), cwd=work, check=True, capture_output=True)
    serve = "prometheus --config.file=config.yml --storage.tsdb.path=data"
    serve += " --web.listen-address=127.0.0.1:0"
    with (
        (work / "log").open("w") as log,
        subprocess.Popen(serve.split(), cwd=work, stderr=log) as process,
    ):
        try:
            listening = r"Listening on.*address=(127.0.0.1:\d+)"
            url = (
                "http://" + eventually(lambda: re.search(listening, (work / "log").read_text()))[1]
            )
            eventually(lambda: httpx2.get(f"{url}/-/ready").is_success)
            yield url
        finally:
            process.kill()


def write_mapping(lag, more=""):
    Path("m.toml").write_text(f"stale_after = '1m'\n[signals.kafka_lag]\nquery = '{lag}'\n{more}")
    return ["--mapping", "m.toml"]


def past(points):
    return ["--start", START, "--end", START + (points - 1) * STEP]


def test_a_long_range_with_nan_in_it(aepo_cli, prometheus):
    flags = write_mapping("sum(lag)", "[signals.rolling_p99]\nquery = 'p99_seconds'\nunit = 's'")
    run = aepo_cli("shadow", prometheus, *flags, *past(POINTS))
    advice = [json.loads(line) for line in run.out.splitlines()]
    assert [line["signals"]["kafka_lag"] for line in advice] == [
        n % 1000 + 1 for n in range(POINTS)
    ]
    assert {line["signals"]["rolling_p99"] for line in advice} == {250, None}
    assert [n for n, line in enumerate(advice) if line["status"] == "abstain"] == [*range(104, 200)]
    found = aepo_cli("backtest", prometheus, *flags, *past(POINTS), "--json").json
    assert found["recording"]["steps"] == POINTS - 1 - 97


@pytest.mark.parametrize("query", ["dying", 'sum(dying{job=~"a|b"})', "max_over_time(dying[2m])"])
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
    def backtest(source):
        flags = write_mapping("sum(lag)", f"[actions.infra_routing]\n{source}")
        return aepo_cli("backtest", prometheus, *flags, *past(10), "--json")

    assert backtest("query = 'vector(1)'").json["results"][0]["policy"] == "logged actions"
    assert "[actions.infra_routing]" in backtest("from = 'mode'").err


def test_a_wrong_address_fails_without_its_password(aepo_cli, prometheus):
    url = prometheus.replace("//", "//me:hunter2@") + "/nowhere"
    code, _, err = aepo_cli("shadow", url, *write_mapping("lag"))
    assert (code, "HTTP 404" in err, "hunter2" in err) == (1, True, False)


def test_live_polling(aepo_cli, prometheus, tmp_path):
    assert "matches nothing" in aepo_cli("shadow", prometheus, *write_mapping("lga")).err
    flags = write_mapping("time() % 1000")
    with running_sidecar(tmp_path, prometheus, *flags, "--step", "1s") as sidecar:
        eventually(lambda: len(sidecar.advice()) >= 4)
        assert sidecar.stop() == 0
        first, *lags = (line["signals"]["kafka_lag"] for line in sidecar.advice())
    assert lags == [(first + n + 1) % 1000 for n in range(len(lags))]
