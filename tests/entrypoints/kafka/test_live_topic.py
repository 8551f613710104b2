import json

import pytest
from real_kafka import QUICK_TO_NOTICE
from sidecar import eventually, running_sidecar

pytestmark = pytest.mark.slow

GROUPS = "abcdef"
LAGS = [0, 0, 0, 900, 1800, 2700, 2800, 900, *[0] * 30]


def send(kafka, topic, rows):
    for at, group in ((at, group) for at in rows for group in GROUPS):
        row = {"time": 1_790_000_000 + 15 * at, "group": group, "members": 2}
        row |= {"end_offset": 1000 * at, "lag": LAGS[at]}
        kafka.producer.produce(topic, json.dumps(row), group)
    assert kafka.producer.flush(60) == 0


def committed(kafka, topic):
    return sum(kafka.committed(topic, topic).values())


def sidecar(kafka, topic, out):
    flags = "--site", "auto", "--max-wait", "15s", *kafka.login("rail", QUICK_TO_NOTICE)
    return running_sidecar(kafka.directory, f"{kafka.url}/{topic}?group={topic}", *flags, out=out)


@pytest.mark.parametrize(
    "second_file", ["first.jsonl", pytest.param("second.jsonl", marks=pytest.mark.release)]
)
def test_a_run_that_is_killed_in_an_incident_is_carried_on_as_if_it_had_lived(
    aepo_cli, kafka, tmp_path, second_file
):
    topic = kafka.topic("lag")
    send(kafka, topic, range(6))
    with sidecar(kafka, topic, "first.jsonl") as first:
        # With no file to go by, only what was committed is sure not to come again.
        eventually(lambda: len(first.advice()) == 6 * len(GROUPS))
        eventually(
            lambda: second_file == "first.jsonl" or committed(kafka, topic) == 6 * len(GROUPS)
        )
    send(kafka, topic, range(6, len(LAGS)))
    with sidecar(kafka, topic, second_file) as second:
        eventually(lambda: committed(kafka, topic) == len(LAGS) * len(GROUPS))
        assert second.stop() == 0
    lines = first.advice() + (second.advice() if second.out != first.out else [])
    assert len(lines) == len(LAGS) * len(GROUPS)
    rows = (f"{1_790_000_000 + 15 * at},a,2,{1000 * at},{lag}\n" for at, lag in enumerate(LAGS))
    (path := tmp_path / "whole.csv").write_text(
        "time,group,members,end_offset,lag\n" + "".join(rows)
    )
    whole = aepo_cli("shadow", path, "--site", "auto", "--max-wait", "15s")
    assert "1 incident." in whole.err
    assert [it for it in lines if it["key"] == "group=a"] == [
        json.loads(line) for line in whole.out.splitlines()
    ]
