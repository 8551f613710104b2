"""`aepo record` and `aepo shadow` with no topic, as a user who has only Describe rights."""

import csv
import multiprocessing
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from confluent_kafka.admin import NewPartitions
from real_kafka import QUICK_TO_NOTICE, dead_address, done
from sidecar import eventually, running_sidecar
from telemetry import ListLog

from aepo import pipeline
from aepo.adapters.sources.opening import poll_brokers
from aepo.application.recordings.selection import GroupSelection

pytestmark = pytest.mark.slow

END, COMMIT = "kafka_topic_partition_current_offset", "kafka_consumergroup_current_offset"
MEMBERS = "kafka_consumergroup_members"
BRIEFLY = "--every", "0.2s", "--for", "0.4s", "--out", "rec.csv"
SHADOW = "--site", "auto", "--max-wait", "60s", "--every", "0.5s"


def rows(path):
    text = path.read_text() if path.exists() else ""
    return list(csv.DictReader(text[: text.rfind("\n") + 1].splitlines()))


def last_offsets(path, group):
    found = [it for it in rows(path) if it["consumergroup"] == group and it["partition"]]
    last = [it for it in found if it["time"] == found[-1]["time"]]
    return [(it["topic"], int(it[END]), it[COMMIT] and int(it[COMMIT])) for it in last]


def ours(kafka, user="sre"):
    return *kafka.login(user), "--group", f"{kafka.prefix}*"


def idle_group(kafka, name="pay", ends=(5, 7), commits=(2, 7)):
    topic = kafka.topic(name, len(ends))
    kafka.send(topic, ends)
    kafka.commit(topic, topic, commits)
    return topic


@contextmanager
def recorder(kafka, *flags):
    command = [sys.executable, "-m", "aepo", "record", kafka.url, "--out", "rec.csv", *flags]
    with (
        (kafka.directory / "record.log").open("w") as log,
        subprocess.Popen(command, stderr=log, cwd=kafka.directory) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


def test_each_kind_of_group_is_recorded_and_nothing_is_changed(aepo_cli, kafka, tmp_path):
    topic = kafka.topic("pay", 3)
    kafka.send(topic, [5, 7, 9])
    kinds = {
        "range": (2, {"partition.assignment.strategy": "range", **QUICK_TO_NOTICE}),
        "cooperative-sticky": (1, {"partition.assignment.strategy": "cooperative-sticky"}),
        "uniform": (2, {"group.protocol": "consumer"}),
    }
    with ExitStack() as stack:
        members = []
        for name, (size, settings) in kinds.items():
            kafka.commit(kafka.prefix + name, topic, [1, 7])
            for _ in range(size):
                quiet = settings | {"enable.auto.commit": False}
                members.append(stack.enter_context(kafka.consumer(kafka.prefix + name, quiet)))
                members[-1].subscribe([topic])
        while not all(it.assignment() for it in members):
            for member in members:
                member.poll(0.01)
        run = aepo_cli("record", kafka.url, *ours(kafka), *BRIEFLY)
    assert (run.code, "readings of 3 groups to rec.csv" in run.err) == (0, True), run.err
    path = tmp_path / "rec.csv"
    assert {(it[MEMBERS], it["protocol"], it["assignor"]) for it in rows(path) if it[MEMBERS]} == {
        ("2", "classic", "range"),
        ("1", "classic", "cooperative-sticky"),
        ("2", "consumer", "uniform"),
    }
    for name in kinds:
        expected = [(topic, 5, 1), (topic, 7, 7), (topic, 9, "")]
        assert last_offsets(path, kafka.prefix + name) == expected
        assert kafka.committed(kafka.prefix + name, topic) == {0: 1, 1: 7}
    read = {it.group: it for it in pipeline.read(path)}[kafka.prefix + "uniform"]
    assert (read.lag[-1], read.consumers[-1]) == (4, 2)
    assert (read.protocol, read.assignor) == ("consumer", "uniform")


def test_a_backlogs_age_is_known_from_the_first_reading(aepo_cli, kafka, tmp_path):
    topic, now = kafka.topic("pay", 2), time.time()
    for age in (90_000, 7200, 3600, 3599, 600, 30, 20, 10):
        kafka.producer.produce(topic, b"m", partition=0, timestamp=int((now - age) * 1000))
    kafka.send(topic, [0, 3])
    for name, commit in {"hour": 2, "minutes": 4}.items():
        kafka.commit(kafka.prefix + name, topic, [commit, 3])
    assert aepo_cli("record", kafka.url, *ours(kafka), *BRIEFLY).code == 0
    hour, minutes = pipeline.read(tmp_path / "rec.csv")
    assert hour.times[0] - hour.waits[0] == pytest.approx(now - 3600, abs=36)
    assert minutes.times[0] - minutes.waits[0] == pytest.approx(now - 600, abs=0.01)


def test_both_go_on_through_a_restart_a_deleted_topic_and_added_partitions(kafka, tmp_path):
    pay, gone, path = idle_group(kafka), kafka.topic("gone", 1), tmp_path / "rec.csv"
    kafka.producer.produce(gone, b"m", timestamp=int((began := time.time() - 900) * 1000))
    kafka.send(gone, [3])
    kafka.commit(pay, gone, [0])
    flags = *kafka.login("sre", {"socket.timeout.ms": 3000}), "--group", pay
    with (
        recorder(kafka, *flags, "--every", "0.5s") as process,
        running_sidecar(tmp_path, kafka.url, *flags, *SHADOW) as shadow,
    ):

        def both_see(lag, *offsets):
            eventually(lambda: last_offsets(path, pay) == list(offsets), 60)
            eventually(lambda: [it["lag"] for it in shadow.advice()[-1:]] == [lag], 60)

        both_see(7, (gone, 4, 0), (pay, 5, 2), (pay, 7, 7))
        assert 900 <= shadow.advice()[0]["wait_s"] <= time.time() - began
        # A partition with a single reading would be taken for a stray row.
        eventually(lambda: sum(it["topic"] == gone for it in rows(path)) > 3)
        with kafka.outage():
            eventually(lambda: "waiting for Kafka" in shadow.log())
        done(kafka.admin.delete_topics([gone]))
        done(kafka.admin.create_partitions([NewPartitions(pay, 3)]))
        kafka.await_partitions(pay, 3)
        eventually(lambda: len(kafka.producer.list_topics(pay).topics[pay].partitions) == 3)
        kafka.send(pay, [0, 0, 10])
        kafka.commit(pay, pay, [2, 7, 4])
        both_see(9, (pay, 5, 2), (pay, 7, 7), (pay, 10, 4))
        eventually(lambda: sum(it[COMMIT] == "4" for it in rows(path)) > 3)
        process.kill()
        assert shadow.stop() == 0
        for log in (shadow.log(), (tmp_path / "record.log").read_text()):
            assert ("no longer waiting for Kafka" in log, "hunter2" in log) == (True, False), log
    assert gone not in kafka.topics()
    (history,) = pipeline.read(path)
    assert (history.lag[0], history.lag[-1]) == (7, 9)


def test_in_a_fleet_a_member_that_joins_or_leaves_is_seen_at_the_next_reading(kafka):
    pay, config = idle_group(kafka), Path(kafka.login("sre")[1])
    for number in range(11):
        kafka.commit(f"{pay}{number}", pay, [0, 0])
    with poll_brokers(kafka.url, config, GroupSelection.of(f"{pay}*"), ListLog()) as poller:

        def members():
            return {it.name: it.members for it in poller.read().groups if it.members is not None}

        assert members() == {}
        with kafka.consumer(pay) as member:
            member.subscribe([pay])
            eventually(lambda: (member.poll(0.05), member.assignment())[1])
            assert members() == members() == {pay: 1}
        assert members() == {pay: 0}


def test_a_crash_of_the_client_library_costs_no_reading(kafka):
    pay, config = idle_group(kafka), Path(kafka.login("sre")[1])
    others = set(multiprocessing.active_children())
    with poll_brokers(kafka.url, config, GroupSelection.of(pay), ListLog()) as poller:
        before = poller.read()
        (client,) = set(multiprocessing.active_children()) - others
        client.kill()
        assert poller.read().ends == before.ends == {(pay, 0): 5, (pay, 1): 7}
    assert set(multiprocessing.active_children()) == others


def test_what_the_user_may_not_see_is_left_out(aepo_cli, kafka, tmp_path):
    pay, hidden, secret = (idle_group(kafka, it) for it in ("pay", "hidden", "secret"))
    with (
        kafka.denying("sre", "describe", "group", hidden),
        kafka.denying("sre", "describe", "topic", secret),
    ):
        run = aepo_cli("record", kafka.url, *ours(kafka), hidden, *BRIEFLY)
    assert run.code == 0, run.err
    assert {it["consumergroup"] for it in rows(tmp_path / "rec.csv")} == {pay}
    assert run.err.count(f"lacks the Describe right on the group (1 group: '{hidden}')") == 1
    assert run.err.count(f"lacks the Describe right (1 group: '{secret}')") == 1


@pytest.mark.parametrize("command", [("record", *BRIEFLY), ("shadow", *SHADOW)])
@pytest.mark.parametrize(
    ("user", "changes", "cause"),
    [
        ("sre", {"sasl.password": "hunter2-wrong"}, "Kafka refused the login: check sasl.username"),
        ("sre", {"ssl.ca.location": None}, "Kafka's certificate is not trusted: ssl.ca.location"),
        ("nobody", {}, "lacks the Describe right on the groups"),
        ("groups-only", {}, "only in topics on which this user lacks the Describe right"),
    ],
)
def test_a_refusal_gets_one_message(aepo_cli, kafka, tmp_path, command, user, changes, cause):
    idle_group(kafka)
    flags = *kafka.login(user, changes), "--group", f"{kafka.prefix}*"
    code, out, err = aepo_cli(command[0], kafka.url, *command[1:], *flags)
    assert (code, out, err.count("\n"), cause in err, "hunter2" in err) == (
        1,
        "",
        1,
        True,
        False,
    ), err
    assert not (tmp_path / "rec.csv").exists()


@pytest.mark.parametrize("command", [("record", *BRIEFLY), ("shadow", *SHADOW)])
def test_a_dead_broker_gets_one_message(aepo_cli, kafka, command):
    with dead_address() as address:
        flags = kafka.login("sre", {"socket.timeout.ms": 1000})
        code, _, err = aepo_cli(command[0], f"kafka://{address}", *command[1:], *flags)
    assert (code, err.count("\n"), "hunter2" in err) == (1, 1, False), err
    assert (f"no broker answers at {address}" in err, "Connection refused" in err) == (True, True)


def test_a_real_groups_recording_is_fitted_and_backtested_after_a_kill(aepo_cli, kafka, tmp_path):
    topic, path = kafka.topic("pay", 2), tmp_path / "rec.csv"
    settings = {"auto.offset.reset": "earliest", "auto.commit.interval.ms": 100}
    with (
        kafka.consumer(topic, settings | QUICK_TO_NOTICE) as member,
        recorder(kafka, *ours(kafka), "--every", "1s") as process,
    ):
        member.subscribe([topic])
        kafka.send(topic, [1, 1])
        eventually(lambda: member.poll(0.1))
        while len({it["time"] for it in rows(path)}) < 9:
            assert process.poll() is None
            kafka.send(topic, [4, 4])
            member.consume(5, 0.1)
            time.sleep(0.1)
        second = aepo_cli("record", kafka.url, *ours(kafka), *BRIEFLY)
        assert (second.code, "never replaces a file" in second.err) == (2, True)
    assert aepo_cli("fit", path, "--json").json["sites"][0]["series"] == {"consumergroup": topic}
    assert aepo_cli("backtest", path, "--json").json["results"][0]["peak_lag"] > 0
