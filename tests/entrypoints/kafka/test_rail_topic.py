"""The rail's source and sink on Apache Kafka, over SCRAM and TLS."""

import json
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from threading import Event, Thread

import pytest
from confluent_kafka import Producer, TopicPartition
from real_kafka import QUICK_TO_NOTICE, dead_address
from sidecar import eventually, limit_file_size, running_sidecar
from telemetry import ListLog

from aepo.adapters.environments.rail.registration import PRICED_RAIL
from aepo.adapters.environments.rail.telemetry.kafka import KafkaSource
from aepo.adapters.environments.rail.telemetry.mapping import TelemetryMapping
from aepo.adapters.sources.kafka.client import Address

pytestmark = pytest.mark.slow

SLOW_POLICY = """
import time

def act(observation):
    time.sleep(0.2)
    return [0, 0, 0, 0, 0, 0]
"""


class Topic:
    def __init__(self, kafka):
        self.kafka, self.directory, self.name = kafka, kafka.directory, kafka.topic("lag")
        self.url = f"{kafka.url}/{self.name}?group={self.name}"
        self.sent, self.settings = set(), dict(QUICK_TO_NOTICE)
        self.producer = Producer({**kafka.client, "on_delivery": self._delivered})

    def _delivered(self, error, message):
        assert error is None
        self.sent.add(f"{self.name}:{message.partition()}:{message.offset()}")

    def send(self, count):
        for number in range(count):
            self.producer.produce(
                self.name, json.dumps({"kafka_lag": number}), f"rail-{number % 16}"
            )
        self.producer.flush()

    @contextmanager
    def flowing(self):
        def flow():
            while not stop.wait(0.02):
                self.send(16)

        stop = Event()
        (thread := Thread(target=flow)).start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def sidecar(self, *flags, **where):
        login = self.kafka.login("rail", self.settings)
        return running_sidecar(self.directory, self.url, *login, *flags, **where)

    def committed(self):
        places = self.kafka.committed(self.name, self.name).items()
        return {f"{self.name}:{part}:{offset}" for part, end in places for offset in range(end)}


@pytest.fixture
def topic(kafka):
    return Topic(kafka)


def ids(*sidecars):
    return {line["id"] for sidecar in sidecars for line in sidecar.advice()}


def test_a_kill_in_mid_stream_loses_nothing(topic):
    topic.send(100)
    with topic.flowing():
        with topic.sidecar() as first:
            eventually(lambda: len(topic.committed()) > 100)
            first.process.kill()
            first.process.wait()
            assert topic.committed() <= ids(first)
        with first.out.open("a") as out:
            out.write('{"id":"lag:0:1","ti')
        time.sleep(1)
    with topic.sidecar() as second:
        eventually(lambda: ids(second) == topic.sent)
        assert second.stop() == 0
        assert topic.committed() == topic.sent
        # It went on from the committed offsets, not from the start.
        assert [line["id"] for line in second.advice()].count(f"{topic.name}:0:0") == 1


@pytest.mark.release
def test_two_sidecars_split_a_topic_and_lose_nothing_in_the_rebalance(topic):
    topic.send(100)
    with topic.sidecar(out="a.jsonl") as one:
        eventually(one.advice)
        with topic.flowing(), topic.sidecar(out="b.jsonl") as two:
            eventually(lambda: len(two.advice()) > 500)
            before = len(one.advice())
            eventually(lambda: len(one.advice()) > before + 500)
            keys = [{line["key"] for line in each.advice()[-100:]} for each in (one, two)]
            assert not keys[0] & keys[1]
            two.process.kill()
        eventually(lambda: ids(one, two) == topic.sent)


@pytest.mark.release
def test_bad_messages_are_counted_and_an_outage_is_waited_out(topic):
    for value in (None, b"\xff", b"[]", b'{"other": 1}'):
        topic.producer.produce(topic.name, value)
    topic.send(10)
    with topic.sidecar() as sidecar:
        eventually(lambda: len(sidecar.advice()) == 10)
        with topic.kafka.outage():
            eventually(lambda: "waiting for Kafka" in sidecar.log())
        topic.send(10)
        eventually(lambda: len(ids(sidecar)) == 20)
        eventually(lambda: topic.committed() == topic.sent)
        assert sidecar.stop() == 0
        for reason in ("no value (tombstones)", "no valid JSON object", "none of the mapped"):
            assert reason in sidecar.log().splitlines()[-2]


def test_advice_goes_to_a_topic_under_its_key_and_latest_skips_the_past(topic):
    topic.send(50)
    past, advice = set(topic.sent), topic.kafka.topic("advice")
    with (
        topic.flowing(),
        topic.sidecar("--from-latest", out=f"{topic.kafka.url}/{advice}") as sidecar,
        topic.kafka.consumer("reader") as reader,
    ):
        eventually(lambda: sidecar.get("advice").status_code == 200)
        reader.assign([TopicPartition(advice, each, 0) for each in range(4)])
        messages = reader.consume(100, 60)
    assert len(messages) == 100
    for message in messages:
        line = json.loads(message.value())
        assert line["key"] == message.key().decode()
        assert line["id"] in topic.sent - past


@pytest.mark.release
def test_latest_holds_its_place_while_the_sidecar_is_down(topic):
    topic.send(50)
    past = set(topic.sent)
    with topic.sidecar("--from-latest") as first:
        eventually(lambda: topic.committed() == past)
        assert first.stop() == 0
    topic.send(20)
    with topic.sidecar("--from-latest") as second:
        eventually(lambda: len(second.advice()) >= 20)
        assert ids(second) == topic.sent - past


@pytest.mark.release
def test_a_slow_policy_advises_once_on_each_message(topic):
    (topic.directory / "slow.py").write_text(SLOW_POLICY)
    topic.settings["max.poll.interval.ms"] = 3000
    topic.send(20)
    with topic.sidecar("--policy", "slow:act") as sidecar:
        eventually(lambda: len(sidecar.advice()) > 20 or topic.committed() == topic.sent)
        assert len(sidecar.advice()) == len(ids(sidecar)) == 20


@pytest.mark.release
def test_a_full_disk_is_waited_out_though_the_group_drops_the_sidecar_meanwhile(topic):
    topic.settings["max.poll.interval.ms"] = 3000
    topic.send(10)
    with topic.sidecar() as sidecar:
        eventually(lambda: len(sidecar.advice()) == 10)
        limit_file_size(sidecar.process, sidecar.out.stat().st_size + 100)
        topic.send(10)
        eventually(lambda: "cannot write to advice.jsonl" in sidecar.log())
        time.sleep(4)
        assert topic.committed() <= ids(sidecar)
        limit_file_size(sidecar.process, None)
        eventually(lambda: topic.committed() == topic.sent)
        assert len(sidecar.advice()) == len(ids(sidecar)) == 20


@pytest.mark.release
def test_a_stop_while_the_broker_is_down_is_clean(topic):
    topic.send(10)
    with topic.sidecar() as sidecar:
        eventually(lambda: len(sidecar.advice()) == 10)
        with topic.kafka.outage():
            assert (sidecar.stop(), "Error" in sidecar.log()) == (0, False)
        assert topic.committed() <= ids(sidecar)


def test_a_signal_inside_a_callback_of_the_client_is_an_ordinary_interruption(topic):
    script = f"""
import signal
from aepo.adapters.sources.kafka import stream
from aepo.entrypoints.cli.main import main
stream._pin_ends = lambda *_: signal.raise_signal(signal.SIGTERM) or print("went on")
raise SystemExit(main(["shadow", "{topic.url}", *{topic.kafka.login("rail")}, "--from-latest"]))
"""
    topic.send(1)
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=90)
    assert (run.returncode, "went on" in run.stderr, "Error" in run.stderr) == (0, True, False)


@pytest.mark.parametrize(
    ("user", "changes", "cause"),
    [
        ("sre", {}, "authorization failed"),
        ("rail", {"sasl.password": "hunter2-wrong"}, "refused the login"),
        ("rail", {"ssl.ca.location": None}, "certificate is not trusted"),
    ],
)
def test_a_refusal_at_the_start_gets_one_message(aepo_cli, topic, user, changes, cause):
    topic.send(5)
    code, _, err = aepo_cli("shadow", topic.url, *topic.kafka.login(user, changes))
    assert (code, err.count("\n"), cause in err, "hunter2" in err) == (1, 1, True, False), err


def test_a_right_that_is_taken_away_later_is_waited_for(topic):
    kafka, advice = topic.kafka, topic.kafka.topic("advice")
    topic.send(5)
    with topic.sidecar(out=f"{kafka.url}/{advice}") as sidecar, kafka.consumer("reader") as reader:
        eventually(lambda: topic.committed() == topic.sent)
        with kafka.denying("rail", "read", "topic", topic.name):
            eventually(lambda: "Kafka refused" in sidecar.log())
        with kafka.denying("rail", "write", "topic", advice):
            topic.send(5)
            eventually(lambda: "cannot write advice" in sidecar.log())
        eventually(lambda: topic.committed() == topic.sent)
        reader.assign([TopicPartition(advice, each, 0) for each in range(4)])
        assert {json.loads(it.value())["id"] for it in reader.consume(10, 60)} == topic.sent
        assert sidecar.stop() == 0


def test_json_behind_schema_registrys_prefix_is_read_and_avro_is_named(topic):
    for body in (b'{"kafka_lag": 1234}', b"\x02\xa4\x13"):
        topic.producer.produce(topic.name, b"\0\0\0\0\x07" + body)
    topic.producer.flush()
    with topic.sidecar() as sidecar:
        eventually(lambda: sidecar.advice() and "Avro or Protobuf" in sidecar.log())
        assert [line["signals"]["kafka_lag"] for line in sidecar.advice()] == [1234]


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("enable.auto.offset.store=true", "(enable.auto.offset.store) can only be false"),
        ("no.such.setting=1", "(no.such.setting) is no setting"),
        ("sasl.password: hunter2==", "must be NAME=VALUE"),
        ("hunter2==", "is no setting"),
        ("security.protocol=hunter2", "(security.protocol) has a value"),
        ("session.timeout.ms=hunter2", "(session.timeout.ms) has a value"),
    ],
)
def test_a_wrong_setting_is_named_by_its_line_and_never_quoted(aepo_cli, tmp_path, setting, cause):
    (tmp_path / "k").write_text(f"# Ours\n{setting}")
    with dead_address() as address:
        code, _, err = aepo_cli("shadow", f"kafka://{address}/lag", "--kafka-config", "k")
    assert (code, f"k line 2 {cause}" in err, "hunter2" in err) == (2, True, False), err


def test_a_row_that_waits_for_its_other_partitions_is_not_committed(topic):
    for second, partition in ((0, 0), (0, 1), (15, 0), (15, 1), (30, 0)):
        record = {"time": 1_790_000_000 + second, "partition": partition, "kafka_lag": 10}
        topic.producer.produce(topic.name, json.dumps(record), "rail", partition=0)
    topic.producer.flush()
    mapping = TelemetryMapping(vocabulary=PRICED_RAIL.load_telemetry().vocabulary)
    address = Address(topic.kafka.broker.address, topic.name, topic.name)
    with closing(KafkaSource(address, mapping, {}, ListLog())) as source:
        readings = 0
        for batch in source.batches():
            source.acknowledge()
            if (readings := readings + len(batch.ids)) == 2:
                break
    assert topic.kafka.committed(topic.name, topic.name) == {0: 4}
