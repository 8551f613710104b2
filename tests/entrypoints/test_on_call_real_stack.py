"""The investigator's queries, unchanged, on a real Prometheus that holds real Kafka incidents.

The lab recorded them: Apache Kafka, Java consumers and kafka_exporter. Each file has a series on
a line, with its values every 15 s, up to three minutes into the fault.
"""

import math
from pathlib import Path

import pytest
from metrics_server import MetricsServer

from aepo.domain.environments.core.tools import ToolResult
from aepo.domain.environments.on_call.players.investigator import investigate
from aepo.domain.environments.on_call.players.reading import Following
from aepo.domain.environments.on_call.tools.query import steps_over, table
from aepo.domain.environments.on_call.world.runs import Row

RECORDINGS, START = Path(__file__).with_name("on_call_incidents"), 1_790_000_010


def samples_in(file):
    for line in file.read_text().splitlines():
        name, *values = line.split()
        for step, value in enumerate(map(float, values)):
            if not math.isnan(value):
                yield name, value, START + 15 * step


def answer(prometheus, now, promql, minutes=25):
    steps, series = steps_over(minutes, now), {}
    for step in steps:
        for each in prometheus.query(promql, time=START + 15 * step):
            series.setdefault(tuple(each["metric"].items()), {})[step] = float(each["value"][1])
    rows = [Row(dict(labels), [*map(values.get, steps)]) for labels, values in series.items()]
    return table(rows, [str(step) for step in steps])


def investigation(ask):
    """Its changes and its diagnosis. There are no logs or manifests, and acts change nothing."""
    rule, text, acts = Following(investigate)(None), "PAGE", []
    while (call := rule(ToolResult(f"[00:00:00] {text}"))).tool != "resolve":
        text = ask(**call.arguments) if call.tool == "query" else ""
        acts += [call.arguments] * (call.tool == "act")
    return acts, call.arguments


@pytest.mark.slow
@pytest.mark.parametrize("cause", ["poison-message", "crash-loop", "sale"])
def test_the_same_queries_lead_to_the_same_diagnosis(tmp_path, cause):
    samples = [*samples_in(RECORDINGS / f"{cause}.txt")]
    last = (max(second for *_, second in samples) - START) // 15
    prometheus = MetricsServer("prometheus", tmp_path, samples)
    try:
        _, found = investigation(lambda **given: answer(prometheus, last, **given))
        _, before = investigation(lambda **given: answer(prometheus, last - 14, **given))
    finally:
        prometheus.close()
    assert (found["cause"], "second_cause" in found) == (cause, False)
    assert before == {"cause": "false-page"}
