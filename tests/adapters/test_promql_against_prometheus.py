"""The evaluator gives what the real Prometheus gives, on generated queries and rules."""

import json
import subprocess
from random import Random

import httpx2
import numpy as np
import pytest
import queries
from metrics_server import MetricsServer
from queries import SERIES, Expressions, evaluated

from aepo.adapters.promql import parse
from aepo.adapters.simulation.promql_machine import COMPILED
from aepo.application.promql import INTERPRETED, firing
from aepo.domain.promql.lowering import RecordingRule
from aepo.domain.promql.machine.program import ABSENT, NO_SAMPLE

pytestmark = pytest.mark.slow
START, ROWS = 1_700_000_007, 240


def written(labels):
    pairs = ",".join(f'{label}="{it}"' for label, it in labels.items() if label != "__name__")
    return f"{labels['__name__']}{{{pairs}}}"


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    times = START + 15.0 * np.arange(ROWS) + np.random.default_rng(0).integers(0, 4, ROWS)
    values = queries.samples(1, ROWS)
    samples = [
        (written(labels), value, int(time))
        for labels, column in zip(SERIES, values.T, strict=True)
        for time, value in zip(times, column, strict=True)
        if value != NO_SAMPLE
    ]
    server = MetricsServer("prometheus", tmp_path_factory.mktemp("prometheus"), samples)
    with httpx2.Client(base_url=server.url) as client:
        yield client, times, values
    server.close()


def theirs(client, text, time):
    """None where the evaluation fails."""
    reply = client.post("/api/v1/query", data={"query": text, "time": time})
    if reply.status_code == 422:
        return None
    result = reply.raise_for_status().json()["data"]["result"]
    return {frozenset(it["metric"].items()): float(it["value"][1]) for it in result}


def ours(plan, result, row):
    pairs = zip(plan.labels, result.values[row], strict=True)
    found = {frozenset(labels.items()): value for labels, value in pairs if value != ABSENT}
    return None if result.failures[row] else found


def differences(loaded, seed, count):
    """It goes on until `count` queries have had a value, since many are rightly empty or fail."""
    (client, times, values), dice, wrong, answered = loaded, Random(seed), [], 0
    while answered < count:
        text = Expressions(dice).vector(dice.choice([1, 1, 2, 2, 3]))
        at = np.sort([dice.choice(times), *dice.sample(range(START, START + 4000), 2)])
        plan, result = evaluated(text, times, values, at, COMPILED)
        answered += result.present.any()
        interpreted = evaluated(text, times, values, at, INTERPRETED)[1]
        np.testing.assert_allclose(interpreted.values, result.values, 1e-12, err_msg=text)
        for row, time in enumerate(at):
            real, own = theirs(client, text, time), ours(plan, result, row)
            if own != (real and pytest.approx(real, rel=1e-9, abs=1e-9, nan_ok=True)):
                wrong.append((text, time, real, own))
                break
    return wrong


def test_500_generated_queries_have_prometheus_values_labels_and_failures(loaded):
    assert differences(loaded, seed=25, count=500) == []


def promtool(folder, rules, interval, values, expected):
    def spelled(value):
        return {NO_SAMPLE: "_", ABSENT: "stale"}.get(value, f"{value:.0f}")

    series = [
        {"series": written(labels), "values": " ".join(map(spelled, column))}
        for labels, column in zip(SERIES, values.T, strict=True)
    ]
    test = {"interval": "15s", "input_series": series, "alert_rule_test": expected}
    suite = {"rule_files": ["rules.yml"], "evaluation_interval": f"{interval}s", "tests": [test]}
    (folder / "rules.yml").write_text(json.dumps({"groups": [{"name": "all", "rules": rules}]}))
    (folder / "test.yml").write_text(json.dumps(suite))
    command = ["promtool", "test", "rules", "test.yml"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("interval", [15, 40, 60])
def test_generated_alerts_fire_when_promtool_says(tmp_path, interval):
    dice, values = Random(interval), queries.samples(interval, 120, stale=True)
    times, at = 15.0 * np.arange(120), np.arange(0.0, 2100, interval)
    # One is recorded before the alerts and one after them, which they see a round late.
    first = {"record": "topic:lag", "expr": "sum by (group, topic) (lag)", "labels": {"team": "a"}}
    last = {"record": "topic:rate", "expr": "sum by (topic) (rate(produced[2m]))", "labels": {}}
    recorded = [
        RecordingRule(it["record"], parse(it["expr"]), it["labels"], interval * 1000, order)
        for it, order in ((first, 0), (last, 2))
    ]
    expressions = Expressions(dice, ("lag", "produced", "members", "topic:lag", "topic:rate"))
    alerts, expected, changes = [], [], 0
    while len(alerts) < 30:
        text = expressions.vector(dice.choice([0, 1, 2]))
        options = {"rules": recorded, "order": 1, "default_step": interval * 1000}
        _, result = evaluated(text, times, values, at, COMPILED, **options)
        if result.failure or not result.present.any() or "nobody" in text:
            continue  # promtool stops at a failure.
        text = f"({text}) >= {np.nan_to_num(np.median(result.values[result.present])) - 0.0137:.6g}"
        plan, result = evaluated(text, times, values, at, COMPILED, **options)
        name, hold, keep = (
            f"A{len(alerts)}",
            dice.choice([0, 30, 100, 300]),
            dice.choice([0, 0, 90]),
        )
        alerts.append(
            {"alert": name, "expr": text, "for": f"{hold}s", "keep_firing_for": f"{keep}s"}
        )
        fires = firing(result, hold, keep, COMPILED)
        assert (fires == firing(result, hold, keep, INTERPRETED)).all()
        changes += np.count_nonzero(np.diff(fires, axis=0))
        labels = [{k: v for k, v in it.items() if k != "__name__"} for it in plan.labels]
        for time, row in zip(at, fires, strict=True):
            exp_alerts = [{"exp_labels": labels[it]} for it in np.flatnonzero(row)]
            expected.append(
                {"eval_time": f"{time:.0f}s", "alertname": name, "exp_alerts": exp_alerts}
            )
    assert changes > 100
    run = promtool(tmp_path, [first, *alerts, last], interval, values, expected)
    assert run.returncode == 0, (run.stdout + run.stderr)[:3000]

    next(it for it in expected if it["exp_alerts"])["exp_alerts"].pop()
    assert promtool(tmp_path, [first, *alerts, last], interval, values, expected).returncode
